"""Network cameras on loopback, speaking RTSP, HTTP MJPEG or single JPEGs, that can be made to misbehave.

with RtspCamera() as camera:
    camera.url          # holds the password
    camera.picture = …  # what it films: BGR, or a function from the frame's number to BGR
    camera.stall(); camera.freeze(); camera.garble(); camera.resume(); camera.drop(); camera.start()
"""

import base64
import hashlib
import re
import select
import socket
import socketserver
import ssl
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
        self.certificate = None
        """With a certificate's and a key's file, it speaks TLS."""
        self.digests = ()
        """The digest algorithms that it offers. With none, it takes the password as it is."""
        self.location = None
        """Where it redirects every request."""
        self.burst = 1
        """The network holds back so many pictures, and delivers them at once."""
        self.requests = []
        """The headers of each."""
        self.sent = 0
        self.port = 0
        self.clients = set()
        self._fault = None
        self._server = None

    @property
    def url(self):
        return self.url_with(quote(self.password, safe=""))

    def url_with(self, password):
        return f"{self.scheme}{'s' * bool(self.certificate)}://admin:{password}@127.0.0.1:{self.port}{PATH}"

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
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with suppress(OSError), self._secured(client) as client:
            self.clients.add(client)
            try:
                self._serve(client)
            finally:
                self.clients.discard(client)

    def _secured(self, client):
        if not self.certificate:
            return client
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(*self.certificate)
        return context.wrap_socket(client, server_side=True)

    def _request(self, client):
        head = b""
        while not head.endswith(b"\r\n\r\n"):
            head += self._receive(client, 1)
        while self._fault == "stall":
            self._idle(client, 0.02)
        first, *lines = head.decode().strip().split("\r\n")
        method, target, _ = first.split()
        headers = {name.lower(): value for name, value in (line.split(": ", 1) for line in lines)}
        self.requests.append(headers)
        return method, target, headers

    def _refusal(self, method, target, headers):
        if self.location:
            return f"302 Found\r\nLocation: {self.location}"
        if not self._admits(method, headers.get("authorization", "")):
            offers = [f'Digest realm="camera", nonce="n", algorithm={name}' for name in self.digests]
            return "\r\nWWW-Authenticate: ".join(["401 Unauthorized", *(offers or ['Basic realm="camera"'])])
        return None if PATH in target else "404 Not Found"

    def _admits(self, method, proof):
        if not self.digests:
            return proof == "Basic " + base64.b64encode(f"admin:{self.password}".encode()).decode()
        fields = dict(re.findall(r'(\w+)="?([^",]*)', proof))
        algorithm = fields.get("algorithm", "MD5")

        def digest(*parts):
            return hashlib.new(algorithm.replace("-", ""), ":".join(parts).encode()).hexdigest()

        right = digest(digest("admin", "camera", self.password), "n", digest(method, fields.get("uri", "")))
        return algorithm in self.digests and fields.get("response") == right

    def _film(self):
        return self.picture(self.sent) if callable(self.picture) else self.picture

    def _pictures(self, client):
        began = time.monotonic()
        for number in count():
            if self.burst == 1:
                self._idle(client, 1 / self.fps)
            elif number % self.burst == 0:
                self._idle(client, began + (number + self.burst) / self.fps - time.monotonic())
            if self._fault != "stall":
                yield number, self._film()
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
        method, target, headers = self._request(client)
        if refusal := self._refusal(method, target, headers):
            client.sendall(f"HTTP/1.0 {refusal}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n".encode())
        else:
            self._answer(client)

    def _answer(self, client):
        client.sendall(b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace; boundary=frame\r\n\r\n")
        for _, picture in self._pictures(client):
            jpeg = (
                bytes(range(200)) if self._fault == "garble" else cv2.imencode(".jpg", picture)[1].tobytes()
            )
            head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
            client.sendall(head.encode() + jpeg + b"\r\n")


class SnapshotCamera(MjpegCamera):
    """One JPEG for each request."""

    busy = 0
    """It turns down so many of the next requests."""

    def _answer(self, client):
        if self.busy:
            self.busy -= 1
            client.sendall(b"HTTP/1.1 503 Busy\r\nContent-Length: 0\r\n\r\n")
            return
        jpeg = cv2.imencode(".jpg", self._film())[1].tobytes()
        head = f"HTTP/1.1 200 OK\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
        client.sendall(head.encode() + jpeg)
        self.sent += 1


class RtspCamera(_Camera):
    """H.264 in RTP (RFC 6184), interleaved in the RTSP connection (RFC 2326) or over UDP."""

    scheme = "rtsp"
    tcp = "200 OK"
    """Its answer when asked for TCP: this, another status, or "udp" to name that transport regardless."""
    first_key_frame = 0
    """How many pictures it sends before one."""
    pixel_aspect = Fraction(1)
    _SDP = (
        "v=0\r\no=- 0 0 IN IP4 127.0.0.1\r\ns=camera\r\nc=IN IP4 127.0.0.1\r\nt=0 0\r\n"
        "m=video 0 RTP/AVP 96\r\n"
        f"a=rtpmap:96 H264/{RTP_CLOCK}\r\na=fmtp:96 packetization-mode=1\r\na=control:track\r\n"
    )

    def _serve(self, client):
        port = None
        while True:
            method, target, headers = self._request(client)
            refusal = self._refusal(method, target, headers)
            body = self._SDP if method == "DESCRIBE" and not refusal else ""
            transport = "RTP/AVP/TCP;unicast;interleaved=0-1"
            if asked := re.search(r"client_port=(\d+)", headers.get("transport", "")):
                port = int(asked[1])
                transport = f"RTP/AVP;unicast;client_port={port}-{port + 1}"
            elif method == "SETUP" and self.tcp == "udp":
                transport = "RTP/AVP;unicast;interleaved=0-1"
            elif method == "SETUP":
                refusal = refusal or self.tcp
            client.sendall(
                f"RTSP/1.0 {refusal or '200 OK'}\r\nCSeq: {headers['cseq']}\r\nSession: 1\r\n"
                f"Transport: {transport}\r\nContent-Type: application/sdp\r\n"
                f"Content-Length: {len(body)}\r\n\r\n{body}".encode()
            )
            if method == "PLAY" and not refusal:
                self._play(client, port)

    def _play(self, client, port):
        with socket.socket(type=socket.SOCK_DGRAM) as udp:
            for rtp in self._packets(client):
                if port:
                    udp.sendto(rtp, ("127.0.0.1", port))
                else:
                    client.sendall(struct.pack(">cBH", b"$", 0, len(rtp)) + rtp)

    def _packets(self, client):
        sequence, stamp = count(), 0
        for number, data in self._coded(client):
            if self._fault != "freeze":
                stamp = number * RTP_CLOCK // self.fps
            payloads = list(_fragments(b"\0\0\1\x41" + b"\xff" * 50 if self._fault == "garble" else data))
            for index, payload in enumerate(payloads, 1):
                marker = 0x80 * (index == len(payloads))
                yield struct.pack(">BBHII", 0x80, marker | 96, next(sequence) & 0xFFFF, stamp, 1) + payload

    def _coded(self, client):
        encoder = None
        for number, picture in self._pictures(client):
            frame = av.VideoFrame.from_ndarray(picture, "bgr24")
            frame.pts = number
            if not encoder or (encoder.height, encoder.width) != picture.shape[:2]:
                encoder = self._encoder(frame)
            for packet in encoder.encode(frame):
                if number >= self.first_key_frame or not packet.is_keyframe:
                    yield number, bytes(packet)

    def _encoder(self, frame):
        encoder = av.CodecContext.create("libx264", "w")
        encoder.width, encoder.height, encoder.pix_fmt = frame.width, frame.height, "yuv420p"
        encoder.time_base, encoder.gop_size, encoder.thread_count = Fraction(1, self.fps), self.fps, 1
        encoder.sample_aspect_ratio = self.pixel_aspect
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
