import fcntl
import os
import pty
import signal
import struct
import subprocess
import sys
import termios

import pytest

from edge import __version__
from edge.cli.main import edgewatch
from tests.support.command import invoke
from tests.support.daemon import COMMAND
from tests.support.waiting import PATIENCE_S


def run(*arguments, **how):
    return subprocess.run([COMMAND, *arguments], capture_output=True, text=True, timeout=PATIENCE_S, **how)


def test_version():
    assert invoke("--version") == f"edgewatch {__version__}\n"


@pytest.mark.parametrize("command", [[], *([name] for name in edgewatch.commands)], ids=str)
def test_help_loads_no_heavy_library(command):
    done = run(*command, "--help", env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"})
    assert (done.returncode, done.stdout[:16]) == (0, "Usage: edgewatch")
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"numpy", "numba", "cv2", "av", "pydantic"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["analyze", "no such.mp4"], "no such.mp4: No such file"),
        (
            ["analyze", "admin:hunter2@127.0.0.1/stream"],
            "No such file or directory; a camera's address begins with rtsp://",
        ),
        (["run", "--broker", "http://127.0.0.1"], "the command line: mqtt.broker: must look like"),
        (["analyze", "a.mp4", "rtsp://admin:hunter2@127.0.0.1/"], "unexpected extra argument"),
        (["analyse"], "No such command"),
    ],
)
def test_a_mistake_exits_2_with_its_cause_and_no_password(arguments, cause):
    done = run(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr
    assert "Traceback" not in done.stderr
    assert "hunter2" not in done.stderr


def test_a_crash_shows_its_traceback_but_no_password():
    script = "import edge.cli.main as m; m.edgewatch.main = lambda **_: int('rtsp://a:hunter2@b'); m.main()"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 1
    assert "Traceback" in done.stderr
    assert "hunter2" not in done.stderr


def test_a_closed_pipe_ends_it_quietly():
    with subprocess.Popen([COMMAND, "analyze", "simulated"], stdout=-1, stderr=-1) as process:
        process.stdout.close()
        assert process.communicate(timeout=PATIENCE_S)[1] == b""


def test_progress_shows_on_a_terminal_and_ctrl_c_keeps_the_results():
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    with subprocess.Popen(
        [COMMAND, "analyze", "simulated"],
        stdout=-1,
        stderr=terminal,
        text=True,
        # A suite started in the background inherits an ignored Ctrl-C, and would pass that on.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert " on " in process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert "Occupied, in" in process.stdout.read()
    shown = os.read(screen, 1 << 16).decode()
    for descriptor in screen, terminal:
        os.close(descriptor)
    assert process.returncode == 130
    assert "of 65 s" in shown
    assert "Traceback" not in shown
