"""Measure the pose error and the cost of following the camera, on the simulated room.

Prints the figures for docs/pan-tilt.md. The cost is CPU time on one core, with the default method's planes in
the mosaic, beside MOG2 and a median on the same frames.
"""

import math
import time
from collections.abc import Callable
from statistics import fmean
from typing import Any
from unittest.mock import patch

import cv2
import numpy as np

from edge.capture.simulated import MIDDLE, NEAR, Person, Scene, Shake, Turn
from edge.frame import Frame
from edge.outputs.pictures.convert import to_bgr
from edge.pantilt.pose.geometry import Pose
from edge.pantilt.registration import Registration, warm_up
from edge.pipeline.pipeline import Pipeline
from edge.settings.schema import Settings

SECONDS = 60
PATROL = [Turn(6 * leg, 30 * (-1) ** leg, 4 * (-1) ** leg, seconds=6) for leg in range(SECONDS // 6)]
TOURS = [Turn(6 * leg, yaw_deg, seconds=4) for leg, yaw_deg in enumerate([90, -90, -90, 90] * 2)]
CASES = {
    "Fixed": ([], {}),
    "Parked away from home": ([Turn(0, 8, 2, seconds=0.3)], {}),
    "Shaking": ([Shake(0, SECONDS)], {}),
    "Patrol over 30°": (PATROL, {}),
    "Patrol, 85° lens": (PATROL, {"fov_deg": 85}),
    "Patrol, looking 35° down": (PATROL, {"tilt_deg": 35}),
    "Tours to ±90°": (TOURS, {}),
    "Three full turns": ([Turn(0, 1080, seconds=SECONDS)], {}),
}


def error_deg(scene: Scene, tilt_deg: float, t: float, found: Pose) -> float:
    head = scene.pose(t)
    aim = Pose.facing(0, tilt_deg).rotation.T @ Pose.facing(head.yaw_deg, head.pitch_deg + tilt_deg).rotation
    return math.degrees(math.acos(min(1, aim[:, 2] @ found.rotation[:, 2])))


def timed(function: Callable[..., Any], times: list[float]) -> Callable[..., Any]:
    """The function, adding the CPU time of each call to `times`."""

    def call(*arguments: Any, **keywords: Any) -> Any:
        start = time.thread_time()
        result = function(*arguments, **keywords)
        times.append(time.thread_time() - start)
        return result

    return call


def follow(frames: list[Frame]) -> tuple[list[Pose], float]:
    """The pose of each frame, and the mean milliseconds that the pipeline spent on finding it."""
    pipeline = Pipeline(Settings(), every_frame=True)
    times: list[float] = []
    with patch.object(Registration, "place", timed(Registration.place, times)):
        poses = [pipeline.process(frame).view.pose for frame in frames]
    return poses, fmean(times) * 1e3


def peer_ms(frames: list[Frame]) -> float:
    peer = cv2.createBackgroundSubtractorMOG2()
    times: list[float] = []
    subtract = timed(lambda picture: cv2.medianBlur(peer.apply(picture), 5), times)
    for frame in frames:
        subtract(to_bgr(frame))
    return fmean(times) * 1e3


def measure(name: str) -> str:
    moves, options = CASES[name]
    options = {"tilt_deg": 11, **options}
    visitor = Person(at=10).walk(MIDDLE).wait(10).walk(NEAR).wait(5).leave()
    scene = Scene(visitor, *moves, seconds=SECONDS, **options)
    frames = list(scene)
    poses, ours_ms = follow(frames)
    errors = [
        error_deg(scene, options["tilt_deg"], t, pose) for t, pose in zip(scene.times(), poses, strict=True)
    ]
    return f"| {name} | {np.percentile(errors, 95):.2f}° | {ours_ms:.2f} | {peer_ms(frames):.2f} |"


if __name__ == "__main__":
    cv2.setNumThreads(1)
    warm_up()
    print("| Camera | Pose error, 95th percentile | Following, ms a frame | MOG2 and median, ms |")
    print("|---|---|---|---|")
    for case in CASES:
        print(measure(case), flush=True)
