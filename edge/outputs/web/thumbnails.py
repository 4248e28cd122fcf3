"""The small pictures of the latest events, in memory and on disk."""

from base64 import b64decode, b64encode
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from edge.frame import Bytes
from edge.outputs.contract import Moment
from edge.outputs.pictures import encode_jpeg, make_picture
from edge.outputs.recording.privacy import Covered, covered, may_show, showing
from edge.runtime.store import write_atomically
from edge.settings.schema import Settings

SIDE = 224


@dataclass(frozen=True)
class Thumbnail:
    id: str
    group: str
    picture: Bytes | bytes
    """Encoded when it is first needed."""
    covered: Covered

    @property
    def jpeg(self) -> bytes:
        return self.picture if isinstance(self.picture, bytes) else encode_jpeg(self.picture)


class Thumbnails:
    def __init__(self, kept: Mapping[str, int]) -> None:
        """`kept` says how many of each group."""
        self._kept = kept
        self._by_id: dict[str, Thumbnail] = {}

    @property
    def all(self) -> list[Thumbnail]:
        """Oldest first."""
        return list(self._by_id.values())

    def take(self, entry_id: str, group: str, moment: Moment) -> None:
        rows, columns = moment.frame.shape
        picture = make_picture(*moment, max_width=max(1, SIDE * columns // max(rows, columns)), layers=())
        if picture is not None:
            self.add(Thumbnail(entry_id, group, picture, covered(moment.settings)))

    def add(self, thumbnail: Thumbnail) -> None:
        self._by_id[thumbnail.id] = thumbnail
        group = [one.id for one in self.all if one.group == thumbnail.group]
        self.forget(group[: -self._kept[thumbnail.group]])

    def forget(self, ids: Iterable[str]) -> bool:
        """Returns whether there was any such."""
        known = self._by_id.keys() & ids
        for entry_id in known:
            del self._by_id[entry_id]
        return bool(known)

    def shown(self, settings: Settings) -> set[str]:
        shows = showing(settings)
        return {one.id for one in self.all if shows(one.covered)}

    def jpeg(self, entry_id: str, settings: Settings) -> bytes | None:
        one = self._by_id.get(entry_id)
        if not (one and may_show(one.covered, settings)):
            return None
        jpeg = one.jpeg
        self._by_id[entry_id] = replace(one, picture=jpeg)
        return jpeg


class _Stored(BaseModel):
    format: Literal[1] = 1
    covered: frozenset[str]
    jpeg: str
    """In base 64."""


class Album:
    """A file for each thumbnail, which also says what was black in it. For one thread at a time."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder / "thumbnails"

    def read(self, groups: Mapping[str, str]) -> list[Thumbnail]:
        """Takes the group of each entry that is wanted, and keeps their order."""
        paths, found = {path.name: path for path in self._folder.glob("*.json")}, []
        for entry_id, group in groups.items():
            with suppress(KeyError, OSError, ValueError):
                stored = _Stored.model_validate_json(paths[f"{entry_id}.json"].read_bytes())
                found.append(Thumbnail(entry_id, group, b64decode(stored.jpeg), stored.covered))
        return found

    def write(self, thumbnails: Sequence[Thumbnail], groups: Sequence[str]) -> None:
        """Delete every other, and add those of these groups. The journal tells of a disk that fails."""
        wanted = {self._folder / f"{one.id}.json": one for one in thumbnails}
        with suppress(OSError):
            present = set(self._folder.glob("*"))
            for path in present - wanted.keys():
                path.unlink()
            for group in groups:
                for path, one in wanted.items():
                    if one.group == group and path not in present:
                        _write(path, one)


def _write(path: Path, thumbnail: Thumbnail) -> None:
    text = (
        _Stored(covered=thumbnail.covered, jpeg=b64encode(thumbnail.jpeg).decode()).model_dump_json().encode()
    )
    write_atomically(path, lambda file: file.write(text))
