"""Hands for Debian's Firefox, which Playwright cannot drive. They speak WebDriver BiDi to it."""

import asyncio
import json
import subprocess
import time
from contextlib import contextmanager

import aiohttp

from tests.support.broker import free_port
from tests.support.waiting import until


class Firefox:
    def __init__(self, run, channel):
        self._run, self._channel = run, channel
        self.faults, self.pointer = [], "mouse"
        self._send("session.new", capabilities={})
        self._send("session.subscribe", events=["log.entryAdded"])
        self._context = self._send("browsingContext.create", type="tab")["context"]

    def _send(self, method, **params):
        self._run(self._channel.send_json({"id": 1, "method": method, "params": params}))
        while (answer := self._run(self._channel.receive_json()))["type"] == "event":
            if answer["params"]["type"] == "javascript" and answer["params"]["level"] == "error":
                self.faults.append(answer["params"]["text"])
        if answer["type"] != "success":
            raise RuntimeError(answer)
        return answer["result"]

    def open(self, url, width, height):
        viewport = {"width": width, "height": height}
        self._send("browsingContext.setViewport", context=self._context, viewport=viewport)
        self._send("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def value(self, expression):
        """None if it throws, or while the page is being replaced."""
        script = {"expression": f"JSON.stringify({expression})", "awaitPromise": False}
        try:
            answer = self._send("script.evaluate", target={"context": self._context}, **script)
        except RuntimeError:
            return None
        return json.loads(answer.get("result", {}).get("value", "null"))

    def sees(self, selector, text=""):
        until(lambda: self.box(selector, text), f"{selector} with {text!r}")

    def box(self, selector, text=""):
        """Of the last such element that shows, once it has been scrolled to."""
        return self.value(f"""[...document.querySelectorAll({json.dumps(selector)})]
            .filter((node) => node.checkVisibility() && !node.disabled)
            .filter((node) => node.textContent.includes({json.dumps(text)})).slice(-1)
            .map((node) => (node.scrollIntoView({{block: "nearest"}}), node.getBoundingClientRect()))[0]""")

    def stroke(self, selector, *places, text=""):
        """Press on the first place and let go on the last. They are in fractions of the element."""
        box = until(lambda: self._box_at_rest(selector, text), f"{selector} with {text!r}")
        first, *rest = [
            {
                "type": "pointerMove",
                "x": round(box["x"] + x * box["width"]),
                "y": round(box["y"] + y * box["height"]),
            }
            for x, y in places
        ]
        steps = [first, {"type": "pointerDown", "button": 0}, *rest, {"type": "pointerUp", "button": 0}]
        self._act(type="pointer", id=self.pointer, parameters={"pointerType": self.pointer}, actions=steps)

    def press(self, text, selector="button"):
        self.stroke(selector, (0.5, 0.5), text=text)

    def type(self, keys):
        steps = [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
        self._act(type="key", id="keyboard", actions=steps)

    def _box_at_rest(self, selector, text):
        """A press would miss an element that the page is still moving."""
        before = self.box(selector, text)
        time.sleep(0.2)
        return before == self.box(selector, text) and before

    def _act(self, **source):
        self._send("input.performActions", context=self._context, actions=[source])


@contextmanager
def firefox(folder):
    port, log = free_port(), folder / "firefox.log"
    (folder / "user.js").write_text('user_pref("dom.w3c_touch_events.enabled", 1);')
    command = ["firefox-esr", "--headless", "--profile", folder, "--remote-debugging-port", str(port)]

    async def connect():
        session = aiohttp.ClientSession()
        return session, await session.ws_connect(f"ws://127.0.0.1:{port}/session")

    with log.open("w") as out, subprocess.Popen(command, stdout=out, stderr=out) as process:
        loop = asyncio.new_event_loop()
        try:
            until(lambda: "WebDriver BiDi listening" in log.read_text(), "Firefox")
            session, channel = loop.run_until_complete(connect())
            yield Firefox(loop.run_until_complete, channel)
            loop.run_until_complete(session.close())
        finally:
            process.terminate()
            loop.close()
