"""A real Mosquitto on loopback, and a client that records what it hears."""

import getpass
import json
import os
import shutil
import signal
import socket
import subprocess
import threading
import time
import uuid
from typing import NamedTuple

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from tests.support.waiting import PATIENCE_S, until


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Broker:
    """Use in a `with` block. It persists nothing, so a restart loses the retained messages.

    `options` are lines of mosquitto.conf. `logins` maps names to passwords, and shuts out everyone else.
    """

    def __init__(self, folder, *options, logins=None):
        self.port = free_port()
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self._config = folder / f"mosquitto-{self.port}.conf"
        self._process = None
        self._listeners = []
        lines = [
            f"user {getpass.getuser()}",
            "set_tcp_nodelay true",
            f"listener {self.port} 127.0.0.1",
            *options,
        ]
        lines.append(f"allow_anonymous {'false' if logins else 'true'}")
        if logins:
            passwords = folder / "passwords"
            passwords.touch(0o600)
            for login in logins.items():
                subprocess.run(["mosquitto_passwd", "-b", passwords, *login], check=True)
            lines.append(f"password_file {passwords}")
        self._config.write_text("\n".join(lines) + "\n")

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        program = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")
        self._process = subprocess.Popen([program, "-c", self._config], stderr=subprocess.DEVNULL)
        until(self._accepts, "Mosquitto to listen")

    def stop(self):
        if self._process:
            self._process.kill()
            self._process.wait()
        for listener in self._listeners:
            listener.close()
        self._listeners = []

    def stall(self):
        self._process.send_signal(signal.SIGSTOP)

    def resume(self):
        self._process.send_signal(signal.SIGCONT)

    def listen(self, root="", **options):
        """A client that hears every topic until the broker stops. Topics below `root` go by short names."""
        self._listeners.append(Listener(self.port, root, **options))
        return self._listeners[-1]

    def retained(self, root="", **options):
        """What a new subscriber is told, as a dictionary of topic and text."""
        listener = self.listen(root, **options)
        listener.catch_up()
        listener.close()
        return {message.topic: message.text for message in listener.messages if message.retained}

    def _accepts(self):
        assert self._process.poll() is None, f"Mosquitto did not start with {self._config}"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class Message(NamedTuple):
    topic: str
    payload: bytes
    retained: bool
    at: float

    @property
    def text(self):
        return self.payload.decode(errors="replace")


class Listener:
    def __init__(self, port, root, login=None, tls=None, topics="#"):
        self.root, self.messages = root, []
        self.client = Client(CallbackAPIVersion.VERSION2, reconnect_on_failure=False)
        if login:
            self.client.username_pw_set(*login)
        if tls:
            self.client.tls_set(**tls)
        subscribed = threading.Event()
        self.client.on_subscribe = lambda *_: subscribed.set()
        self.client.on_message = self._record
        self.client.connect("127.0.0.1", port, keepalive=600)
        self.client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.client.subscribe(topics)
        self.client.loop_start()
        assert subscribed.wait(PATIENCE_S)

    def close(self):
        self.client.disconnect()
        self.client.loop_stop()

    def publish(self, topic, payload="", retain=False):
        """Publish below the root. A dictionary is sent as JSON."""
        payload = json.dumps(payload) if isinstance(payload, dict) else payload
        return self.client.publish(self.root + topic, payload, retain=retain)

    def history(self, topic):
        return [message.text for message in list(self.messages) if message.topic == topic]

    def last(self, topic):
        return next(iter(self.history(topic)[::-1]), None)

    def last_json(self, topic):
        return json.loads(until(lambda: self.last(topic), topic))

    def events(self, **fields):
        events = map(json.loads, self.history("event"))
        return [event for event in events if fields.items() <= event.items()]

    def wait(self, topic, text):
        """Wait until this is the last word on the topic."""
        until(lambda: self.last(topic) == text, lambda: f"{text!r} on {topic}, after {self.history(topic)}")

    def ask(self, topic, payload=""):
        """Send a change or a command, and return its answer."""
        answers = "command_result" if topic.startswith("command/") else "config/result"
        before = len(self.history(answers))
        self.publish(topic, payload)
        return json.loads(until(lambda: self.history(answers)[before:], f"an answer to {topic}")[0])

    def catch_up(self):
        """Return once all that the broker sent before now has been recorded."""
        marker = uuid.uuid4().hex
        self.publish("marker", marker)
        until(lambda: marker in self.history("marker"), "the broker's echo")

    def _record(self, _client, _data, message):
        topic = message.topic.removeprefix(self.root)
        self.messages.append(Message(topic, bytes(message.payload), message.retain, time.monotonic()))
