"""The one way from a frame to a picture that may leave the program."""

from collections.abc import Collection

import cv2
import numpy as np

from edge.frame import Bytes, Frame
from edge.occupancy.events import Report
from edge.outputs.pictures import overlays
from edge.outputs.pictures.convert import spread, to_bgr
from edge.pantilt.view import View
from edge.settings.schema import Settings

LAYERS = ("zones", "tracks", "status")
PAUSED = "pictures are paused"
UNPLACED = (
    "the camera's direction is unsure, so pictures are hidden until it knows where its privacy areas are"
)


def make_picture(
    frame: Frame,
    report: Report,
    settings: Settings,
    *,
    max_width: int | None = None,
    layers: Collection[str] = LAYERS,
    mask: Bytes | None = None,
) -> Bytes | None:
    """A new BGR picture of the frame that `report` is about, with privacy areas black.

    It is None while `why_withheld` has a reason. A `mask` of any size is tinted in.
    """
    if is_withheld(report, settings):
        return None
    if frame.enlarge and max_width and max_width > frame.y.shape[1]:
        frame = frame.enlarge()
    rows, columns = frame.shape
    width = min(columns, max_width or columns)
    picture = to_bgr(frame, (width, max(1, round(rows * width / columns))))
    if mask is not None:
        overlays.draw_mask(picture, mask)
    if "zones" in layers:
        overlays.draw_zones(picture, report, settings)
        overlays.draw_lines(picture, report.view, settings)
    if "tracks" in layers:
        overlays.draw_tracks(picture, report.tracks)
    _black_out(picture, frame, report.view, settings)
    if "status" in layers:
        overlays.draw_status(picture, report)
    return picture


def is_withheld(report: Report, settings: Settings) -> bool:
    return bool(why_withheld(report, settings))


def why_withheld(report: Report, settings: Settings) -> str:
    """Why this frame may give no picture, or "" if it may."""
    if settings.pictures.paused:
        return PAUSED
    anchored = any(area.anchor == "scene" for area in settings.privacy.values())
    return UNPLACED if report.view.sealed or (anchored and not report.view.sure) else ""


def withheld_picture(width: int, height: int, *, paused: bool = False) -> Bytes:
    """What a video shows in place of a picture that `make_picture` would not make."""
    picture = np.zeros((height, width, 3), np.uint8)
    words = PAUSED if paused else "hidden: privacy areas not located"
    overlays.label(picture, words, (0, height // 2), overlays.GREY)
    return picture


def _black_out(picture: Bytes, frame: Frame, view: View, settings: Settings) -> None:
    if not settings.privacy:
        return
    rows, columns = picture.shape[:2]
    cover = view.cover(settings.privacy.values(), rows, columns)
    cv2.subtract(picture, picture, picture, spread(cover, frame))
