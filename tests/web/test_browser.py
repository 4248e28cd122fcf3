"""The page in Chromium, with Mosquitto behind it."""

import json
import re

import numpy as np
from playwright.sync_api import expect

from edge.capture.simulated import Scene, Turn
from tests.support.broker import Broker
from tests.support.browser import PHONE, drag, name_it, press, spot, swipe
from tests.support.daemon import ROOT
from tests.support.page import Directed, serving
from tests.support.stage import Stage
from tests.support.waiting import until

MARKUP = "<img src=x onerror=alert(1)>"


def test_a_drawn_zone_reports_over_mqtt_and_outlasts_a_restart(visit, tmp_path):
    stage = Stage()
    with Broker(tmp_path) as broker:
        listener = broker.listen(ROOT)
        with serving(stage, tmp_path, f"device.name={MARKUP}", broker=broker) as site:
            page = visit(site)
            expect(page.locator("h1")).to_have_text(MARKUP)
            press(page, "+ Zone")
            drag(page, (0.05, 0.2), (0.7, 0.98))
            name_it(page, "a/b")
            expect(page.locator("dialog [role=alert]")).to_contain_text("must not contain '/'")
            name_it(page, "constructor")
            listener.wait("zone/constructor/occupancy", "OFF")
            stage.enter()
            listener.wait("zone/constructor/occupancy", "ON")
            expect(page.locator("#areas button")).to_contain_text("Occupied")
            expect(page.locator("#event-list")).to_contain_text("Occupied: constructor")
            expect(page.locator("#lanes .on")).to_have_count(2)

            page.get_by_label("Tuning").check()
            page.get_by_label("Sensitivity slider").fill("160")
            until(lambda: listener.last_json("config")["occupancy"]["sensitivity"] == 80, "the echo")
            listener.ask("config/set/occupancy.sensitivity", "30")
            expect(page.get_by_label("Sensitivity", exact=True)).to_have_value("30")
            discovery = json.loads(listener.last("homeassistant/device/den/config"))
            assert discovery["device"]["configuration_url"] == site.url

        expect(page.locator("#pills")).to_have_text("Not connected")
        with serving(Stage(), tmp_path, broker=broker, port=site.port) as site:
            expect(page.locator("h1")).to_have_text("den")
            expect(page.locator("#areas button")).to_contain_text("constructor")
            polygon = site.witness.control.settings.zones["constructor"].polygon
            assert np.allclose(polygon, [[0.05, 0.2], [0.7, 0.2], [0.7, 0.98], [0.05, 0.98]], atol=0.01)


def test_on_a_phone_one_signs_in_edits_by_touch_and_plays_a_clip(visit, tmp_path):
    with serving(Stage(), tmp_path, "web.password=sésame & co", "recording.enabled=true") as site:
        page, control = visit(site, **PHONE), site.witness.control
        for password in ("wrong", "sésame & co"):
            page.get_by_label("Password").fill(password)
            press(page, "Sign in")

        press(page, "+ Privacy area")
        for corner in ((0.2, 0.2), (0.6, 0.2), (0.4, 0.6), (0.2, 0.2)):
            page.touchscreen.tap(*spot(page, *corner))
        name_it(page, "window")
        expect(page.locator("#tags")).to_have_text("window")
        expect(page.locator("#stage")).not_to_have_class("editing")
        page.touchscreen.tap(*spot(page, 0.4, 0.33))
        expect(page.locator("#stage")).to_have_class("editing")

        page.evaluate("document.querySelector('#toast').replaceChildren()")
        swipe(page, *(spot(page, 0.4, y) for y in (0.6, 0.75, 0.9)))
        expect(page.locator("#toast")).to_contain_text("Saved window")
        press(page, "Rename")
        name_it(page, "Zoë's desk")
        expect(page.locator("#areas button")).to_contain_text("Zoë's desk")
        (area,) = control.settings.privacy.values()
        assert np.allclose(area.polygon, [[0.2, 0.2], [0.6, 0.2], [0.4, 0.9]], atol=0.01)

        site.witness.wait_frames(5)
        page.get_by_label("Clips").check()
        press(page, "Save the last minute")
        expect(page.locator("#toast")).to_have_text(re.compile(r"Saved the last [\d.]+ s"))
        page.locator("#clip-list").get_by_role("button", name="Play").click()
        until(lambda: page.locator("video").evaluate("video => video.currentTime") > 0, "the clip to play")
        press(page, "Close")
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"]

        page.locator("#areas button").click()
        press(page, "Delete")
        press(page, "Delete")
        expect(page.locator("#areas button")).to_have_count(0)
        assert not control.settings.privacy


def test_an_event_plays_from_just_before_itself_and_a_slip_of_the_keys_changes_nothing(visit, tmp_path):
    stage = Stage()
    with serving(
        stage, tmp_path, "recording.enabled=true", "recording.before_s=30", "occupancy.sensitivity=60"
    ) as site:
        page = visit(site)
        site.configure({"occupancy": {"sensitivity": 70}})
        page.get_by_label("Tuning").check()
        field = page.get_by_label("Sensitivity", exact=True)
        expect(field).to_have_value("70")
        field.press_sequentially("e")
        field.press("Tab")

        site.witness.wait_frames(80)
        stage.enter()
        site.witness.wait_occupancy(True)
        page.get_by_label("Events").check()
        page.locator("#event-list").get_by_role("button", name="Play").click()
        video = page.locator("video")
        until(lambda: video.evaluate("video => video.played.length"), "the clip to play")
        assert video.evaluate("video => video.played.start(0)") > 2
        assert site.witness.control.settings.occupancy.sensitivity == 70


def test_nobody_uncovers_a_moved_camera_without_being_told(visit, tmp_path):
    stage = Directed()
    with serving(stage, tmp_path, "privacy.bed.polygon=[[0, 0], [0.4, 0], [0.4, 0.9]]") as site:
        site.witness.wait_frames(5)
        stage.play(Scene(Turn(0, yaw_deg=150, seconds=0)))
        page = visit(site)
        press(page, "Show pictures again")
        expect(page.locator("#check-zones")).to_be_hidden()
        expect(page.locator("dialog")).to_contain_text("may no longer cover")
        assert site.get("/still.jpg").status == 503
        press(page, "Show pictures again")
        expect(page.locator("#curtain")).to_be_hidden()
        assert site.get("/still.jpg").status == 200


def test_a_notification_opens_its_clip_and_a_sign_in_outlasts_a_restart(visit, tmp_path):
    stage, given = Stage(), ("web.password=sesame", "recording.enabled=true", "recording.after_s=60")
    with serving(stage, tmp_path, *given) as site:
        page, key = visit(site), {"Authorization": "Bearer sesame"}
        stage.enter()
        (clip,) = until(lambda: site.get("/api/clips", key).json["clips"], "a clip")
        page.goto(f"{site.url}?clip={clip['name']}")
        page.get_by_label("Password").fill("sesame")
        press(page, "Sign in")
        video = page.locator("video")
        first = until(lambda: video.evaluate("video => video.readyState && video.duration"), "the clip")
        video.evaluate("video => video.playbackRate = video.defaultPlaybackRate = 8")
        until(lambda: video.evaluate("video => video.currentTime") > first + 0.5, "the clip to go on")
        expect(page.locator("#clip-list")).to_contain_text("recording…")
        expect(page.locator("#event-list").get_by_role("button", name="Play")).to_have_count(1)

        site.witness.control.configure({"pictures": {"paused": True}})
        expect(page.locator("#curtain")).to_have_text("Pictures are paused. Detection goes on.")
        expect(page.locator("video, .thumbnail")).to_have_count(0)
        page.get_by_label("Tuning").check()
        page.get_by_label("Pause pictures").click()
        expect(page.locator("#curtain")).to_be_hidden()
        (cookie,) = page.context.cookies()
        session = {"Cookie": f"{cookie['name']}={cookie['value']}"}

    with serving(Stage(), tmp_path, "web.password=another", port=site.port) as site:
        assert site.get("/health", session).status == 401
    with serving(Stage(), tmp_path, *given, port=site.port) as site:
        page.goto(site.url)
        thumbnail = page.locator("#event-list img").last
        until(lambda: thumbnail.evaluate("image => image.naturalWidth"), "an earlier run's thumbnail")
        press(page, "Sign out")
        expect(page.get_by_label("Password")).to_be_visible()
        assert site.get("/health", session).status == 401
