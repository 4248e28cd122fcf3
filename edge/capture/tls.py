"""TLS to a camera, which is trusted by the system or else has the certificate that it had before.

FFmpeg cannot pin a certificate, and whether it verifies one depends on its release. To look at the
certificate first and then let FFmpeg connect would leave an impostor the second connection. So FFmpeg speaks
plainly to a port on loopback, and each of its connections is carried on from there once it has been checked.
"""

import hashlib
import select
import socket
import ssl
import threading
from contextlib import suppress
from urllib.parse import urlsplit

from edge.capture.pins import Pins

PORTS = {"https": 443, "rtsps": 322, "rtmps": 443}
_CHUNK = 1 << 16
"""More than a TLS record, so that nothing is left decrypted where `select` cannot see it."""
_LEGACY_SERVER_CONNECT = 0x4  # Python names it from 3.12 on.


class Tunnel:
    """Within a `with` block, `url` leads to the camera."""

    def __init__(self, url: str, pins: Pins, timeout_s: float) -> None:
        self.problem = ""
        """Why the last connection was not made, if it was not."""
        parts = urlsplit(url)
        self._host, self._port = parts.hostname or "", parts.port or PORTS[parts.scheme]
        self._pins, self._timeout_s = pins, timeout_s
        self._lenient = _lenient_context()
        self._listener = socket.create_server(("127.0.0.1", 0))
        login, at, place = parts.netloc.rpartition("@")
        entrance = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self._near_host, self._far_host = (f"\r\nHost: {name}\r\n".encode() for name in (entrance, place))
        self.url = url.replace(f"s://{parts.netloc}", f"://{login}{at}{entrance}", 1)

    def __enter__(self) -> "Tunnel":
        threading.Thread(target=self._accept, name="tls", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)

    def _accept(self) -> None:
        with self._listener, suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=(near,), name="tls", daemon=True).start()

    def _serve(self, near: socket.socket) -> None:
        with near:
            try:
                far, self.problem = self._connect(), ""
            except (OSError, UnicodeError) as error:
                self.problem = _cause(error)
                return
            with far, suppress(OSError):
                self._relay(near, far)

    def _relay(self, near: socket.socket, far: ssl.SSLSocket) -> None:
        near.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while True:
            readable = select.select([near, far], [], [])[0]
            if near in readable:
                if not (request := near.recv(_CHUNK)):
                    return
                far.settimeout(self._timeout_s)
                far.sendall(request.replace(self._near_host, self._far_host))
            if far in readable:
                # What has arrived may be half a record, or TLS's own business.
                far.setblocking(False)
                with suppress(ssl.SSLWantReadError):
                    if not (answer := far.recv(_CHUNK)):
                        return
                    near.sendall(answer)

    def _connect(self) -> ssl.SSLSocket:
        place = f"{self._host}:{self._port}"
        pinned = self._pins.get(place)
        with suppress(ssl.SSLError):
            if pinned is None:
                return self._trusted(place)
        far = self._handshake(self._lenient)
        if pinned is None:
            self._pins.set(place, _fingerprint(far))
        elif pinned != (found := _fingerprint(far)):
            far.close()
            try:
                return self._trusted(place)
            except ssl.SSLError:
                raise ConnectionError(
                    f"its certificate has changed, to SHA-256 {found}, so it was not sent the password. If "
                    f"the camera was reset or replaced, {self._pins.how_to_forget(place)} to accept it"
                ) from None
        return far

    def _trusted(self, place: str) -> ssl.SSLSocket:
        """This is pinned too, or else an impostor's certificate would later count as the first."""
        context = ssl.create_default_context()
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # It would refuse the usual home-made CA.
        far = self._handshake(context)
        self._pins.set(place, _fingerprint(far))
        return far

    def _handshake(self, context: ssl.SSLContext) -> ssl.SSLSocket:
        with socket.create_connection((self._host, self._port), self._timeout_s) as plain:
            return context.wrap_socket(plain, server_hostname=self._host)


def verifying_options() -> dict[str, str]:
    """For TLS that FFmpeg makes by itself, after a redirect. Its wheels do not know the system's trust."""
    trusted = ssl.get_default_verify_paths().cafile
    return {"tls_verify": "1"} | ({"ca_file": trusted} if trusted else {})


def _lenient_context() -> ssl.SSLContext:
    """Cameras outlive their ciphers, and their certificates have the wrong names and dates."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    context.minimum_version = ssl.TLSVersion.MINIMUM_SUPPORTED
    context.options |= _LEGACY_SERVER_CONNECT
    context.set_ciphers("HIGH:!aNULL:@SECLEVEL=0")
    return context


def _fingerprint(far: ssl.SSLSocket) -> str:
    return hashlib.sha256(far.getpeercert(binary_form=True) or b"").hexdigest()


def _cause(error: Exception) -> str:
    if isinstance(error, ssl.SSLError):
        return f"TLS failed ({error.reason}); check that this port is the camera's one for TLS"
    if isinstance(error, OSError) and error.filename:
        return f"its pinned certificate, {error.filename}, cannot be read: {error.strerror}"
    return getattr(error, "strerror", None) or str(error)
