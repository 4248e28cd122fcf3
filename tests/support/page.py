"""A daemon with its page on, and clients for that page."""

import asyncio
import json
import socket
from contextlib import contextmanager
from http.client import HTTPConnection
from typing import NamedTuple

import aiohttp
import cv2
import numpy as np

from edge.outputs.printer import Printer
from edge.service.serve import create_outputs
from edge.settings.load import load_settings
from tests.support.broker import free_port
from tests.support.daemon import DEVICE, run_daemon
from tests.support.stage import Stage, watching
from tests.support.waiting import PATIENCE_S


class Directed(Stage):
    """A stage that can play any scene."""

    def play(self, scene):
        self._scene = scene
        self.enter()


class Reply(NamedTuple):
    status: int
    headers: object
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


def decode(data):
    return cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)


class Site:
    def __init__(self, port, witness):
        self.port, self.witness = port, witness
        self.url = f"http://127.0.0.1:{port}/"

    def ask(self, method, path, body=None, headers=None):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_S)
        try:
            connection.request(
                method, path, json.dumps(body) if isinstance(body, dict) else body, headers or {}
            )
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())
        finally:
            connection.close()

    def get(self, path, headers=None):
        return self.ask("GET", path, headers=headers)

    def configure(self, patch):
        reply = self.ask("PATCH", "/api/settings", patch)
        assert reply.status == 200, reply.body

    def metric(self, name):
        lines = self.get("/metrics").body.decode().splitlines()
        return next(float(line.rpartition(" ")[2]) for line in lines if line.startswith(f"edgewatch_{name} "))

    def call(self, request=b""):
        """A bare connection that has sent these bytes, and takes in little until it is read."""
        caller = socket.socket()
        caller.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        caller.settimeout(PATIENCE_S)
        caller.connect(("127.0.0.1", self.port))
        caller.sendall(request)
        return caller

    def stream(self):
        return self.call(b"GET /stream.mjpg HTTP/1.0\r\nHost: localhost\r\n\r\n")

    def live(self, *wanted):
        """One message from the page's socket, and its pictures by name."""

        async def listen():
            async with (
                aiohttp.ClientSession() as session,
                session.ws_connect(f"{self.url}api/live") as channel,
            ):
                await channel.send_str(" ".join(wanted))
                news = await channel.receive_json()
                return news, {name: decode(await channel.receive_bytes()) for name in news["pictures"]}

        return asyncio.run(listen())


@contextmanager
def serving_apart(folder, *overrides):
    """The real command on the simulated room. Gives its site and its process."""
    port = free_port()
    with run_daemon(folder, "simulated", None, "web.enabled=true", f"web.port={port}", *overrides) as daemon:
        daemon.wait_for_log("Watching")
        yield Site(port, None), daemon


def next_part(stream):
    """The next picture from a file that holds an MJPEG stream."""
    while not (line := stream.readline()).startswith(b"Content-Length"):
        assert line, "the stream ended"
    stream.readline()
    return decode(stream.read(int(line.split()[1])))


@contextmanager
def serving(stage, folder, *overrides, broker=None, port=None):
    port = port or free_port()
    given = [
        f"device.id={DEVICE}",
        f"state.directory={folder}",
        "web.enabled=true",
        f"web.port={port}",
        *overrides,
    ]
    outputs = [
        output for output in create_outputs(load_settings(None, given)) if not isinstance(output, Printer)
    ]
    with watching(stage, folder, *given, broker=broker, outputs=outputs) as witness:
        witness.wait_frames(1)
        yield Site(port, witness)
