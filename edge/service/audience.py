"""Tells the outputs the news. One that fails stops neither the others nor detection."""

import logging
from collections.abc import Sequence

from edge.occupancy.events import Event
from edge.outputs.contract import Moment, Notice, Output
from edge.outputs.wording import is_echo

log = logging.getLogger(__name__)


class Audience:
    def __init__(self, outputs: Sequence[Output]) -> None:
        self.outputs = outputs

    def watching(self) -> bool:
        """Whether any output needs every frame. Any thread may ask."""
        for output in self.outputs:  # noqa: SIM110 (asked for each frame, and a generator costs double)
            if output.watching:
                return True
        return False

    def tell(self, method: str, *news: object) -> None:
        for output in self.outputs:
            try:
                getattr(output, method)(*news)
            except Exception:
                log.exception("%s.%s failed", type(output).__name__, method)

    def tell_events(self, events: Sequence[Event], at: float, moment: Moment | None = None) -> None:
        for event in events:
            self.tell("event", self._annotated(Notice(event, at, echo=is_echo(event, events))), moment)

    def _annotated(self, notice: Notice) -> Notice:
        for output in self.outputs:
            try:
                notice = output.annotate(notice)
            except Exception:
                log.exception("%s.annotate failed", type(output).__name__)
        return notice
