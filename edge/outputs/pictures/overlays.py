"""What is drawn over a picture. Colours are BGR, and sizes follow the picture's."""

import unicodedata
from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from edge.frame import Bytes
from edge.occupancy.events import Report, TrackView, ZoneState
from edge.outputs.wording import track_words
from edge.pantilt.view import Points, View
from edge.settings.schema import Settings

Colour = tuple[int, int, int]
GREEN = (110, 205, 70)
AMBER = (40, 185, 250)
RED = (80, 80, 245)
BLUE = (245, 190, 110)
YELLOW = (90, 235, 250)
GREY = (175, 170, 165)
_MASK = (255, 70, 235)
_INK = (28, 24, 20)
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_STILL_AFTER_S = 2


def clock(t: float) -> str:
    """Seconds as m:ss.s, or h:mm:ss.s."""
    minutes, tenths = divmod(round(t * 10), 600)
    hours = f"{minutes // 60}:{minutes % 60:02d}" if minutes >= 60 else minutes
    return f"{hours}:{tenths / 10:04.1f}"


def mask_at(mask: Bytes, rows: int, columns: int) -> Bytes:
    """A mask at another size, as 0 and 255. Interpolating first keeps its outline smooth."""
    sized = np.asarray(cv2.resize(mask, (columns, rows)), np.uint8)
    cv2.threshold(sized, 127, 255, cv2.THRESH_BINARY, sized)
    return sized


def draw_mask(picture: Bytes, mask: Bytes) -> None:
    _tint(picture, mask_at(mask, *picture.shape[:2]), _MASK, 0.4)


def draw_zones(picture: Bytes, report: Report, settings: Settings) -> None:
    for area in settings.ignore.values():
        _draw_area(picture, report.view.outline(area), _INK, 0.35)
    for name, zone in settings.zones.items():
        word, colour = _describe(report.zones.get(name, ZoneState()))
        _draw_area(picture, report.view.outline(zone), colour, 0.14, f"{name}: {word}")


def draw_lines(picture: Bytes, view: View, settings: Settings) -> None:
    """Each has an arrow that points the way `in`."""
    rows, columns = picture.shape[:2]
    for name, line in settings.lines.items():
        ends = np.round(np.clip(view.corners(line.outline), -100, 100) * (columns, rows)).astype(int).tolist()
        if len(ends) != 2:
            continue
        in_view, start, end = cv2.clipLine((0, 0, columns, rows), *ends)
        if in_view and (along := complex(*end) - complex(*start)):
            middle = complex(*start) + along / 2
            tip = middle - 1j * along / abs(along) * columns / 22
            tail, head = ((round(point.real), round(point.imag)) for point in (middle, tip))
            cv2.line(picture, start, end, YELLOW, _stroke(picture), cv2.LINE_AA)
            cv2.arrowedLine(picture, tail, head, YELLOW, _stroke(picture), cv2.LINE_AA, tipLength=0.35)
            label(picture, name, (start[0], start[1]), YELLOW, above=True)


def draw_tracks(picture: Bytes, tracks: Iterable[TrackView]) -> None:
    rows, columns = picture.shape[:2]
    for track in tracks:
        left, top, right, bottom = (round(side) for side in np.multiply(track.box, (columns, rows) * 2))
        colour, thickness = (GREEN, _stroke(picture)) if track.confirmed else (GREY, 1)
        cv2.rectangle(picture, (left, top), (right, bottom), colour, thickness)
        if track.confirmed or track.label != "unknown":
            text = f"still {track.still_s:.0f} s" if track.still_s >= _STILL_AFTER_S else "moving"
            label(picture, f"{track_words(track)}, {text}", (left, top), colour, above=True)


def draw_status(picture: Bytes, report: Report) -> None:
    """A row of labels along the bottom."""
    words = [_describe(report.zones.get("all", ZoneState())), (clock(report.t), GREY)]
    if report.tamper:
        words.append(("tamper", RED))
    if report.dark:
        words.append(("dark", AMBER))
    if report.tracking != "ok":
        words.append(("position lost" if report.tracking == "lost" else "check zones", RED))
    elif max(abs(report.view.yaw_deg), abs(report.view.pitch_deg)) >= 0.5:
        words.append((f"pan {round(report.view.yaw_deg):+d} tilt {round(report.view.pitch_deg):+d}", GREY))
    x = gap = 2 * _stroke(picture)
    for text, colour in words:
        x += label(picture, text, (x, picture.shape[0] - gap), colour, above=True) + gap


def label(picture: Bytes, text: str, corner: tuple[int, int], colour: Colour, *, above: bool = False) -> int:
    """Write on a coloured tab, moved into the picture if need be. Returns the tab's width."""
    # OpenCV 4's font has only ASCII, and would print "??" for each accented letter.
    letters = (letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))
    text = "".join(letters).encode("ascii", "replace").decode()
    rows, columns = picture.shape[:2]
    scale, thickness = max(0.3, columns / 1400), max(1, round(columns / 1100))
    (width, _), _ = cv2.getTextSize(text, _FONT, scale, thickness)
    margin, height = round(9 * scale), round(42 * scale)
    width += 2 * margin
    x = max(0, min(corner[0], columns - width))
    y = max(0, min(corner[1] - height * above, rows - height))
    cv2.rectangle(picture, (x, y), (x + width, y + height), colour, cv2.FILLED)
    cv2.putText(
        picture, text, (x + margin, y + round(0.74 * height)), _FONT, scale, _INK, thickness, cv2.LINE_AA
    )
    return width


def _describe(state: ZoneState) -> tuple[str, Colour]:
    if not state.available:
        return "unknown", GREY
    others = ", animal" * bool(state.animal) + ", vehicle" * bool(state.vehicle)
    if state.occupancy:
        return (f"occupied by {state.count}" if state.count > 1 else "occupied") + others, GREEN
    return (f"motion{others}", AMBER) if state.motion else (f"clear{others}", BLUE)


def _draw_area(picture: Bytes, outline: Points, colour: Colour, opacity: float, text: str = "") -> None:
    if len(outline) < 3:
        return
    corners = [np.round(np.clip(outline, -100, 100) * picture.shape[1::-1]).astype(np.int32)]
    inside = np.zeros(picture.shape[:2], np.uint8)
    cv2.fillPoly(inside, corners, (255,))
    x, y, width, _ = _tint(picture, inside, colour, opacity)
    if width and text:
        cv2.polylines(picture, corners, True, colour, _stroke(picture), cv2.LINE_AA)
        label(picture, text, (x, y), colour)


def _tint(picture: Bytes, where: Bytes, colour: Colour, opacity: float) -> Sequence[int]:
    """Returns the bounding rectangle of what was tinted."""
    x, y, width, height = bounds = cv2.boundingRect(where)
    if width:
        region = np.s_[y : y + height, x : x + width]
        blend = np.column_stack([np.eye(3) * (1 - opacity), np.multiply(colour, opacity)])
        cv2.copyTo(cv2.transform(picture[region], blend), where[region], picture[region])
    return bounds


def _stroke(picture: Bytes) -> int:
    return max(1, round(int(picture.shape[1]) / 360))
