"""What the network is shown."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.capture.simulated import MIDDLE, WINDOW, Part, Person, Scene, Turn
from edge.frame import Frame
from edge.pantilt.view import View
from edge.recognition import looks
from edge.recognition.network import COLUMNS, ROWS, Detection
from edge.settings.areas import Area
from edge.tracking.boxes import Rect
from tests.support.oracle import Oracle, advised
from tests.support.watching import between

SHAPES = st.sampled_from(
    [(120, 160, 1), (240, 320, 1), (288, 352, 16 / 11), (480, 352, 0.5), (432, 1536, 1), (721, 405, 1)]
)
SEEDED = settings(derandomize=True, deadline=None, max_examples=40, database=None)


@st.composite
def boxes(draw):
    left, top = draw(st.integers(0, 90)), draw(st.integers(0, 90))
    right, bottom = draw(st.integers(left + 3, min(left + 40, 100))), draw(st.integers(top + 3, 100))
    return Rect(left / 100, top / 100, right / 100, bottom / 100)


def corners(box):
    return [(box.left, box.top), (box.right, box.top), (box.right, box.bottom), (box.left, box.bottom)]


def painted(shape, box, level):
    """A grey frame, with this level in every sample whose middle lies in the box."""
    rows, columns, aspect = shape
    planes = [np.full((-(-rows // n), -(-columns // n)), 128, np.uint8) for n in (1, 2, 2)]
    for plane in planes:
        y, x = ((np.arange(n) + 0.5) / n for n in plane.shape)
        plane[np.ix_((box.top < y) & (y < box.bottom), (box.left < x) & (x < box.right))] = level
    return Frame(*planes, 0, pixel_aspect=aspect)


@SEEDED
@given(SHAPES, boxes(), st.sampled_from(["scene", "picture"]), st.sampled_from([None, 0, 1, 2, 3]))
def test_nothing_in_a_hidden_area_changes_a_look(shape, box, anchor, corner):
    dark, bright = (painted(shape, box, level) for level in (0, 255))
    x, y = corners(box)[corner or 0]
    region = looks.WHOLE if corner is None else looks.around(Rect(x, y, x, y).grown(0.02), dark)
    hidden = [Area(polygon=corners(box), anchor=anchor)]
    assert np.array_equal(*(looks.take(frame, region, View(), hidden).picture for frame in (dark, bright)))
    assert not np.array_equal(*(looks.take(frame, region, View(), []).picture for frame in (dark, bright)))


@SEEDED
@given(SHAPES, boxes(), st.booleans())
def test_a_thing_keeps_its_proportions_and_is_traced_back_to_its_place(shape, box, whole):
    frame = replace(painted(shape, box, 255), u=None, v=None)
    look = looks.take(frame, looks.WHOLE if whole else looks.around(box, frame), View(), [])
    x, y, width, height = cv2.boundingRect(np.uint8(look.picture[..., 0] > 190))
    assert look.in_view(Detection("person", 1, (x, y, x + width, y + height))) == pytest.approx(
        box, abs=0.015
    )
    rows, columns = frame.shape
    assert look.region.width * columns / COLUMNS == pytest.approx(look.region.height * rows / ROWS, rel=0.02)


class Secret(Part):
    """A magenta patch on the far wall, in the middle of the home view."""

    AREA = Rect(0.45, 0.2, 0.7, 0.5)

    def __init__(self):
        self.scene = None

    def spoil(self, t, picture, chance):
        focal, yaw = 160 / np.tan(np.radians(31)), np.radians(self.scene.pose(t).yaw_deg)
        x, y = (np.array(corners(self.AREA)) * (320, 240) - (160, 120)).T
        x, z = x * np.cos(yaw) - focal * np.sin(yaw), x * np.sin(yaw) + focal * np.cos(yaw)
        cv2.fillPoly(
            picture, [np.int32(np.stack([x, y], 1) * focal / z[:, None] + (160, 120))], (255, 0, 255)
        )


def magenta(look):
    blue, green, red = look.picture.astype(int).transpose(2, 0, 1)
    return np.count_nonzero(np.minimum(blue, red) - green > 100)


def passing_the_secret():
    secret = Secret()
    parts = Person(1).walk(MIDDLE, WINDOW), Person(7).walk(MIDDLE), Turn(3, yaw_deg=12), Turn(8, yaw_deg=-38)
    secret.scene = Scene(secret, *parts, seconds=12, tilt_deg=0)
    return secret.scene


@pytest.mark.parametrize("kind", ["privacy", "ignore", "zones"])
def test_an_area_stays_blank_in_crops_and_surveys_as_the_camera_turns(kind):
    oracle = Oracle(scene := passing_the_secret(), blind_from=0)
    advised(oracle, **{kind: {"secret": {"polygon": corners(Secret.AREA)}}}).feed(scene)
    turned = [look for t, look in oracle.looks if t > 3]
    assert {look.region.width < 1 for look in turned} == {True, False}
    assert any(magenta(look) for _, look in oracle.looks) == (kind == "zones")


@pytest.mark.parametrize("anchor", ["scene", "picture"])
def test_a_lost_camera_looks_only_if_its_privacy_areas_keep_to_the_picture(anchor):
    """Either way, a zone that waits for a person gets one."""
    scene = Scene(
        Turn(-1, yaw_deg=170, seconds=0),
        Turn(2, yaw_deg=-170, seconds=0),
        Person(40).walk(MIDDLE),
        seconds=44,
        fps=5,
    )
    privacy = {"secret": {"polygon": corners(Secret.AREA), "anchor": anchor}}
    oracle, zones = Oracle(scene), {"wall": {"polygon": corners(Secret.AREA)}}
    watch = advised(oracle, privacy=privacy, zones=zones, occupancy={"labels": ["person"]}).feed(scene)
    assert watch.last.tracking == "check_zones"
    assert bool(oracle.looks_between(2, 44)) == (anchor == "picture")
    assert watch.last.zones["all"].occupancy


@pytest.mark.parametrize("privacy", [{}, {"clock": {"polygon": corners(Secret.AREA), "anchor": "picture"}}])
def test_nothing_is_looked_at_while_a_privacy_area_may_be_missing(privacy):
    oracle = Oracle(scene := Scene(seconds=4))
    watch = advised(oracle, privacy=privacy)
    watch.pipeline.home.doubt()
    watch.feed(between(scene, 0, 2))
    assert oracle.looks == []
    watch.pipeline.confirm_zones()
    watch.feed(between(scene, 2))
    assert oracle.looks
