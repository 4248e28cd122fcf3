"""Network cameras: RTSP, HTTP MJPEG, a JPEG for each request, and whatever else FFmpeg can receive."""

import errno
import logging
import time
from collections.abc import Generator, Iterator
from contextlib import ExitStack

import av
from av.container import InputContainer

from edge.capture import inquiry, tls
from edge.capture.address import camera_address, redirected
from edge.capture.decoded import DecodedSource
from edge.capture.decoding import SIZE_LIMIT, Packet, open_input
from edge.capture.history import History
from edge.capture.source import CAMERA_FPS, LoginError, SourceError
from edge.frame import Decode
from edge.runtime.redact import shown
from edge.settings.source import Source as SourceSettings

log = logging.getLogger(__name__)
_RETRY_S = 0.5
_REFUSALS: dict[type[Exception], str] = {
    av.error.HTTPUnauthorizedError: "the camera refused the user name or password",
    av.error.HTTPForbiddenError: "the camera does not allow this user to watch",
}


class Stream(DecodedSource):
    def __init__(self, settings: SourceSettings, history: History) -> None:
        self._url = camera_address(settings)
        self._tunnel: tls.Tunnel | None = None
        self._location: str | None = None
        """Where the camera redirects to, if FFmpeg could not follow."""
        super().__init__(settings.url, settings, history)

    def _capture(self) -> Generator[Decode | None, None, None]:
        """FFmpeg follows a redirect without the login or the pin, so one on the camera is followed here."""
        given = self._url
        try:
            yield from self._watch()
        except SourceError:
            if not (moved := self._location and redirected(given, self._location)):
                raise
            self._url, self._tunnel = moved, None
            yield from self._watch()

    def _watch(self) -> Generator[Decode | None, None, None]:
        with ExitStack() as cleanup:
            if self._url.partition(":")[0] in tls.PORTS:
                self._tunnel = tls.Tunnel(self._url, self._history.pins, self._settings.timeout_s)
                self._url = cleanup.enter_context(self._tunnel).url
            yield from super()._capture()
            if self._url.startswith("http:") and self._packets == 1:
                yield from self._poll()

    def _poll(self) -> Generator[Decode | None, None, None]:
        """Ask again and again. A busy camera may turn a request down, so only a run of failures counts."""
        period_s, asked_at = 1 / (self._settings.fps or CAMERA_FPS), time.monotonic()
        while not self._closed:
            # A pause of our own making is not the camera's silence.
            due = self._alive_at = max(asked_at + period_s, time.monotonic())
            self._pause(due - time.monotonic())
            asked_at, packets = time.monotonic(), self._packets
            while self._packets == packets and not self._closed:
                try:
                    yield from self._session()
                except av.FFmpegError as error:
                    if type(error) in _REFUSALS or time.monotonic() - due > self._settings.timeout_s / 2:
                        raise self._failure_of(error) from None
                if self._packets == packets:
                    self._pause(min(period_s, _RETRY_S))

    def _receive(self, container: InputContainer, stream: av.VideoStream) -> Iterator[Packet]:
        try:
            yield from super()._receive(container, stream)
        except av.FFmpegError as error:
            # This is how FFmpeg tells of the end of an answer that did not state its length.
            if error.errno != errno.EIO or not self._url.startswith("http:") or self._timed_out:
                raise

    def _connect(self) -> InputContainer:
        if self._tunnel or not self._url.startswith("rtsp:"):
            return self._open("tcp")
        if self._settings.rtsp_transport == "udp" or self._history.needs_udp:
            # Forgotten unless it works, since the camera may have been replaced.
            needed, self._history.needs_udp = self._history.needs_udp, False
            container = self._open("udp")
            self._history.needs_udp = needed
            return container
        try:
            return self._open("tcp")
        except av.FFmpegError as error:
            # These are how FFmpeg tells of a UDP transport in the answer, and of status 461.
            declined = isinstance(error, av.error.InvalidDataError) or error.errno == errno.EPROTONOSUPPORT
            if not declined or self._timed_out:
                raise
        container = self._open("udp")
        self._history.needs_udp = True
        log.info("%s does not send video over TCP, so it comes over UDP", self.name)
        return container

    def _open(self, transport: str) -> InputContainer:
        self._lossless = transport == "tcp" and self._url.startswith(("rtsp", "http", "tcp"))
        options = {
            **SIZE_LIMIT,
            **tls.verifying_options(),
            "rtsp_transport": transport,
            "allowed_media_types": "video",
            # FFmpeg would study the stream for 5 s, to learn a frame rate that is of no use here.
            "analyzeduration": "1000000",
            "fpsprobesize": "0",
        }
        return open_input(self._url, options, self._settings.timeout_s)

    def _failure_of(self, error: av.FFmpegError) -> SourceError:
        if self._tunnel and self._tunnel.problem and not self._timed_out:
            return self._error(self._tunnel.problem)
        refused = type(error) in _REFUSALS
        # An untrusted certificate is told as EIO.
        unclear = refused or (error.errno == errno.EIO and not self._packets and not self._timed_out)
        answer = inquiry.inquire(self._url, self._settings.timeout_s) if unclear else ""
        if location := inquiry.redirect(answer):
            self._location = location
            return self._error(f"it redirects to {shown(location)}; if you trust that address, give it")
        if not refused:
            return super()._failure_of(error)
        if digest := inquiry.unknown_digest(answer):
            return self._error(
                f"the camera asks for a {digest} digest of the password, which PyAV {av.__version__} cannot "
                "make; set the camera's digest algorithm to MD5"
            )
        return LoginError(f"{self.name}: {_REFUSALS[type(error)]}")
