"""The daemon's side of a driven head: it joins pilot and worker, answers, and stores what is learned."""

import logging
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from edge.capture import Source
from edge.errors import InputError
from edge.head.commands import view_of
from edge.head.contract import Aim
from edge.head.drivers import Opener, opener
from edge.head.pilot import Errand, Health, Pilot
from edge.head.response import Calibration
from edge.head.worker import HeadWorker
from edge.outputs.contract import Answer
from edge.pipeline.pipeline import Pipeline, Report
from edge.runtime.store import set_aside, write_atomically
from edge.runtime.worker import Worker
from edge.service.feed import Feed
from edge.settings.declare import Section
from edge.settings.schema import Settings
from edge.settings.source import Source as SourceSettings

log = logging.getLogger(__name__)
FILE = "head.json"
STORE_EVERY_S = 60
"""For the servos' position alone, since a patrol would wear the card."""


class Stored(Section):
    format: Literal[1] = 1
    wiring: str = ""
    """What was learned holds only for these settings."""
    calibration: Calibration = Calibration()
    position: tuple[float, float] | None = None


class Steering:
    """Every method runs on the loop's thread."""

    def __init__(self, settings: Settings, open_driver: Opener, folder: Path | None) -> None:
        self._path, self._wiring = folder and folder / FILE, _wiring(settings)
        stored = _read(self._path)
        self._stored = stored if stored.wiring == self._wiring else Stored(wiring=self._wiring)
        self._stored_at = -float(STORE_EVERY_S)
        self._pilot = Pilot(settings, self._stored.calibration)
        self._worker, self._writer = HeadWorker(open_driver, self._stored.position), Worker("head-store", 1)
        self._answers: dict[Errand, Answer] = {}
        self._view: tuple[float, float] | None = None
        self.start, self.retry = self._worker.start, self._worker.retry

    @property
    def health(self) -> tuple[Health, str]:
        fault = self._worker.link.fault
        return ("silent", fault) if fault else self._pilot.health

    def command(self, name: str, arguments: Mapping[str, Any], answer: Answer, settings: Settings) -> None:
        """`look` and `sweep` are answered when they end."""
        if name == "stop":
            self._halt("it was told to stop")
            answer.set_result("")
            return
        try:
            view = view_of(arguments, settings, self._view or (0, 0)) if name == "look" else None
            self._pilot.begin(errand := Errand(view))
            self._answers[errand] = answer
        except InputError as error:
            answer.set_exception(error)
        self._answer()

    def step(self, report: Report, settings: Settings, pipeline: Pipeline) -> None:
        self._pilot.configure(settings)
        try:
            step = self._pilot.step(report, self._worker.link)
        except Exception:
            log.exception("Steering the head failed")
            self._halt("steering the head failed; the daemon's log has the cause")
            return
        if step.aim:
            self._worker.aim(step.aim)
        pipeline.expect_head(step.commanded, attentive=step.attentive)
        self._view = report.view.yaw_deg, report.view.pitch_deg
        self._answer()
        if not step.attentive:
            self._store(report.t)

    def lose_picture(self) -> None:
        self._halt("the camera sends no picture")

    def stop(self) -> None:
        self._halt("the daemon is stopping")
        self._worker.stop(timeout_s=0.7)
        self._store(self._stored_at + STORE_EVERY_S)
        self._writer.stop(timeout_s=0.2)

    def _halt(self, why: str) -> None:
        self._pilot.abandon(why)
        self._worker.aim(Aim())
        self._answer()

    def _answer(self) -> None:
        while self._pilot.finished:
            errand, failure = self._pilot.finished.pop(0)
            if failure:
                self._answers.pop(errand).set_exception(InputError(failure))
            else:
                self._answers.pop(errand).set_result("")

    def _store(self, t: float) -> None:
        old, calibration, position = self._stored, self._pilot.rig.calibration, self._worker.link.position
        due = t >= self._stored_at + STORE_EVERY_S
        if self._path and (calibration != old.calibration or (due and position != old.position)):
            self._stored = Stored(wiring=self._wiring, calibration=calibration, position=position)
            self._stored_at = t
            self._writer.submit(partial(_write, self._path, self._stored))


def assemble(settings: Settings, folder: Path | None) -> tuple[Feed, Steering | None]:
    """The camera, and its head if that is driven. Nothing moves until the head is started."""
    if settings.head.driver != "simulated":
        feed = Feed(settings.source, folder=folder)
        return feed, Steering(settings, opener(settings.head), folder) if settings.head.driven else None
    from edge.capture import simulated
    from edge.head.drivers.simulated import Simulated

    head = simulated.DrivenHead()
    source: Callable[[SourceSettings], Source] = partial(simulated.Simulated, head=head)
    feed = Feed(settings.source, source, folder)
    return feed, Steering(settings, lambda _: Simulated(head, feed.now), folder)


def _wiring(settings: Settings) -> str:
    head, source = settings.head, settings.source
    turned = source.rotate, source.flip_horizontal, source.flip_vertical
    return " ".join(map(str, (head.driver, *head.channels, head.max_speed_deg_s, *turned)))


def _read(path: Path | None) -> Stored:
    try:
        return Stored.model_validate_json(path.read_bytes()) if path else Stored()
    except ValidationError:
        assert path
        set_aside(path, "it is damaged, so the head will be learned again")
    except OSError:
        pass
    return Stored()


def _write(path: Path, stored: Stored) -> None:
    try:
        write_atomically(path, lambda file: file.write(stored.model_dump_json().encode()))
    except OSError as error:
        log.warning("%s cannot be written (%s), so the head will be learned again", path, error.strerror)
