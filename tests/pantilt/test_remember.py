"""What is stored finds the place again, and holds no privacy area."""

import io

import numpy as np
import pytest

from edge.capture import simulated as sim
from edge.capture.simulated.part import Part
from edge.pantilt.mosaic.areas import AreaGeometry
from edge.pantilt.pose.geometry import Lens, Pose
from edge.pantilt.view import View
from edge.settings.areas import Area
from edge.settings.schema import Settings
from tests.support.following import PANE, Watch, room, watched

TOUR = sim.Turn(0, 90, seconds=3)


def through_a_file(memory):
    file = io.BytesIO()
    np.savez(file, **memory)
    return dict(np.load(io.BytesIO(file.getvalue()), allow_pickle=False))


def restarted(memory):
    watch = Watch()
    watch.registration.recall(through_a_file(memory))
    return watch


@pytest.fixture(scope="module")
def memory():
    return watched(room(TOUR, seconds=3.5)).registration.remember()


def test_a_fixed_camera_is_found_in_its_first_frame():
    watch = restarted(watched(room(seconds=0.2)).registration.remember())
    registered = watch.see(room().frame(0))
    assert (registered.tracking, registered.view.sure, registered.warped) == ("ok", True, False)
    assert (watch.known_share, watch.differences) == (1, [0])


def test_a_fixed_camera_that_restarts_in_the_dark_is_not_lost():
    watch = restarted(watched(room(seconds=0.2)).registration.remember())
    registrations = watch.run(room(sim.Darkness(0, 4), seconds=4.5, fps=4))
    assert {registered.tracking for registered in registrations} == {"ok"}
    assert (registrations[0].view.sure, registrations[-1].view.sure) == (False, True)


@pytest.mark.parametrize("yaw_deg", [90, 37, 0])
def test_a_head_that_points_elsewhere_is_found(memory, yaw_deg):
    watch = restarted(memory)
    registered = watch.see(room(sim.Turn(-1, yaw_deg, seconds=0)).frame(0))
    assert registered.view.sure
    assert registered.view.yaw_deg == pytest.approx(yaw_deg, abs=0.3)
    assert watch.known_share > 0.95
    assert watch.differences[0] < 5


def test_a_lens_that_was_never_measured_is_still_revised_after_a_restart():
    """The first view was zoomed in, which shows when the camera zooms out."""
    scene = room(sim.Turn(0.5, zoom=0.4, seconds=2), seconds=3, fov_deg=28)
    watch = restarted(watched(room(seconds=0.2, fov_deg=28)).registration.remember())
    expected = watched(scene).registrations[-1].view.lens_deg
    assert expected < 50
    assert watch.run(scene)[-1].view.lens_deg == pytest.approx(expected, rel=0.1)


class Secret(Part):
    """Pure blue, which the room has nowhere, on the ground of the privacy area."""

    def spoil(self, t, picture, chance):
        pose = TOUR.aim(t, room().pose(0))
        view = View(
            pose.yaw_deg, geometry=AreaGeometry(Lens.usual(180, 240)), exact=Pose.facing(pose.yaw_deg, 0)
        )
        picture[view.cover([Area(polygon=PANE)], 180, 240) > 0] = 255, 0, 0


def test_a_privacy_area_is_in_nothing_that_is_stored_even_if_added_later():
    def blueness(memory):
        return memory["colours"][:, 0].max(), memory["plane.scene.first"][:, 1].max()

    registration = watched(room(TOUR, Secret(), seconds=3.5)).registration
    assert min(blueness(registration.remember())) > 240
    version = registration.version
    registration.configure(Settings.model_validate({"privacy": {"pane": {"polygon": PANE}}}))
    memory = registration.remember()
    assert registration.version != version
    assert max(blueness(memory)) < 190
    assert registration.panorama().picture()[1].max() < 190
    assert not memory["lumas"][0, 45:108, 132:204].any()
    assert restarted(memory).see(room(TOUR, Secret()).frame(0)).view.sure


def test_another_size_of_picture_is_refused(memory):
    with pytest.raises(ValueError, match="240x180 pictures, not 320x240"):
        Watch(240, 320).registration.recall(memory)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda a: a[:0],
        lambda a: a.ravel()[:1].reshape(()),
        lambda a: a.astype(np.float32),
        lambda a: np.array(["x"]),
    ],
    ids=["emptied", "scalar", "another type", "text"],
)
def test_a_damaged_array_is_refused_and_changes_nothing(memory, spoil):
    watch = Watch()
    for name in memory:
        with pytest.raises(ValueError, match="cannot be used"):
            watch.registration.recall({**memory, name: spoil(memory[name])})
    assert not watch.see(room().frame(0)).warped
    assert watch.known_share == 0


@pytest.mark.parametrize("name", ["lens", "rotations", "zooms", "ends", "projection", "format"])
def test_impossible_numbers_are_refused(memory, name):
    with pytest.raises(ValueError, match="cannot be used"):
        Watch().registration.recall({**memory, name: memory[name] * -3})
