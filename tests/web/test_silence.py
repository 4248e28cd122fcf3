"""In Chromium: the page claims nothing for a daemon that has fallen silent."""

import signal

from playwright.sync_api import expect

from tests.support.browser import press, spot
from tests.support.page import serving, serving_apart
from tests.support.stage import Stage
from tests.support.waiting import until

SET_HIDDEN = """hidden => {
    Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
}"""


def claims_nothing(page):
    words = page.locator("header").inner_text() + page.locator("#areas").inner_text()
    covered = page.locator("#curtain").is_visible()
    return covered and not any(word in words for word in ("Clear", "Occupied", "Motion", "fps"))


def test_a_frozen_daemon_is_not_connected_within_three_seconds(visit, tmp_path):
    with serving_apart(tmp_path) as (site, daemon):
        page = visit(site)
        # The page's own clock is wound on, so a busy machine does not matter.
        page.clock.install()
        page.reload()
        for case in ("in front", "drawing", "hidden"):
            expect(page.locator("#curtain")).to_be_hidden()
            if case == "drawing":
                press(page, "+ Zone")
                page.mouse.click(*spot(page, 0.5, 0.5))
            if case == "hidden":
                page.evaluate(SET_HIDDEN, True)
            daemon.process.send_signal(signal.SIGSTOP)
            page.wait_for_timeout(300)  # For what was sent already.
            if case == "hidden":
                page.evaluate(SET_HIDDEN, False)
                assert claims_nothing(page)
            page.clock.run_for(2500)
            assert page.locator("#pills").inner_text() == "Not connected", case
            assert claims_nothing(page), case
            daemon.process.send_signal(signal.SIGCONT)
        expect(page.locator("#curtain")).to_be_hidden()
        expect(page.locator("#shapes circle")).to_have_count(1)


def test_a_slow_link_is_not_taken_for_a_lost_one(visit, tmp_path):
    on_the_way = []

    def hold_pictures(socket):
        def relay(data):
            socket.send(data) if isinstance(data, str) else on_the_way.append(lambda: socket.send(data))

        socket.connect_to_server().on_message(relay)

    def wait_for_a_picture(ms):
        until(lambda: page.wait_for_timeout(200) or on_the_way)
        page.wait_for_timeout(200)  # For its announcement.
        page.clock.run_for(ms)
        return page.locator("#pills").inner_text()

    with serving(Stage(), tmp_path) as site:
        page = visit(site)
        page.clock.install(time=0)
        page.clock.pause_at(3600)
        page.route_web_socket("**/api/live", hold_pictures)
        page.reload()
        wait_for_a_picture(3000)
        for ms, connected in (4000, True), (3000, True), (9000, False):
            on_the_way.pop()()
            assert (wait_for_a_picture(ms) != "Not connected") == connected


def test_a_lost_camera_shows_even_while_drawing(visit, tmp_path):
    stage = Stage()
    with serving(stage, tmp_path) as site:
        page = visit(site)
        press(page, "+ Zone")
        stage.plugged_in = False
        expect(page.locator("#curtain")).to_contain_text("The camera sends no picture")
        assert claims_nothing(page)


def test_an_answer_that_breaks_off_is_asked_for_again(visit, tmp_path):
    with serving(Stage(), tmp_path) as site:
        page = visit(site)
        expect(page.locator("h1")).to_have_text("den")
        page.route("**/api/settings", lambda route: route.fulfill(body='{"name": "d'), times=1)
        page.reload()
        expect(page.locator("h1")).to_have_text("den")
