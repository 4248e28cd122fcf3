"""The timeline and the events together, and the file in which they outlast a restart."""

import logging
import time
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict

from edge.outputs.web.events import Entry, EventLog
from edge.outputs.web.timeline import Change, Timeline
from edge.runtime.store import set_aside, write_atomically

log = logging.getLogger(__name__)


class Record(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    format: Literal[1] = 1
    now: float
    timeline: dict[str, list[Change]]
    events: list[Entry]


class History:
    def __init__(self) -> None:
        self.timeline, self.events = Timeline(), EventLog()
        self.version = 0

    def record(self) -> Record:
        return Record(now=time.time(), timeline=self.timeline.read(), events=self.events.read())

    def restore(self, path: Path) -> None:
        try:
            record = Record.model_validate_json(path.read_bytes())
        except FileNotFoundError:
            return
        except OSError as error:
            log.warning("%s cannot be read: %s", path, error.strerror)
        except ValueError:
            set_aside(path, "it is damaged, or of another format")
        else:
            self.timeline.restore(record.timeline, record.now)
            self.events.restore(record.events)


def store(record: Record, path: Path) -> None:
    try:
        write_atomically(path, lambda file: file.write(record.model_dump_json().encode()))
    except OSError as error:
        log.warning("Cannot store the timeline in %s: %s", path, error.strerror)
