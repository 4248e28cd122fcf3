"""Takes stored bearings to another size of picture. Areas are angles and fractions, and so stay put."""

from dataclasses import replace

import cv2
import numpy as np

from edge.frame import Bytes
from edge.pantilt.memory import Bearings, Memory, read_bearings, write_bearings
from edge.pantilt.mosaic.projection import Flat, Sphere
from edge.pantilt.pose.align import Keyframe
from edge.pantilt.pose.geometry import Pose
from edge.pantilt.pose.keyframes import LOOKS, MOST_KEYS, SAME_PLACE, KeyframeMap
from edge.pantilt.pose.pyramid import ImagePyramid


def rescaled(memory: Memory, shape: tuple[int, int], picture: Bytes | None) -> Memory:
    """The bearings without the planes, which would lack the detail of larger pictures.

    Enlarged keyframes lack it too, so a `picture` of the new size, taken at the stored pose, joins them.
    """
    rows, columns = memory["size"].tolist()
    old = read_bearings(memory, rows, columns, MOST_KEYS)
    keyframes, down, across = old.keyframes, shape[0] / rows, shape[1] / columns
    lens = keyframes.lens = replace(
        keyframes.lens, rows=shape[0], columns=shape[1], focal=keyframes.lens.focal * across
    )
    for key in keyframes.keys:
        key.pyramid = ImagePyramid(_resized_luma(key.pyramid.smooth, shape))
        key.colour, key.blur = _quarter(key.colour, shape), key.blur * across
    scales = np.array([across, down, across, down, 1, 1, 1])
    keyframes.links = {pair: table * scales for pair, table in keyframes.links.items()}
    if picture is not None:
        _add_look(keyframes, picture, old.pose)
    projection = (
        Sphere.of(old.projection.scale * across, old.projection.dip_deg)
        if isinstance(old.projection, Sphere)
        else Flat(lens, old.projection.zoom)
    )
    return write_bearings(Bearings(keyframes, replace(old.geometry, lens=lens), projection, old.pose), ())


def _add_look(keyframes: KeyframeMap, picture: Bytes, pose: Pose) -> None:
    """`KeyframeMap.add` might revise the lens, and move the areas with it."""
    distances = keyframes.distances(pose)
    same = [key for key, distance in zip(keyframes.keys, distances, strict=True) if distance < SAME_PLACE]
    for surplus in same[LOOKS - 1 :]:
        keyframes.keys.remove(surplus)
        keyframes.links = {pair: table for pair, table in keyframes.links.items() if surplus not in pair}
    luma = np.maximum(ImagePyramid.of(picture[0]).smooth, 1)
    # Pictures may be paused, and the panorama has the older looks.
    keyframes.keys.append(
        Keyframe(ImagePyramid(luma), pose, _quarter(picture[1:], luma.shape), withheld=True)
    )


def _resized_luma(luma: Bytes, shape: tuple[int, ...]) -> Bytes:
    """0 marks what was blanked, and must not blend into an edge that the scene does not have."""
    blank = _resized((luma == 0).astype(np.uint8) * 255, shape) > 0
    return np.where(blank, 0, _resized(luma, shape)).astype(np.uint8)


def _quarter(colour: Bytes, shape: tuple[int, ...]) -> Bytes:
    return np.array([_resized(plane, tuple(max(1, side // 4) for side in shape)) for plane in colour])


def _resized(plane: Bytes, shape: tuple[int, ...]) -> Bytes:
    method = cv2.INTER_AREA if shape[1] < plane.shape[1] else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(plane, shape[::-1], interpolation=method), np.uint8)
