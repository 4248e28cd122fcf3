"""A tiny network with YOLOX's outputs. It draws a box about each patch of pure red, green or blue.

Each coloured pixel starts with its own four edges. Those spread through the cells of its patch, the
outermost winning, until every cell knows the whole box. Patches of one colour need 16 pixels between them.
"""

from functools import cache

import numpy as np
from onnx import TensorProto, helper, numpy_helper

COLOURS = {"person": (0, 0, 255), "animal": (0, 255, 0), "vehicle": (255, 0, 0)}
"""As BGR. The colour must exceed the sum of the other two by 128."""
SCORE = 0.9
_CLASSES = 0, 16, 2
"""COCO's person, dog and car."""
_FAR = 4096
"""Left and top edges are measured back from here, so that the outermost edge is always the largest."""
_SPREAD = 52
"""In cells of 8 pixels: the widest box."""


class _Graph:
    def __init__(self):
        self.nodes, self.constants = [], []

    def constant(self, value, kind=np.float32):
        self.constants.append(numpy_helper.from_array(np.array(value, kind), f"c{len(self.constants)}"))
        return self.constants[-1].name

    def add(self, operator, *inputs, **attributes):
        self.nodes.append(helper.make_node(operator, inputs, [f"n{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def mix(self, planes, weights, bias=0, step=1):
        """Weighted sums of the planes, averaged over squares of `step`."""
        kernel = np.multiply.outer(weights, np.full((step, step), step**-2))
        inputs = self.constant(kernel), self.constant(np.broadcast_to(bias, len(kernel)))
        return self.add("Conv", planes, *inputs, kernel_shape=[step] * 2, strides=[step] * 2)

    def largest(self, planes, size, step=1, pad=0):
        return self.add("MaxPool", planes, kernel_shape=[size] * 2, strides=[step] * 2, pads=[pad] * 4)

    def clip(self, planes, low=0, high=1):
        return self.add("Clip", planes, self.constant(low), self.constant(high))

    def join(self, *parts, axis=1):
        return self.add("Concat", *parts, axis=axis)


def _edges(graph, coloured, places):
    """For each cell and colour: the left, top, right and bottom of its patch, or zeros."""
    weights = np.hstack([np.repeat(np.eye(3), 4, 0) * _FAR, np.tile([*-np.eye(2), *np.eye(2)], (3, 1))])
    own = graph.mix(graph.join(coloured, places), weights, [2, 2, -_FAR, -_FAR] * 3)
    edges = graph.clip(graph.largest(own, 4, 4), 2, _FAR)
    edges = graph.add("Mul", edges, inside := graph.clip(graph.mix(edges, np.eye(12), -2)))
    for _ in range(_SPREAD):
        edges = graph.add("Mul", graph.largest(edges, 3, pad=1), inside)
    return graph.mix(edges, np.tile(np.eye(4), 3))


def _cells(graph, picture):
    """The 85 planes of the stride 8."""
    tints = np.array(list(COLOURS.values())) / 255 * 2 - 1
    coloured = graph.clip(graph.mix(picture, tints * 4, -128 * 4, step=2))
    twos = graph.mix(coloured, np.zeros((1, 3)), 2)
    places = graph.join(*(graph.add("CumSum", twos, graph.constant(axis, np.int32)) for axis in (3, 2)))
    edges = _edges(graph, coloured, places)

    unit = np.eye(2)
    corners = graph.join(edges, graph.largest(places, 4, 4))
    centres = graph.mix(corners, np.hstack([-unit / 16, unit / 16, -unit / 8]), _FAR / 16 + 1)
    sizes = graph.add("Log", graph.clip(graph.mix(edges, np.hstack([unit, unit]) / 8, -_FAR / 8), 0.1, _FAR))
    # A cell that two colours share says nothing.
    alone = graph.clip(graph.mix(graph.largest(coloured, 4, 4), np.eye(3) * 2 - 1))
    scores = np.zeros((81, 3))
    scores[0], scores[np.add(_CLASSES, 1), range(3)] = SCORE, 1
    return graph.join(centres, sizes, graph.mix(alone, scores))


@cache
def network_bytes(columns=85):
    """Other than 85 `columns` make a sound network that is not YOLOX."""
    graph = _Graph()
    cells = _cells(graph, "images")
    levels = [graph.mix(cells, np.eye(columns, 85) * (step == 1), step=step) for step in (1, 2, 4)]
    rows = [graph.add("Reshape", level, graph.constant([1, columns, -1], np.int64)) for level in levels]
    output = graph.add("Transpose", graph.join(*rows, axis=2), perm=[0, 2, 1])
    takes = helper.make_tensor_value_info("images", TensorProto.FLOAT, [1, 3, 416, 416])
    gives = helper.make_tensor_value_info(output, TensorProto.FLOAT, [1, 3549, columns])
    whole = helper.make_graph(graph.nodes, "patches", [takes], [gives], graph.constants)
    return helper.make_model(
        whole, ir_version=7, opset_imports=[helper.make_opsetid("", 11)]
    ).SerializeToString()


def write_network(path, columns=85):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(network_bytes(columns))
    return path
