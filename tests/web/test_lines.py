"""Lines on the page, in Chromium."""

import re

import numpy as np
from playwright.sync_api import expect

from tests.support.browser import PHONE, drag, name_it, press, spot, swipe
from tests.support.household import recognising
from tests.support.page import serving
from tests.support.stage import Stage
from tests.support.waiting import until


def lies_at(site, name, points):
    def placed():
        line = site.witness.control.settings.lines.get(name)
        return line and np.allclose(line.points, points, atol=0.015)

    until(placed, f"{name} at {points}")


def arrow_points_right(page):
    middle = page.locator("#shapes").evaluate("""shapes => {
        const [line, word] = [shapes.querySelector("polyline"), shapes.querySelector("text")];
        return line && word && [line.points[0].x, Number(word.getAttribute("x"))];
    }""")
    return middle and middle[1] > middle[0]


def test_a_line_is_drawn_crossed_the_way_of_its_arrow_reversed_renamed_and_deleted(visit, tmp_path):
    stage = Stage()
    with recognising(), serving(stage, tmp_path) as site:
        page = visit(site)
        press(page, "+ Line")
        drag(page, (0.3, 0.1), (0.3, 0.95))
        name_it(page, "door")
        lies_at(site, "door", [[0.3, 0.1], [0.3, 0.95]])
        expect(page.locator("#tags")).to_have_text("door")
        assert arrow_points_right(page)

        stage.enter()
        expect(page.locator("#event-list .lines")).to_contain_text(re.compile(r"In: door.*#\d+, size 0\.\d+"))
        expect(page.locator("#tags")).to_contain_text(re.compile(r"#\d+ person, size"))
        expect(page.locator("#pills .pill")).to_have_text(["Occupied", "Animal"])
        expect(page.locator("#areas")).to_contain_text("Occupied, animal")

        page.mouse.click(*spot(page, 0.305, 0.3))
        press(page, "Reverse")
        lies_at(site, "door", [[0.3, 0.95], [0.3, 0.1]])
        until(lambda: arrow_points_right(page) is False, "the arrow to turn")
        press(page, "Rename")
        name_it(page, "gate")
        lies_at(site, "gate", [[0.3, 0.95], [0.3, 0.1]])
        page.locator("#areas button", has_text="gate").click()
        press(page, "Delete")
        press(page, "Delete")
        expect(page.locator("#shapes polyline")).to_have_count(0)
        assert not site.witness.control.settings.lines


def test_a_finger_draws_and_moves_a_line(visit, tmp_path):
    with recognising(), serving(Stage(), tmp_path) as site:
        page = visit(site, **PHONE)
        press(page, "+ Line")
        for end in ((0.2, 0.2), (0.2, 0.8)):
            page.touchscreen.tap(*spot(page, *end))
        name_it(page, "door")
        expect(page.locator("#tags")).to_have_text("door")
        expect(page.locator("#stage")).not_to_have_class("editing")
        page.touchscreen.tap(*spot(page, 0.22, 0.5))
        expect(page.locator("#stage")).to_have_class("editing")
        swipe(page, *(spot(page, x, 0.5) for x in (0.2, 0.35, 0.5)))
        lies_at(site, "door", [[0.5, 0.2], [0.5, 0.8]])
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"]
