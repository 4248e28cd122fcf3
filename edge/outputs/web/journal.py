"""The history on disk: a snapshot, and a journal with a line for whatever has happened since.

So storing an alert costs the SD card a few hundred bytes, however long the history is.
"""

import logging
import os
from contextlib import suppress
from pathlib import Path

from edge.outputs.web.events import latest
from edge.outputs.web.history import Record
from edge.outputs.web.timeline import MAX_CHANGES
from edge.runtime.store import set_aside, write_atomically

log = logging.getLogger(__name__)
MAX_JOURNAL_BYTES = 64 << 10


class _News(Record):
    follows: float
    """The `now` of the record that it adds to. A power cut can leave an old journal by a new snapshot."""


class Journal:
    """For one thread at a time. Only the log and `failing` tell of a disk that cannot be used."""

    def __init__(self, folder: Path) -> None:
        self._snapshot, self._journal = folder / "timeline.json", folder / "timeline.jsonl"
        self._stored: Record | None = None
        self._journal_bytes = 0
        self.failing = False

    def read(self) -> Record | None:
        try:
            record = Record.model_validate_json(self._snapshot.read_bytes())
        except FileNotFoundError:
            return None
        except OSError as error:
            log.warning("%s cannot be read: %s", self._snapshot, error.strerror)
            return None
        except ValueError:
            set_aside(self._snapshot, "it is damaged, or of another format")
            return None
        # There may be no journal, and a power cut may have torn its last line.
        with suppress(OSError, ValueError):
            for news in map(_News.model_validate_json, self._journal.read_bytes().splitlines()):
                if news.follows == record.now:
                    record = _extended(record, news)
        return record

    def write(self, record: Record, *, whole: bool = False) -> None:
        # Unknown until this write succeeds, so that nothing is ever appended to a torn line.
        stored, self._stored = self._stored, None
        news = _news(stored, record) if stored and not whole else None
        try:
            if news and self._journal_bytes < MAX_JOURNAL_BYTES:
                self._append(news.model_dump_json().encode() + b"\n")
            else:
                self._replace(record.model_dump_json().encode())
        except OSError as error:
            if not self.failing:
                log.warning("Cannot store the timeline in %s: %s", self._snapshot, error.strerror)
            self.failing = True
        else:
            self._stored, self.failing = record, False

    def _append(self, line: bytes) -> None:
        if self._journal_bytes:
            with self._journal.open("r+b") as file:
                file.seek(self._journal_bytes)
                file.write(line)
                file.flush()
                os.fsync(file.fileno())
        else:
            write_atomically(self._journal, lambda file: file.write(line))
        self._journal_bytes += len(line)

    def _replace(self, snapshot: bytes) -> None:
        write_atomically(self._snapshot, lambda file: file.write(snapshot))
        self._journal.unlink(missing_ok=True)
        self._journal_bytes = 0


def _news(old: Record, new: Record) -> _News | None:
    """What was added. None if anything else has changed, as when the clock was set or a zone deleted."""
    timeline = {}
    for name, changes in new.timeline.items():
        known = set(old.timeline.get(name, ()))
        if added := [change for change in changes if change not in known]:
            timeline[name] = added
    ids = {entry.id for entry in old.events}
    events = [entry for entry in new.events if entry.id not in ids]
    news = _News(follows=old.now, now=new.now, timeline=timeline, events=events)
    return news if _extended(old, news) == new else None


def _extended(record: Record, news: _News) -> Record:
    longer = {
        name: [*record.timeline.get(name, ()), *changes][-MAX_CHANGES:]
        for name, changes in news.timeline.items()
    }
    events = latest([*news.events, *record.events])
    return record.model_copy(update={"now": news.now, "timeline": record.timeline | longer, "events": events})
