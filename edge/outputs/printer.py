"""Prints events, for a daemon that has no broker."""

import json
import os
import signal
import sys

from edge.occupancy.events import Event
from edge.outputs.contract import Moment, Notice, Output
from edge.outputs.wording import cause, change, place
from edge.runtime.worker import Worker


class Printer(Output):
    """Sentences on a terminal, and otherwise one JSON object a line."""

    def __init__(self) -> None:
        self._worker = Worker("printer", backlog=1000)

    def event(self, notice: Notice, moment: Moment | None) -> None:
        if (for_people := sys.stdout.isatty()) and notice.echo:
            return
        line = _sentence(notice.event) if for_people else json.dumps(notice.as_json())
        self._worker.submit(lambda: _print(line))

    def stop(self) -> None:
        self._worker.stop(timeout_s=0.3)


def _print(line: str) -> None:
    try:
        print(line, flush=True)
    except BrokenPipeError:
        # As after `| head`: nobody is listening, so stop, and let nothing more be written.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        os.kill(os.getpid(), signal.SIGTERM)


def _sentence(event: Event) -> str:
    return f"{event.t:8.1f} s  {place(event):12} {change(event):14} {cause(event)}"
