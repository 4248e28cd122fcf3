"""Keeps the daemon's log free of passwords and of floods."""

import logging
import time
from dataclasses import dataclass, field

from edge.runtime.redact import redact
from edge.runtime.token_bucket import TokenBucket

BURST = 10
QUIET_S = 300
"""After a burst, one line of code may log once in this time."""


@dataclass
class _Origin:
    bucket: TokenBucket = field(default_factory=lambda: TokenBucket(BURST, 1 / QUIET_S))
    withheld: int = 0


class Calm(logging.Filter):
    """For a handler. It counts by line of code, so its memory is bounded whatever the messages say."""

    def __init__(self) -> None:
        super().__init__()
        self._origins: dict[tuple[str, int], _Origin] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        origin = self._origins.setdefault((record.pathname, record.lineno), _Origin())
        if not origin.bucket.take(time.monotonic()):
            origin.withheld += 1
            return False
        text = redact(logging.Formatter().format(record))
        if origin.withheld:
            text += f" ({origin.withheld} more like this were not logged)"
        origin.withheld = 0
        record.msg, record.args, record.exc_info, record.exc_text = text, None, None, None
        return True


def calm_logging() -> None:
    """Put the filter on every handler of the root logger."""
    for handler in logging.getLogger().handlers:
        if not any(isinstance(present, Calm) for present in handler.filters):
            handler.addFilter(Calm())
