"""Reads the label file of a recording: lines such as `0:12-1:30 2 people in sofa`."""

import math
import re
import unicodedata
from collections.abc import Collection, Iterator
from itertools import combinations
from pathlib import Path

from edge.errors import InputError
from edge.evaluation.spans import GRACE_S, Span
from edge.runtime.text import read_text

MAX_SPANS = 1000
_MAX_CHARACTERS = 1 << 20
_TIME = r"[0-9]{1,6}(?::[0-5][0-9]){0,2}(?:\.[0-9]{1,6})?"
_LINE = re.compile(
    rf"(?P<start>{_TIME})(?: ?s)?(?: ?[-\u2010-\u2015\u2212] ?| to | )(?:(?P<end>{_TIME})(?: ?s)?|end):? "
    r"(?:(?P<nobody>nobody)|(?P<people>[0-9]{1,3})(?: ?people| ?persons?)?|people|person)"
    r"(?: in (?P<zone>.+))?",
    re.IGNORECASE,
)
_EXAMPLES = "`0:00-0:12 nobody`, `12-90.5 people` or `1:30-end 2 people in ZONE`"


def read_labels(file: Path, zones: Collection[str], duration_s: float = math.inf) -> list[Span]:
    """The spans that the file gives or implies, for `all` and for those of the `zones` that it names."""
    stated = {}
    for number, line in _lines(file):
        try:
            stated[number] = _span(line, ["all", *zones], duration_s)
        except ValueError as error:
            raise InputError(f"{file}, line {number}: {error}") from None
    named = {span.zone for span in stated.values()}
    for (first, a), (second, b) in combinations(stated.items(), 2):
        if max(a.start, b.start) < min(a.end, b.end) and (_denies(a, b) or _denies(b, a)):
            raise InputError(f"{file}: lines {first} and {second} overlap, and disagree on who is there")
    return [each for span in stated.values() for each in _implied(span, named)]


def _lines(file: Path) -> list[tuple[int, str]]:
    """Those that say something, with their numbers, and with single spaces."""
    text = read_text(file, _MAX_CHARACTERS, str(file), "the labels cannot be read")
    tidied = (" ".join(line.partition("#")[0].split()) for line in text.split("\n"))
    lines = [(number, line) for number, line in enumerate(tidied, 1) if line]
    if len(text) > _MAX_CHARACTERS or len(lines) > MAX_SPANS:
        raise InputError(f"{file}: labels may have at most {MAX_SPANS} spans and 1 MB")
    if not lines:
        raise InputError(f"{file}: has no labels; write lines such as {_EXAMPLES}")
    return lines


def _span(line: str, zones: list[str], duration_s: float) -> Span:
    if not (match := _LINE.fullmatch(line)):
        raise ValueError(f"cannot read {line[:60]!r}; write it like {_EXAMPLES}, and notes after a #")
    start, end = _seconds(match["start"]), _seconds(match["end"]) if match["end"] else math.inf
    if end <= start:
        raise ValueError(f"{line[:60]!r} must end after it starts")
    if start >= duration_s or duration_s + GRACE_S < end < math.inf:
        raise ValueError(f"{line[:60]!r} goes past the end of the recording, which lasts {duration_s:.1f} s")
    people = 0 if match["nobody"] else int(match["people"]) if match["people"] else None
    return Span(
        start, min(end, duration_s), people != 0, people or None, _zone(match["zone"] or "all", zones)
    )


def _seconds(time: str) -> float:
    return float(sum(float(part) * 60**power for power, part in enumerate(reversed(time.split(":")))))


def _zone(name: str, zones: list[str]) -> str:
    def plain(text: str) -> str:
        return " ".join(unicodedata.normalize("NFKC", text).casefold().split())

    alike = [name] if name in zones else [zone for zone in zones if plain(zone) == plain(name)]
    if len(alike) != 1:
        raise ValueError(f"the settings have no zone {name[:64]!r}, only: {', '.join(zones)}")
    return alike[0]


def _denies(whole: Span, part: Span) -> bool:
    """Whether `part` has more people than `whole` has room for."""
    most = whole.people or (math.inf if whole.occupied else 0)
    return whole.zone in ("all", part.zone) and (part.people or part.occupied) > most


def _implied(span: Span, zones: set[str]) -> Iterator[Span]:
    """Someone in a zone is in the picture, and an empty picture has nobody in any zone."""
    yield span
    if span.occupied and span.zone != "all":
        yield span._replace(zone="all", people=None)
    elif not span.occupied and span.zone == "all":
        yield from (span._replace(zone=zone) for zone in zones - {"all"})
