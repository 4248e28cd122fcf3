"""The pipeline and the pilot in a closed loop with a simulated head, as fast as they will run."""

import math

import numpy as np

from edge.capture.simulated import DrivenHead, Motor, Person, Scene
from edge.head.contract import Link
from edge.head.pilot import Errand, Pilot
from edge.head.response import Calibration, Response
from edge.pantilt.pose.geometry import Pose
from edge.pipeline.pipeline import Pipeline
from edge.settings.schema import Settings
from tests.support.following import true_pose

TILT_DEG = 11


def random_head(seed):
    chance = np.random.default_rng(seed)
    lag_s = chance.uniform(0.1, 0.4)
    pan, tilt = (
        Motor(chance.choice([-1, 1]) * chance.uniform(*speeds), lag_s, 1, chance.uniform(0, 0.15), stops)
        for speeds, stops in (((35, 120), (-170, 170)), ((20, 80), (-50, 60)))
    )
    return DrivenHead(pan, tilt)


def calibration_of(head):
    """What learning would find, for tests of something else."""
    responses = (
        Response(
            reversed=bool(motor.deg_s < 0),
            gears=((0.16, 0.16 * abs(motor.deg_s)), (1, abs(motor.deg_s))),
            delay_s=motor.lag_s,
            backlash_deg=motor.backlash_deg,
        )
        for motor in head.motors
    )
    tilt = math.radians(TILT_DEG)
    return Calibration(responses=tuple(responses), pan_axis=(0, math.cos(tilt), math.sin(tilt)))


def miss_deg(scene, t, view):
    """How far the middle of the picture truly is from a view."""
    rays = (pose.rotation[:, 2] for pose in (true_pose(scene, t, TILT_DEG), Pose.facing(*view)))
    return math.degrees(math.acos(min(1, np.dot(*rays))))


class Flight:
    def __init__(self, motors, *parts, known=False, scene=None, **settings):
        self.head, self.link = motors, Link(ready=True)
        self.scene = Scene(
            motors, *parts, **{"width": 240, "height": 180, "tilt_deg": TILT_DEG, **(scene or {})}
        )
        self.settings = Settings.model_validate(settings)
        self.pipeline = Pipeline(self.settings)
        self.pilot = Pilot(self.settings, calibration_of(motors) if known else Calibration())
        self.t, self.reports, self.aims, self.poses = 0.0, [], [], []
        self.retouch = lambda frame: frame

    def step(self):
        self.t = t = len(self.reports) / self.scene.fps
        self.reports.append(report := self.pipeline.process(self.retouch(self.scene.frame(t))))
        self.poses.append(self.scene.pose(t))
        step = self.pilot.step(report, self.link)
        self.pipeline.expect_head(step.commanded, attentive=step.attentive)
        if step.aim:
            self.aims.append((t, step.aim))
            for motor, push in zip(self.head.motors, step.aim, strict=True):
                motor.drive(t, push.effort)
                if push.effort:
                    motor.drive(t + max(push.seconds, self.link.shortest_s), 0)
        return report

    def run(self, until):
        while self.t < until:
            self.step()

    def errand(self, view=None):
        """Why it failed, or ""."""
        self.pilot.begin(Errand(view))
        deadline = self.t + 300
        while not self.pilot.finished:
            assert self.t < deadline
            self.step()
        return self.pilot.finished.pop()[1]

    def set_mode(self, mode):
        head = self.settings.head.model_copy(update={"mode": mode})
        self.pilot.configure(self.settings.model_copy(update={"head": head}))

    def miss_deg(self, view):
        return miss_deg(self.scene, self.t, view)

    def events(self, kind, zone="all"):
        events = (event for report in self.reports for event in report.events)
        return [
            (event.state, event.t) for event in events if event.type == kind and event.zone in (zone, None)
        ]


def on_circle(yaw_deg, radius_m):
    return radius_m * math.sin(math.radians(yaw_deg)), radius_m * math.cos(math.radians(yaw_deg))


def crossing(at, seed):
    """Someone comes in and walks 120° round the camera, to the right or left, at 1.1 to 1.4 m/s."""
    chance = np.random.default_rng(seed)
    radius_m, speed = chance.uniform((2.0, 1.1), (2.6, 1.4))
    yaws = range(20, -101, -20) if seed % 2 else range(-20, 101, 20)
    walker = Person(at=at).walk(on_circle(yaws[0], 3.2), speed=speed)
    began = walker.now
    return walker.walk(*(on_circle(yaw, radius_m) for yaw in yaws[1:]), speed=speed), began


def fidget(person, seconds):
    """Sit down and keep stirring. Returns the time from which they are seated."""
    seated = person.sit(2).now
    while person.now < seated + seconds:
        person.stir().wait(1)
    return seated
