"""The real command, as a process of its own."""

import os
import signal
import subprocess
import sys
import uuid
from pathlib import Path

from tests.support.waiting import PATIENCE_S, until

COMMAND = Path(sys.executable).with_name("edgewatch")
DEVICE = "den"
ROOT = f"edgewatch/{DEVICE}/"


class Running:
    """`edgewatch ARGUMENTS`, in a `with` block. Its output and default state go to `folder`."""

    def __init__(self, folder, *arguments, env=None):
        name = uuid.uuid4().hex[:8]
        self._out, self._log = folder / f"{name}.out", folder / f"{name}.log"
        env = {**os.environ, "XDG_STATE_HOME": str(folder / "home"), "STATE_DIRECTORY": "", **(env or {})}
        with self._out.open("w") as out, self._log.open("w") as log:
            self.process = subprocess.Popen([COMMAND, *map(str, arguments)], stdout=out, stderr=log, env=env)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        print(self.log)

    @property
    def out(self):
        return self._out.read_text()

    @property
    def log(self):
        return self._log.read_text()

    def wait_for_log(self, text, times=1):
        until(
            lambda: self.log.count(text) >= times or self.process.poll() is not None, f"{text!r} in the log"
        )
        assert self.log.count(text) >= times, self.log

    def wait(self):
        return self.process.wait(PATIENCE_S)

    def reload(self):
        self.process.send_signal(signal.SIGHUP)

    def stop(self):
        self.process.terminate()
        return self.wait()

    def kill(self):
        self.process.kill()
        self.process.wait()


def run_daemon(folder, source, broker, *settings, config=None, env=None):
    """`edgewatch run` as the device DEVICE, with its state in `folder`/state. `settings` are key=value."""
    arguments = ["run", "--source", source, *(["--broker", broker] if broker else [])]
    for setting in (f"device.id={DEVICE}", f"state.directory={folder / 'state'}", *settings):
        arguments += ["--set", setting]
    return Running(folder, *arguments, *(["--config", config] if config else []), env=env)
