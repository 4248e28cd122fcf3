"""Changing settings, and drawing on a camera that turns."""

import numpy as np
import pytest

from edge.capture.simulated import Scene, Turn
from tests.support.page import Directed, serving
from tests.support.waiting import until

TRIANGLE = [[0.2, 0.2], [0.6, 0.2], [0.4, 0.7]]
DRAWING = {"kind": "zones", "name": "a", "sheet": "none", "corners": TRIANGLE}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with serving(Directed(), tmp_path_factory.mktemp("api")) as site:
        yield site


def draw(site, kind, name, sheet, corners=TRIANGLE, **more):
    drawing = {"kind": kind, "name": name, "sheet": sheet["sheet"], "corners": corners, **more}
    reply = site.ask("POST", "/api/areas", drawing)
    assert reply.status == 200, reply.body
    return getattr(site.witness.control.settings, kind)[name]


def corners(sheet, name):
    return np.array(next(area["corners"] for area in sheet["areas"] if area["name"] == name))


@pytest.mark.parametrize(
    ("method", "path", "body", "cause"),
    [
        ("PATCH", "settings", {"occupancy": {"sensitivity": 101}}, "occupancy.sensitivity"),
        ("PATCH", "settings", {"web": {"host": "localhost"}}, "on the device itself"),
        ("PATCH", "settings", {"recording": {"enabled": True}}, "on the device itself"),
        ("PATCH", "settings", {"mqtt": {"snapshots": True}}, "on the device itself"),
        ("PATCH", "settings", {"zones": {"<b>": {"polygon": TRIANGLE}}}, "must not contain '<'"),
        (
            "PATCH",
            "settings",
            '{"occupancy": {"sensitivity": ' + "[" * 50_000 + "]" * 50_000 + "}}",
            "nested",
        ),
        ("POST", "areas", "not JSON", "the drawing"),
        ("POST", "areas", DRAWING | {"kind": "mqtt"}, "kind"),
        ("POST", "areas", DRAWING | {"corners": [[0, 0], [1, float("nan")], [1, 1]]}, "corners"),
        ("POST", "areas", DRAWING, "too old"),
        ("POST", "commands/dance", None, "unknown command"),
        ("POST", "clips", None, "recording.enabled"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_request_changes_nothing_and_names_its_cause(site, method, path, body, cause):
    before = site.witness.control.settings
    reply = site.ask(method, f"/api/{path}", body)
    assert reply.status == 400
    assert cause in reply.json["error"]
    assert site.witness.control.settings == before


def test_a_drawing_lands_on_the_ground_that_was_shown(tmp_path):
    stage = Directed()
    with serving(stage, tmp_path) as site:
        home = site.live()[0]["view"]
        stage.play(Scene(Turn(0.2, yaw_deg=15, seconds=1)))
        until(lambda: site.live()[0]["view"]["yaw_deg"] > 13, "the turn")
        site.witness.wait_frames(8)

        early = draw(site, "zones", "early", home)
        assert np.allclose(early.polygon, TRIANGLE) and early.view == (0, 0)
        news, pictures = site.live("panorama")
        assert pictures["panorama"].shape[1] / pictures["panorama"].shape[0] > 1.5
        assert np.min(news["panorama"]["frames"][0], axis=0)[0] > 0.1, "the present view is on the right"

        draw(site, "zones", "on view", news["view"])
        draw(site, "ignore", "on panorama", news["panorama"])
        assert draw(site, "ignore", "clock", news["view"], fixed=True).anchor == "picture"
        news = site.live("panorama")[0]
        assert np.allclose(corners(news["view"], "on view"), TRIANGLE, atol=0.02)
        assert np.allclose(corners(news["view"], "clock"), TRIANGLE)
        assert np.allclose(corners(news["panorama"], "on panorama"), TRIANGLE, atol=0.02)
        assert (corners(news["view"], "early")[:, 0] < np.array(TRIANGLE)[:, 0] - 0.15).all()
