"""The learned methods, on networks of one layer that are made by hand."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

import edge
from edge.background import LEARNED_METHODS
from edge.background.learned.backgrounds import Backgrounds
from edge.capture.simulated import DOOR, SOFA, Person, Scene
from edge.errors import InputError
from edge.kernels.planes import allocate
from edge.settings.load import load_settings
from tests.support.command import invoke
from tests.support.videos import write_sequence

DARKER = {
    "convnet": ([-1, 1], -20),
    "fgsegnet": ([-1, 0, 0], 60),
    "bsuv-net": ([-1, 0, 0, 0.5, 0, 0, 0.5, 0, 0], -20),
}
"""Weights and a bias that find what is darker than the background, or with none, what is dark."""


def network(folder, method, stride=1):
    weights, bias = DARKER[method]
    graph = helper.make_graph(
        [
            helper.make_node(
                "Conv", ["planes", "weights", "bias"], [method], kernel_shape=[1, 1], strides=[stride] * 2
            )
        ],
        method,
        [helper.make_tensor_value_info("planes", TensorProto.FLOAT, [1, len(weights), 64, 64])],
        [helper.make_tensor_value_info(method, TensorProto.FLOAT, [1, 1, 64, 64])],
        [
            numpy_helper.from_array(np.float32(weights).reshape(1, -1, 1, 1), "weights"),
            numpy_helper.from_array(np.float32([bias]), "bias"),
        ],
    )
    file = folder / f"{method}.onnx"
    file.write_bytes(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)]).SerializeToString()
    )
    return file


@pytest.mark.parametrize("method", LEARNED_METHODS)
@pytest.mark.parametrize("shape", [(47, 61), (47, 61, 3), (480, 640, 3)])
def test_the_mask_is_the_networks_answer_at_any_size(tmp_path, method, shape):
    detector, wall = (
        edge.create_detector(method, model=network(tmp_path, method)),
        np.full(shape, 120, np.uint8),
    )
    assert not detector.apply(wall).any()
    visited, expected = wall.copy(), np.zeros(shape[:2], np.uint8)
    visited[10:30, 20:44], expected[10:30, 20:44] = 10, 255
    assert np.count_nonzero(detector.apply(visited) != expected) <= (100 if shape[0] > 400 else 0)
    assert np.array_equal(detector.background(), wall)


def test_the_empty_background_loses_a_ghost_and_follows_daylight_but_not_a_visitor():
    model, everywhere = Backgrounds(), np.full((1, 4), 255, np.uint8)
    state = allocate(model.planes, 1, 4)

    def show(levels, frames):
        for _ in range(frames // 10):
            model.step(state, np.uint8([[levels]] * 3), np.uint8([[0, 0, 0, 255]]), 10, everywhere.copy())
        return model.background(state)[0, 0].tolist()

    model.seed(state, np.uint8([[[30, 100, 100, 100]]] * 3), everywhere)
    assert show([100, 100, 100, 100], 160) == [100, 100, 100, 100]
    assert show([100, 106, 200, 106], 500) == [100, 106, 100, 100]
    assert state[2][0, 0].tolist() == [100, 106, 200, 100]


def test_an_unfit_model_is_named(tmp_path):
    (tmp_path / "text.onnx").write_text("Not a network")
    for model, cause in (
        (None, "needs the option model"),
        (tmp_path / "absent.onnx", "No such file"),
        (tmp_path, "is not a file"),
        (tmp_path / "text.onnx", "is damaged"),
        (network(tmp_path, "fgsegnet"), "was not trained as convnet"),
        (network(tmp_path, "convnet", stride=16), "is damaged"),
    ):
        with pytest.raises(InputError, match=cause):
            edge.create_detector("convnet", model=model)


def test_a_file_of_settings_names_its_model_from_its_own_folder(tmp_path):
    model, config = network(tmp_path, "convnet"), tmp_path / "config.toml"
    config.write_text('[detector]\nmethod = "convnet"\noptions.model = "convnet.onnx"')
    assert load_settings(config, []).detector.options == {"model": str(model)}
    with pytest.raises(InputError, match="needs the option model"):
        load_settings(None, ["detector.method=convnet"])


def test_evaluate_and_bench_take_a_model_beside_other_methods(tmp_path):
    visit = Scene(Person(0.3, DOOR).walk(SOFA), seconds=1.6, width=160, height=120, fps=25)
    write_sequence(tmp_path / "visit", visit, 101, 121)
    methods = "--method", "vibe", "--method", f"convnet={network(tmp_path, 'convnet')}"
    scores = json.loads(invoke("evaluate", tmp_path / "visit", "--json", *methods))["methods"]
    assert {score["method"] for score in scores if score["overall"]["recall"] > 0.1} == {"vibe", "convnet"}
    timings = json.loads(invoke("bench", "--json", "--size", "33x17", "--frames", "4", *methods))["timings"]
    assert timings[-1]["method"] == "convnet"


def test_a_backup_brings_the_network_to_another_machine(tmp_path):
    (old := tmp_path / "old").mkdir()
    content, backup, new = (
        network(old, "convnet").read_bytes(),
        tmp_path / "backup.zip",
        tmp_path / "new.toml",
    )
    (old / "config.toml").write_text(
        'state.directory = "state"\n[detector]\nmethod = "convnet"\noptions.model = "convnet.onnx"'
    )
    invoke("backup", backup, "--config", old / "config.toml")
    shutil.rmtree(old)
    invoke("restore", backup, "--config", new)
    assert Path(load_settings(new, []).detector.options["model"]).read_bytes() == content
