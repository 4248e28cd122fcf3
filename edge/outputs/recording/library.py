"""The clips on disk, within their caps. Any thread may use it, but every change waits for the disk.

A clip is NAME.mp4, its settings NAME.toml, its poster NAME.jpg and its description NAME.json.
"""

import logging
import os
import re
import shutil
import threading
import time
import uuid
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal

import av
from pydantic import BaseModel, ConfigDict

from edge.outputs.recording.mp4 import note_length, part_ends
from edge.runtime.clock import boot_id, uptime_s
from edge.runtime.store import write_atomically
from edge.settings.web import Recording

log = logging.getLogger(__name__)
RESERVE_MB = 200
"""Recording never takes the last of the disk."""
MAX_CLIPS = 2000
SUFFIXES = (".mp4", ".toml", ".jpg", ".json")
_NAME = re.compile(r"\d{8}-\d{6}-[0-9a-f]{6}")
_MB, _DAY_S = 1_000_000, 86400
_DESCRIPTION_BYTES = 4096
_STEP_S = 2


class NoRoomError(OSError):
    pass


class Clip(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    format: Literal[1] = 1
    time: float
    """When it starts, in seconds since 1970."""
    boot: str = ""
    uptime_s: float = 0
    """When it starts, within that boot. Unlike the date, this was not wrong if the clock is set later."""
    title: str = "Clip"
    covered: frozenset[str] = frozenset()
    """The privacy areas that are black in it."""
    seconds: float | None = None
    """None until it is finished."""


def new_name(start: float) -> str:
    return f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime(start))}-{uuid.uuid4().hex[:6]}"


class Library:
    def __init__(self, folder: Path, caps: Recording) -> None:
        self.folder, self._caps = folder, caps
        self.clips: Mapping[str, Clip] = {}
        """Replaced with each change, and never altered, so it can be read without waiting."""
        self.version = 0
        self.problem = ""
        """Why the latest clip could not be written."""
        self._sizes: dict[str, int] = {}
        self._lock = threading.RLock()

    @property
    def most_bytes(self) -> float:
        return self._caps.max_mb * _MB

    @property
    def used_bytes(self) -> int:
        return sum(self._sizes.copy().values())

    def path(self, name: str, suffix: str) -> Path:
        return self.folder / f"{name}{suffix}"

    def load(self) -> None:
        """Find the clips of earlier runs, and mend those that a power cut left unfinished."""
        names = {path.name.partition(".")[0] for path in self.folder.glob("*")}
        with self._lock:
            for name in sorted(filter(_NAME.fullmatch, names)):
                try:
                    self._recover(name)
                except OSError as error:
                    log.warning("The clip %s cannot be read: %s", name, error.strerror)
        self.prune()

    def begin(self, name: str, clip: Clip, settings: str, poster: bytes, video: bytes) -> None:
        """This and the two below raise OSError, and leave what was written before playable."""
        files = {".json": clip.model_dump_json().encode(), ".toml": settings.encode(), ".jpg": poster}
        with self._lock:
            self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.folder.mkdir(mode=0o700, exist_ok=True)
            self._make_room(len(settings.encode()) + len(poster) + len(video) + _DESCRIPTION_BYTES, name)
            try:
                for suffix, data in (files | {".mp4": video}).items():
                    self._write(name, suffix, data)
            except OSError:
                self.delete(name)
                raise
            self._list(name, clip)

    def append(self, name: str, fragment: bytes) -> None:
        with self._lock:
            if name not in self.clips:
                return
            self._make_room(len(fragment), name)
            self._sizes[name] += len(fragment)
            with self.path(name, ".mp4").open("ab") as file:
                file.write(fragment)
                file.flush()
                os.fsync(file.fileno())

    def finish(self, name: str) -> None:
        """Cut off any half-written fragment, and note the length."""
        with self._lock:
            if name not in self.clips:
                return
            if seconds := _mend(self.path(name, ".mp4")):
                self._amend(name, seconds=seconds)
            else:
                self.delete(name)

    def delete(self, name: str) -> None:
        with self._lock:
            for path in self._files(name):
                path.unlink(missing_ok=True)
            self._sizes.pop(name, None)
            self.clips = {other: clip for other, clip in self.clips.items() if other != name}
            self.version += 1

    def prune(self) -> None:
        with self._lock:
            now = time.time()
            self._correct_dates(booted=now - uptime_s())
            oldest = now - self._caps.max_days * _DAY_S
            for name, clip in self.clips.items():
                if clip.time < oldest:
                    self.delete(name)
            while self.used_bytes > self.most_bytes or len(self.clips) > MAX_CLIPS:
                self.delete(next(iter(self.clips)))

    def _correct_dates(self, booted: float) -> None:
        """Setting the clock must not age a clip. The new date is stored, for the boots to come."""
        boot = boot_id()
        for name, clip in self.clips.items():
            if boot and clip.boot == boot and abs(booted + clip.uptime_s - clip.time) > _STEP_S:
                with suppress(OSError):
                    self._amend(name, time=booted + clip.uptime_s)

    def _amend(self, name: str, **fields: float) -> None:
        clip = self.clips[name].model_copy(update=fields)
        self._list(name, clip)
        self._write(name, ".json", clip.model_dump_json().encode())

    def _make_room(self, needed: int, keep: str) -> None:
        """Delete the oldest clips, but only if that helps."""
        over_cap = self.used_bytes + needed - self.most_bytes
        over_disk = RESERVE_MB * _MB + needed - shutil.disk_usage(self.folder).free
        excess = max(over_cap, over_disk)
        if excess > self.used_bytes - self._sizes.get(keep, 0):
            full = f"the disk has less than {RESERVE_MB} MB free"
            raise NoRoomError(full if over_disk > over_cap else "one clip would exceed recording.max_mb")
        for name in self.clips:
            if name != keep and excess > 0:
                excess -= self._sizes[name]
                self.delete(name)

    def _recover(self, name: str) -> None:
        video = self.path(name, ".mp4")
        if not video.exists():
            self.delete(name)
            return
        clip = Clip(time=video.stat().st_mtime)
        with suppress(ValueError, FileNotFoundError):
            clip = Clip.model_validate_json(self.path(name, ".json").read_bytes())
        self._list(name, clip)
        if clip.seconds is None:
            self.finish(name)

    def _list(self, name: str, clip: Clip) -> None:
        paths = (self.path(name, suffix) for suffix in SUFFIXES[:-1])
        self._sizes[name] = _DESCRIPTION_BYTES + sum(path.stat().st_size for path in paths if path.exists())
        self.clips = {**self.clips, name: clip}
        self.version += 1

    def _files(self, name: str) -> list[Path]:
        return [self.path(name, suffix + draft) for suffix in SUFFIXES for draft in ("", ".part")]

    def _write(self, name: str, suffix: str, data: bytes) -> None:
        write_atomically(self.path(name, suffix), lambda file: file.write(data))


def _mend(video: Path) -> float:
    """Returns the seconds that can be played."""
    with video.open("r+b") as file:
        ends = list(part_ends(file))
        if len(ends) < 2:
            return 0
        file.truncate(ends[-1])
        try:
            with av.open(f"file:{video}") as container:
                seconds = (container.duration or 0) / av.time_base
        except av.FFmpegError as error:
            raise OSError(0, error.strerror) from None
        note_length(file, seconds)
    return seconds
