"""Writes one clip as its fragments come. Runs on the disk's thread, so a slow card delays nothing else."""

import logging
from collections.abc import Sequence
from contextlib import suppress

from edge.outputs.recording.library import Clip, Library
from edge.outputs.recording.mp4 import starting_at
from edge.outputs.recording.preroll import Fragment
from edge.outputs.recording.replay import replay_settings
from edge.settings.schema import Settings

log = logging.getLogger(__name__)


class ClipWriter:
    def __init__(self, library: Library, name: str, clip: Clip, settings: Settings, poster: bytes) -> None:
        self.name = name
        self.problem = ""
        self._library, self._clip, self._settings, self._poster = library, clip, settings, poster
        self._start: float | None = None

    def write(self, header: bytes, fragments: Sequence[Fragment]) -> None:
        if self.problem:
            return
        try:
            for fragment in fragments:
                self._add(header, fragment)
        except OSError as error:
            self.problem = error.strerror or str(error)
            log.warning("Cannot record in %s: %s", self._library.folder, self.problem)
        self._library.problem = self.problem

    def finish(self) -> None:
        # If this fails, the next start finishes the clip.
        with suppress(OSError):
            self._library.finish(self.name)

    def _add(self, header: bytes, fragment: Fragment) -> None:
        if self._start is None:
            self._start = fragment.start
            settings = replay_settings(self.name, self._settings, fragment.view)
            video = header + starting_at(fragment.data, 0)
            self._library.begin(self.name, self._clip, settings, self._poster, video)
        else:
            self._library.append(self.name, starting_at(fragment.data, fragment.start - self._start))
