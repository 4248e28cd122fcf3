"""The head with its camera, as the last frame showed it. Manoeuvres read it, and push its axes.

A manoeuvre is a generator, which yields to wait for the next frame.
"""

from collections.abc import Generator

import numpy as np

from edge.head.axis import Axis
from edge.head.contract import Link
from edge.head.response import Calibration
from edge.occupancy.events import Report
from edge.pantilt.pose.commanded import Angles, Commanded, Mount
from edge.pantilt.pose.geometry import Pose
from edge.settings.schema import Settings

Manoeuvre = Generator[None, None, None]
_LEASE_S, _LONGEST_LEASE_S = 0.6, 2.0
_COASTING_S = 0.7


class Rig:
    report: Report

    def __init__(self, settings: Settings, calibration: Calibration) -> None:
        self.settings, self.mount, self.link = settings, Mount(calibration.pan_axis), Link()
        self.axes = (
            Axis("pan", settings.head.pan_range_deg, calibration.responses[0]),
            Axis("tilt", settings.head.tilt_range_deg, calibration.responses[1]),
        )
        self.t = self.lens_deg = 0.0
        self.lease_s = _LEASE_S
        """The longest push. A longer move is renewed with each frame, and so ends if they cease."""
        self.attentive = False
        """Set by a manoeuvre that needs the next frame analysed although the head is still."""

    def see(self, report: Report, link: Link) -> None:
        self.lease_s = (
            min(max(_LEASE_S, 3 * (report.t - self.t)), _LONGEST_LEASE_S) if self.busy else _LEASE_S
        )
        self.report, self.link, self.t, self.attentive = report, link, report.t, False
        self.locate()
        lens_deg, self.lens_deg = self.lens_deg, report.view.lens_deg
        if lens_deg != self.lens_deg:
            for axis in self.axes:
                axis.trust()  # Measuring the lens changes every angle, with no movement.

    def locate(self) -> None:
        for axis, angle in zip(
            self.axes, self.mount.angles(self.report.view.pose.rotation[:, 2]), strict=True
        ):
            axis.t, axis.angle = self.t, angle

    @property
    def angles(self) -> Angles:
        return self.axes[0].angle, self.axes[1].angle

    @property
    def span(self) -> Angles:
        """The degrees of pan and of tilt that the view covers."""
        view = self.report.view
        lens = view.geometry.lens
        across = view.lens_deg / view.zoom
        sides = across, across * lens.rows / lens.columns
        return sides if abs(self.mount.axis[1]) >= abs(self.mount.axis[0]) else (sides[1], sides[0])

    @property
    def still_from(self) -> float:
        return max(axis.pushed_until + axis.delay_s for axis in self.axes) + _COASTING_S

    @property
    def busy(self) -> bool:
        return self.t < self.still_from

    @property
    def commanded(self) -> Commanded:
        return Commanded(self.still_from, self.mount, tuple(axis.strokes for axis in self.axes))

    @property
    def calibration(self) -> Calibration:
        responses = self.axes[0].response, self.axes[1].response
        return Calibration.model_construct(responses=responses, pan_axis=self.mount.axis)

    def angles_of_view(self, yaw_deg: float, pitch_deg: float) -> Angles:
        return self.mount.angles(Pose.facing(yaw_deg, pitch_deg).rotation[:, 2])

    def angles_of_point(self, x: float, y: float) -> Angles:
        """Of a point in fractions of the present picture."""
        return self.mount.angles(self.report.view.rays(np.array([[x, y]]))[0])

    def shows(self, place: Angles) -> bool:
        """Whether a direction is well within the picture."""
        return all(abs(a - b) < 0.4 * span for a, b, span in zip(place, self.angles, self.span, strict=True))

    def top_speed(self, axis: Axis) -> float:
        limit = self.settings.head.max_speed_deg_s
        return axis.response.gear(limit)[1] if axis.response else limit

    def halt(self) -> None:
        for axis in self.axes:
            axis.halt()
