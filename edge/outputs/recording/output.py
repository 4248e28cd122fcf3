"""The daemon's recording output. One thread fills the buffer, another makes clips, and the loop goes on."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from functools import partial

from edge.capture.tap import Tap
from edge.outputs.contract import Control, Moment, Notice, Output, State
from edge.outputs.recording.library import Library
from edge.outputs.recording.segmenter import ClipSegmenter
from edge.runtime.worker import Worker
from edge.settings.schema import Settings

PRUNE_EVERY_S = 60
_FINISHING_S = 120


class Recorder(Output):
    def __init__(self, settings: Settings) -> None:
        self.library = Library(settings.state.folder(settings.device) / "clips", settings.recording)
        self._encoder, self._disk = Worker("encoder", backlog=8), Worker("clips", backlog=10_000)
        self.tap: Tap = Tap()
        self._segmenter = ClipSegmenter(self.library, self._disk.submit)
        # An encoder that falls behind drops frames. These wait apart, so that they are not dropped too.
        self._orders: deque[Callable[[], None]] = deque(maxlen=256)
        self._ticks = 0
        self._settings = settings

    @property
    def watching(self) -> bool:
        return self._segmenter.watching

    def resume(self, unsent: Worker) -> None:
        """The last recorder may still be encoding a clip, which must not be taken for one cut short."""
        self._disk.submit(partial(unsent.stop, timeout_s=_FINISHING_S))

    def start(self, control: Control) -> None:
        self._disk.submit(self.library.load)

    def save_last_minute(self) -> Future[str]:
        """For any thread. Gives the clip's name, or raises InputError."""
        outcome: Future[str] = Future()
        outcome.set_running_or_notify_cancel()
        self._order(partial(self._segmenter.save, outcome))
        return outcome

    def settings(self, settings: Settings) -> None:
        self._settings = settings
        self._order(partial(self._segmenter.use, settings))

    def state(self, state: State) -> None:
        if state.camera == "lost":
            self._encoder.submit(self._segmenter.pause)

    def annotate(self, notice: Notice) -> Notice:
        """An alert starts a clip, and every event names the one that is under way."""
        if self._settings.pictures.paused:
            return notice
        name = self._segmenter.alert(notice.event) if notice.is_alert else self._segmenter.name
        web = self._settings.web
        return replace(
            notice,
            clip=name,
            clip_url=f"{web.link()}?clip={name}" if name and web.enabled and web.link() else None,
        )

    def frame(self, moment: Moment) -> None:
        self._encoder.submit(partial(self._add, moment))

    def tick(self) -> None:
        self._ticks += 1
        if self._ticks % PRUNE_EVERY_S == 0 and self.library.clips:
            self._disk.submit(self.library.prune)

    def stop(self) -> None:
        self._encoder.submit(self._segmenter.pause)
        self._encoder.stop(timeout_s=0.4)
        self._disk.submit(self.library.prune)
        self._disk.stop(timeout_s=0.6)

    def unsent(self) -> Worker:
        return self._disk

    def _order(self, order: Callable[[], None]) -> None:
        self._orders.append(order)
        self._encoder.submit(self._obey)

    def _obey(self) -> None:
        while self._orders:
            self._orders.popleft()()

    def _add(self, moment: Moment) -> None:
        self._obey()
        self._segmenter.add(moment, self.tap.take(moment.frame.t))
