"""Writes one clip as its video comes. Runs on the disk's thread, so a slow card delays nothing else."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import av

from edge.capture.tap import Coded
from edge.outputs.recording.library import Clip, Library
from edge.outputs.recording.mp4 import Muxer
from edge.outputs.recording.preroll import Held
from edge.outputs.recording.transcoder import Transcoder

log = logging.getLogger(__name__)


class ClipWriter:
    def __init__(
        self,
        library: Library,
        name: str,
        clip: Clip,
        settings: str,
        poster: bytes,
        transcoder: Transcoder | None,
    ) -> None:
        """Without a `transcoder`, the video is copied."""
        self.name = name
        self.problem = ""
        self._library, self._transcoder = library, transcoder
        self._unwritten: tuple[Clip, str, bytes] | None = clip, settings, poster
        self._muxer: Muxer | None = None

    def write(self, video: Sequence[Held]) -> None:
        if self.problem:
            return
        with self._noting_problems():
            for held in video:
                self._mux(self._transcoder.add(held) if self._transcoder else [held.coded])
                self._store()

    def finish(self) -> None:
        if not self.problem:
            with self._noting_problems():
                self._mux(self._transcoder.close() if self._transcoder else [])
                if self._muxer:
                    self._muxer.close()
                self._store()
                if self._unwritten:
                    raise OSError(0, "there was no picture that could be shown")
        self._transcoder = self._muxer = None
        # If this fails, the next start finishes the clip.
        with suppress(OSError):
            self._library.finish(self.name)

    def fail(self, problem: str) -> None:
        """What has been written stays."""
        if not self.problem:
            self.problem = self._library.problem = problem
            log.warning("Cannot record in %s: %s", self._library.folder, problem)

    @contextmanager
    def _noting_problems(self) -> Iterator[None]:
        try:
            yield
        except (OSError, av.FFmpegError) as error:
            self.fail(error.strerror or str(error))

    def _mux(self, packets: list[Coded]) -> None:
        for coded in packets:
            self._muxer = self._muxer or Muxer(coded)
            self._muxer.add(coded)

    def _store(self) -> None:
        if not (self._muxer and (fragments := self._muxer.take())):
            return
        if self._unwritten:
            self._library.begin(self.name, *self._unwritten, self._muxer.header + fragments)
        else:
            self._library.append(self.name, fragments)
        self._unwritten, self._library.problem = None, ""
