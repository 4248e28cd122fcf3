"""Runs Registration on the simulated room, with a stage that keeps the first sight of every spot."""

import math

import cv2
import numpy as np

from edge.capture.simulated import Scene
from edge.kernels.planes import Plane
from edge.kernels.reduce import Reducer
from edge.pantilt.pose.geometry import Pose
from edge.pantilt.registration import Registration
from edge.settings.schema import Settings

NOBODY = np.empty((0, 2))
KEPT = (Plane("first", depth=3, carried=True, smooth=True), Plane("known", carried=True))
PANE = [[0.55, 0.25], [0.85, 0.25], [0.85, 0.6], [0.55, 0.6]]


def room(*parts, **options):
    """Small and level, so that tests are quick and the scene's angles are the pose's."""
    return Scene(*parts, **{"width": 240, "height": 180, "tilt_deg": 0, **options})


def true_pose(scene, t, tilt_deg=0):
    pose = scene.pose(t)
    aim = Pose.facing(pose.yaw_deg, pose.pitch_deg + tilt_deg).rotation
    return Pose(Pose.facing(0, tilt_deg).rotation.T @ aim, pose.zoom)


def error_deg(view, truth):
    return math.degrees(np.linalg.norm(view.pose.step_to(truth)[:3]))


class Watch:
    def __init__(self, rows=180, columns=240, model_bytes=1, **settings):
        self.settings = Settings.model_validate(settings)
        self.registration = Registration(self.settings, rows, columns)
        self.registration.declare("scene", KEPT)
        self.registration.declare("model", [Plane("samples", depth=model_bytes)])
        self.reduce = Reducer(rows, columns)
        self.registrations, self.differences = [], []

    def see(self, frame, occupants=NOBODY):
        return self.place(self.reduce(frame), frame.t, occupants)

    def place(self, picture, t, occupants=NOBODY):
        registered = self.registration.place(picture, t, None, occupants)
        first, (known,) = self.registration.planes("scene")
        self.known_share = cv2.countNonZero(known & registered.seen) / max(
            1, cv2.countNonZero(registered.seen)
        )
        self.differences.append(
            cv2.mean(cv2.absdiff(first[0], registered.picture[0]), known & registered.seen)[0]
        )
        for plane, source in zip(first, registered.picture, strict=True):
            np.copyto(plane, source, where=registered.seen > known)
        known |= registered.seen
        self.registration.planes("model")[0][0] |= registered.seen
        self.registrations.append(registered)
        return registered

    def run(self, scene, start=0, until=math.inf):
        return [self.see(scene.frame(t)) for t in scene.times() if start <= t < until]

    def errors(self, scene, tilt_deg=0):
        pairs = zip(self.registrations, scene.times(), strict=True)
        return np.array(
            [error_deg(registered.view, true_pose(scene, t, tilt_deg)) for registered, t in pairs]
        )


def watched(scene, **settings):
    watch = Watch(scene.height, scene.width, **settings)
    watch.run(scene)
    return watch
