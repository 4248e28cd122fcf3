"""In Chromium: a scroll only scrolls, steps suit the value, and a change shows and can be undone."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.support.browser import PHONE, drag, name_it, press, spot, swipe
from tests.support.page import serving
from tests.support.stage import Stage
from tests.support.waiting import until


@pytest.fixture
def site(tmp_path):
    with serving(Stage(), tmp_path) as site:
        yield site


def settings(site):
    return site.witness.control.settings


def tuning(visit, site, **device):
    """The page on its Tuning tab, and the patches that it sends."""
    page, sent = visit(site, **device), []
    page.on("request", lambda request: request.method == "PATCH" and sent.append(request.post_data_json))
    page.get_by_label("Tuning").check()
    return page, sent


def along(control, share):
    control.evaluate("node => node.scrollIntoView({block: 'center'})")
    control.hover(trial=True)  # Waits until any fling has come to rest.
    box = control.bounding_box()
    return box["x"] + share * box["width"], box["y"] + box["height"] / 2


def undo(page):
    press(page, "Undo")
    expect(page.locator("#toast")).to_have_text("Undone")


def test_a_finger_changes_a_slider_only_by_sliding_along_it(visit, site):
    page, sent = tuning(visit, site, **PHONE)
    slider, field = page.get_by_label("Min size slider"), page.get_by_label("Min size (")
    for share, drift in ((0.8, 0), (0.35, 4), (0.6, -9)):
        x, y = along(slider, share)
        before = page.evaluate("scrollY")
        swipe(page, *((x + drift * step, y + 15 * step) for step in range(6)), (x + drift * 5, y + 76))
        until(lambda before=before: page.evaluate("scrollY") < before, "the page to scroll")
        expect(field).to_have_value("0.0015")
    page.touchscreen.tap(*along(slider, 0.9))
    expect(field).to_have_value("0.0015")
    expect(slider).to_have_value("70")

    x, y = along(slider, 0.35)
    swipe(page, *((x + 12 * step, y + step) for step in range(5)))
    expect(page.locator("#toast")).to_contain_text("Saved Min size: 0.01")
    assert sent == [{"occupancy": {"min_size": settings(site).occupancy.min_size}}]
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"]
    page.get_by_role("button", name="Undo").tap()
    expect(field).to_have_value("0.0015")
    assert settings(site).occupancy.min_size == 0.0015


def test_the_wheel_only_scrolls_and_an_arrow_takes_a_small_step(visit, site):
    page, sent = tuning(visit, site)
    field, panel = page.get_by_label("Min size ("), page.locator("#tuning")
    for control in (field, page.get_by_label("Min size slider")):
        control.focus()
        page.mouse.move(*along(control, 0.3))
        before = panel.evaluate("node => node.scrollTop")
        page.mouse.wheel(0, -30)
        until(lambda before=before: panel.evaluate("node => node.scrollTop") < before, "the list to scroll")
        expect(field).to_have_value("0.0015")

    for wanted in ("0.0016", "0.0017"):
        x, y = along(field, 0.85)
        page.mouse.move(x, y - 5)
        page.mouse.click(x, y - 5)
        expect(page.locator("#toast")).to_contain_text(f"Saved Min size: {wanted}")
    assert sent == [{"occupancy": {"min_size": size}} for size in (0.0016, 0.0017)]
    press(page, "Back to 0.0015")
    expect(field).to_have_value("0.0015")

    for name, key, wanted in (
        ("Max size", "Down", 0.9),
        ("Still limit", "Up", 1900),
        ("Sensitivity", "Up", 51),
    ):
        page.get_by_role("spinbutton", name=name).press(f"Arrow{key}")
        expect(page.locator("#toast")).to_contain_text(f"Saved {name}: {wanted}")
    page.mouse.click(*along(page.get_by_label("Sensitivity slider"), 0.99))
    expect(page.locator("#toast")).to_contain_text("Saved Sensitivity: 100")


def test_every_kind_of_change_can_be_undone(visit, site):
    site.configure({"zones": {"hall": {"polygon": [[0, 0], [0.5, 0], [0.5, 0.5]], "sensitivity": 70}}})
    site.configure({"occupancy": {"clear_after_s": 5}})
    page, _ = tuning(visit, site)
    original = settings(site)

    def undo_what(announced):
        expect(page.locator("#toast")).to_contain_text(announced)
        assert settings(site) != original
        undo(page)
        assert settings(site) == original

    page.get_by_label("Detection", exact=True).click()
    undo_what("Saved Detection: off")
    press(page, "Reset tuning")
    press(page, "Reset tuning")
    undo_what("Tuning reset")
    page.locator("#scope").select_option("hall")
    page.get_by_label("Mode").select_option("objects")
    undo_what("Saved Mode in hall: objects")

    for kind in ("+ Zone", "+ Privacy area"):
        press(page, kind)
        drag(page, (0.6, 0.6), (0.9, 0.9))
        name_it(page, "constructor")
        undo_what("Saved constructor")
    page.get_by_role("button", name="hall").click()
    drag(page, (0.4, 0.15), (0.6, 0.3))
    undo_what("Saved hall")
    press(page, "Delete")
    press(page, "Delete")
    undo_what("Deleted hall")

    press(page, "+ Line")
    drag(page, (0.7, 0.2), (0.7, 0.8))
    name_it(page, "gate")
    undo_what("Saved gate")
    page.get_by_role("button", name="hall").click()
    drag(page, (0.4, 0.15), (0.6, 0.3))
    expect(page.locator("#toast")).to_contain_text("Saved hall")
    original = settings(site)
    press(page, "Rename")
    name_it(page, "sofa")
    undo_what("Renamed hall")

    page.get_by_role("button", name="hall").click()
    drag(page, (0.6, 0.3), (0.5, 0.3))
    expect(page.locator("#toast")).to_contain_text("Saved hall")
    site.configure({"zones": {"hall": None}})
    press(page, "Undo")
    expect(page.locator("#toast")).to_contain_text("changed again since")
    assert not settings(site).zones


def test_tuning_stays_with_its_zone_and_speaks_plainly(visit, site):
    shape = {"polygon": [[0, 0], [0.5, 0], [0.5, 0.5]]}
    site.configure({"zones": {"hall": shape | {"sensitivity": 70}, "Tom's": shape | {"max_size": 0.5}}})
    page, sent = tuning(visit, site)
    scope, toast = page.locator("#scope"), page.locator("#toast")
    page.get_by_role("button", name="Tom's").click()
    expect(scope).to_have_value("Tom's")
    for label, value, refusal in (
        ("Min size (", "0.6", "Min size must not be above Max size (0.5), or nothing could count."),
        ("Confirm after (", "601", "Confirm after must be at most 600"),
    ):
        page.get_by_label(label).fill(value)
        page.keyboard.press("Tab")
        expect(toast).to_have_text(refusal)
    page.get_by_role("button", name="hall").click()
    expect(scope).to_have_value("hall")
    press(page, "Rename")
    for name, refusal in (("whole View", "all that the camera sees"), ("a/b", re.compile("^The name 'a/b'"))):
        name_it(page, name)
        expect(page.locator("dialog [role=alert]")).to_contain_text(refusal)
    name_it(page, "den")
    expect(scope).to_have_value("den")

    sent.clear()
    page.get_by_label("Sensitivity slider").focus()
    for _ in range(40):
        page.keyboard.down("ArrowLeft")
    page.keyboard.up("ArrowLeft")
    expect(toast).to_contain_text("Saved Sensitivity in den: 50")
    assert len(sent) == 1
    page.get_by_label("Detection", exact=True).click()
    expect(page.get_by_role("button", name="den")).to_contain_text("Off")
    press(page, "Reset this zone")
    press(page, "Reset this zone")
    expect(toast).to_contain_text("Reset den")
    zones = settings(site).zones
    assert (zones["den"].sensitivity, zones["den"].enabled, zones["Tom's"].max_size) == (None, True, 0.5)


def test_a_finger_moves_a_small_area_whole_and_a_long_name_spares_undo(visit, site):
    page, name = visit(site, **PHONE), "W" * 64
    press(page, "+ Privacy area")
    swipe(page, spot(page, 0.6, 0.6), spot(page, 0.7, 0.7), spot(page, 0.9, 0.9))
    expect(page.locator("dialog")).to_contain_text("Older clips and thumbnails are hidden")
    press(page, "Cancel")
    expect(page.locator("#shapes circle")).to_have_count(0)
    swipe(page, spot(page, 0.2, 0.2), spot(page, 0.25, 0.3), spot(page, 0.3, 0.33))
    name_it(page, name)
    expect(page.get_by_role("button", name="Undo")).to_be_in_viewport(ratio=1)
    square = np.array([[0.2, 0.2], [0.3, 0.2], [0.3, 0.33], [0.2, 0.33]])
    assert np.allclose(settings(site).privacy[name].polygon, square, atol=0.01)

    expect(page.locator("#tags")).to_have_text(name)
    page.touchscreen.tap(*spot(page, 0.25, 0.265))
    expect(page.locator("#stage")).to_have_class("editing")
    swipe(page, *(spot(page, x, 0.25) for x in (0.26, 0.4, 0.56)))
    until(lambda: np.max(settings(site).privacy[name].polygon) > 0.5, "the move")
    assert np.allclose(settings(site).privacy[name].polygon, np.add(square, (0.3, 0)), atol=0.01)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"]

    for group in ("Alerts", "Crossings"):
        page.get_by_label(group).uncheck()
    expect(page.locator("#event-list")).to_have_text("Choose above which events to show.")
