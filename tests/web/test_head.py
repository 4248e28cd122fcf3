"""Turning the simulated head from the page, in Chromium."""

import pytest
from playwright.sync_api import expect

from edge.service.steering import FILE, Stored
from tests.support.browser import name_it, press, spot
from tests.support.page import serving_apart


def test_a_tap_turns_the_head_and_the_view_is_saved_as_a_preset(visit, tmp_path):
    small = "source.width=240", "source.height=180", "head.tilt_range_deg=[0, 0]"
    with serving_apart(tmp_path, "head.driver=simulated", *small) as (site, daemon):
        page = visit(site)
        expect(page.get_by_role("button", name="+ Preset")).to_be_enabled()
        with page.expect_response("**/commands/look") as tap:
            page.mouse.click(*spot(page, 0.8, 0.5))
        assert tap.value.ok
        expect(page.locator("#vitals")).to_contain_text("20° right")
        press(page, "+ Preset")
        name_it(page, "window")
        expect(page.get_by_role("button", name="window", exact=True)).to_be_visible()
        assert site.get("/api/settings").json["settings"]["presets"]["window"]["view"][0] == pytest.approx(
            20, abs=1
        )
        page.get_by_text("Panorama", exact=True).click()
        page.wait_for_function("() => import('./static/store.js').then(({store}) => store.shown.onPanorama)")
        with page.expect_response("**/commands/look") as tap:
            page.mouse.click(*spot(page, 0.4, 0.5))
        assert tap.value.ok
        expect(page.locator("#vitals")).not_to_contain_text("20° right")
        press(page, "Delete the preset window")
        press(page, "Delete")
        expect(page.get_by_role("button", name="window", exact=True)).to_have_count(0)
        assert daemon.stop() == 0
    assert Stored.model_validate_json((tmp_path / "state" / FILE).read_text()).calibration.responses[0]
