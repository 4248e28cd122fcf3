"""In Chromium: a scroll only scrolls, steps suit the value, and a change shows and can be undone."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import PHONE, drag, name_it, press, swipe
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
