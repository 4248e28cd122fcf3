"""Network cameras on loopback, speaking RTSP and HTTP MJPEG, that can be made to misbehave.

with RtspCamera() as camera:
    camera.url          # holds the password
    camera.picture = …  # what it films: BGR, or a function from the frame's number to BGR
    camera.stall(); camera.freeze(); camera.garble(); camera.resume(); camera.drop(); camera.start()
"""

import base64
import re
import select
import socket
import socketserver
import struct
import threading
import time
from contextlib import suppress
from fractions import Fraction
from itertools import count
from urllib.parse import quote

import av
import cv2

from tests.support.videos import chart

PATH = "/video"
RTP_CLOCK = 90000


class _Server(socketserver.ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True


class _Camera:
    def __init__(self, password="s3cret-pw", fps=25):
        self.password, self.fps = password, fps
        self.picture = chart()
        self.sent = 0
        self.port = 0
        self.clients = set()
        self._fault = None
        self._server = None

    @property
    def url(self):
        return self.url_with(quote(self.password, safe=""))

    def url_with(self, password):
        return f"{self.scheme}://admin:{password}@127.0.0.1:{self.port}{PATH}"

    def start(self):
        """Listen, on the same port as before."""
        self._fault = None
        self._server = _Server(("127.0.0.1", self.port), self._handle)
        self.port = self._server.server_address[1]
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def drop(self):
        """Stop listening, and cut every connection."""
        if self._server:
            self._server.shutdown()
            self._server.server_close()
            self._server = None
        for client in list(self.clients):
            with suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)

    def stall(self):
        """Keep connections open, and accept new ones, but send nothing."""
        self._fault = "stall"

    def freeze(self):
        """Keep sending, with a timestamp that stands still."""
        self._fault = "freeze"

    def garble(self):
        """Keep sending, but nothing that can be decoded."""
        self._fault = "garble"

    def resume(self):
        self._fault = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.drop()

    def _handle(self, client, *_):
        self.clients.add(client)
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        try:
            with suppress(OSError):
                self._serve(client)
        finally:
            self.clients.discard(client)

    def _request(self, client):
        head = b""
        while not head.endswith(b"\r\n\r\n"):
            head += self._receive(client, 1)
        while self._fault == "stall":
            self._idle(client, 0.02)
        first, *lines = head.decode().strip().split("\r\n")
        method, target, _ = first.split()
        return (
            method,
            target,
            {name.lower(): value for name, value in (line.split(": ", 1) for line in lines)},
        )

    def _refusal(self, target, headers):
        if (
            headers.get("authorization")
            != "Basic " + base64.b64encode(f"admin:{self.password}".encode()).decode()
        ):
            return '401 Unauthorized\r\nWWW-Authenticate: Basic realm="camera"'
        return None if PATH in target else "404 Not Found"

    def _pictures(self, client):
        for number in count():
            self._idle(client, 1 / self.fps)
            if self._fault != "stall":
                yield number, self.picture(self.sent) if callable(self.picture) else self.picture
                self.sent += 1

    def _idle(self, client, seconds):
        deadline = time.monotonic() + seconds
        while select.select([client], [], [], max(0, deadline - time.monotonic()))[0]:
            self._receive(client, 4096)

    @staticmethod
    def _receive(client, size):
        if data := client.recv(size):
            return data
        raise ConnectionResetError


class MjpegCamera(_Camera):
    scheme = "http"

    def _serve(self, client):
        _, target, headers = self._request(client)
        if refusal := self._refusal(target, headers):
            client.sendall(f"HTTP/1.0 {refusal}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n".encode())
            return
        client.sendall(b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace; boundary=frame\r\n\r\n")
        for _, picture in self._pictures(client):
            jpeg = (
                bytes(range(200)) if self._fault == "garble" else cv2.imencode(".jpg", picture)[1].tobytes()
            )
            head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
            client.sendall(head.encode() + jpeg + b"\r\n")


class RtspCamera(_Camera):
    """H.264 in RTP (RFC 6184), interleaved in the RTSP connection (RFC 2326)."""

    scheme = "rtsp"
    _SDP = (
        "v=0\r\no=- 0 0 IN IP4 127.0.0.1\r\ns=camera\r\nc=IN IP4 127.0.0.1\r\nt=0 0\r\n"
        "m=video 0 RTP/AVP 96\r\n"
        f"a=rtpmap:96 H264/{RTP_CLOCK}\r\na=fmtp:96 packetization-mode=1\r\na=control:track\r\n"
    )

    def _serve(self, client):
        while True:
            method, target, headers = self._request(client)
            refusal = self._refusal(target, headers)
            body = self._SDP if method == "DESCRIBE" and not refusal else ""
            client.sendall(
                f"RTSP/1.0 {refusal or '200 OK'}\r\nCSeq: {headers['cseq']}\r\nSession: 1\r\n"
                f"Transport: RTP/AVP/TCP;unicast;interleaved=0-1\r\nContent-Type: application/sdp\r\n"
                f"Content-Length: {len(body)}\r\n\r\n{body}".encode()
            )
            if method == "PLAY" and not refusal:
                self._stream(client)

    def _stream(self, client):
        sequence, stamp = count(), 0
        for number, data in self._coded(client):
            if self._fault != "freeze":
                stamp = number * RTP_CLOCK // self.fps
            payloads = list(_fragments(b"\0\0\1\x41" + b"\xff" * 50 if self._fault == "garble" else data))
            for index, payload in enumerate(payloads, 1):
                marker = 0x80 * (index == len(payloads))
                rtp = struct.pack(">BBHII", 0x80, marker | 96, next(sequence) & 0xFFFF, stamp, 1) + payload
                client.sendall(struct.pack(">cBH", b"$", 0, len(rtp)) + rtp)

    def _coded(self, client):
        encoder = None
        for number, picture in self._pictures(client):
            frame = av.VideoFrame.from_ndarray(picture, "bgr24")
            frame.pts = number
            if not encoder or (encoder.height, encoder.width) != picture.shape[:2]:
                encoder = self._encoder(frame)
            yield number, b"".join(map(bytes, encoder.encode(frame)))

    def _encoder(self, frame):
        encoder = av.CodecContext.create("libx264", "w")
        encoder.width, encoder.height, encoder.pix_fmt = frame.width, frame.height, "yuv420p"
        encoder.time_base, encoder.gop_size, encoder.thread_count = Fraction(1, self.fps), self.fps, 1
        encoder.options = {"preset": "ultrafast", "tune": "zerolatency", "crf": "18"}
        return encoder


def _fragments(data, size=1400):
    for unit in filter(None, re.split(b"\0?\0\0\1", data)):
        if len(unit) <= size:
            yield unit
            continue
        for start in range(1, len(unit), size):
            flags = 0x80 * (start == 1) | 0x40 * (start + size >= len(unit))
            yield bytes([unit[0] & 0xE0 | 28, flags | unit[0] & 0x1F]) + unit[start : start + size]
