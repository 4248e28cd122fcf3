"""The page in Debian's Firefox, by mouse and by touch. Run by scripts/prove-firefox."""

import tempfile
from pathlib import Path

import numpy as np

from tests.support.firefox import firefox
from tests.support.page import serving
from tests.support.stage import Stage
from tests.support.waiting import until

ENTER, RIGHT = "\ue007", "\ue014"
GIVEN = "web.password=sesame", "recording.enabled=true", "recording.after_s=60"
LONG = "w" * 64


def name_it(page, name):
    page.sees("dialog [type=text]")
    page.value("document.querySelector('dialog [type=text]').select()")
    page.type(name + ENTER)
    until(lambda: not page.box("dialog"), "the dialog to close")


def undo(page, announced):
    page.sees("#toast", announced)
    assert page.box("#toast button")["right"] < page.value("innerWidth")
    page.press("Undo")
    page.sees("#toast", "Undone")


def edits(page, control):
    """The zone is 33 pixels wide on a phone."""
    page.press("+ Zone")
    page.stroke("#stage", (0.6, 0.6), (0.7, 0.7), (0.9, 0.9))
    page.press("Cancel", "dialog button")
    until(lambda: not page.box("dialog"), "the dialog to close")
    page.stroke("#stage", (0.2, 0.2), (0.25, 0.3), (0.3, 0.33))
    name_it(page, "sofa")
    page.sees("#tags", "sofa")
    page.stroke("#stage", (0.25, 0.265))
    page.sees("#stage.editing")
    page.stroke("#stage", (0.255, 0.26), (0.4, 0.26), (0.555, 0.26))
    until(lambda: np.max(control.settings.zones["sofa"].polygon) > 0.5, "the move")
    moved = [[0.5, 0.2], [0.6, 0.2], [0.6, 0.33], [0.5, 0.33]]
    assert np.allclose(control.settings.zones["sofa"].polygon, moved, atol=0.015)

    page.press("Rename")
    name_it(page, LONG)
    until(lambda: page.value("document.getElementById('scope').value") == LONG, "Tuning to follow")
    page.press(LONG, "#areas button")
    page.press("Delete", "#tools button")
    page.press("Delete", "dialog button")
    undo(page, f"Deleted {LONG}")
    assert list(control.settings.zones) == [LONG]
    assert page.value("document.documentElement.scrollWidth <= innerWidth")
    control.configure({"zones": {LONG: None}}).result()

    page.press("+ Line")
    for end in ((0.8, 0.2), (0.8, 0.8)):
        page.stroke("#stage", end)
    name_it(page, "gate")
    undo(page, "Saved gate")
    assert not control.settings.lines


def tunes(page, control):
    slider, before = "[aria-label='Sensitivity slider']", control.settings.occupancy
    page.press("Tuning", "#tabs label")
    if page.pointer == "touch":
        page.stroke(slider, (0.1, 0.5))
        assert page.value(f'document.querySelector("{slider}").value') == "100", "a tap moved the slider"
    page.stroke(slider, (0.5, 0.5), (0.6, 0.5), (0.7, 0.5), (0.8, 0.5))
    undo(page, "Saved Sensitivity: 8")
    page.value(f'document.querySelector("{slider}").focus()')
    page.type(RIGHT * 40)
    undo(page, "Saved Sensitivity: 70")
    assert control.settings.occupancy == before
    page.press("", "[id='pictures.paused']")
    page.sees("#curtain", "Pictures are paused")
    undo(page, "Saved Pause pictures: on")


def prove(page, folder, size):
    stage = Stage()
    with serving(stage, folder, *GIVEN) as site:
        stage.enter()
        listing = until(lambda: site.get("/api/clips", {"Authorization": "Bearer sesame"}).json["clips"])
        page.open(f"{site.url}?clip={listing[0]['name']}", *size)
        page.press("", "#password")
        page.type("sesame" + ENTER)
        first = until(lambda: page.value("document.querySelector('video').duration"), "the clip")
        until(lambda: page.value("document.querySelector('video').currentTime") > first + 0.5, "it to go on")
        page.press("Close")
        page.sees("#event-list button", "Play")
        edits(page, site.witness.control)
        tunes(page, site.witness.control)
    page.sees("#pills", "Not connected")
    with serving(Stage(), folder, *GIVEN, "device.name=Back", port=site.port):
        page.sees("h1", "Back")
        page.press("Sign out")
        page.sees("#password")
    assert not page.faults, page.faults


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, firefox(Path(scratch)) as browser:
        for browser.pointer, window in (("mouse", (1280, 900)), ("touch", (360, 740))):
            prove(browser, Path(scratch, browser.pointer), window)
            print(f"ok  by {browser.pointer}", flush=True)
