"""Hours of frames through two daemons, which must come out as they went in. Run by scripts/soak.

Both record, serve the page and, if given the model, recognise. One watches an H.264 camera, and the other
patrols the simulated room.
"""

import argparse
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from edge.capture.simulated import SOFA, LightsOff, Person
from edge.outputs.mqtt.session import REJOIN_S
from tests.performance.clips import FPS, encoded, simulated, tour
from tests.performance.usage import usage
from tests.support.broker import Broker, free_port
from tests.support.daemon import DEVICE, ROOT
from tests.support.waiting import PATIENCE_S, until

SIZE = 160, 120
CLIP_S = 40
ROUND = ["calm", "visit", *["calm"] * 8, "tour", *["calm"] * 8, "visit", *["calm"] * 5]
VISITS = 3
ROUND_FRAMES = len(ROUND) * CLIP_S * FPS
LEAST_ROUNDS = 16
"""So that each quarter has the same mix of methods, which differ in size."""
PRESETS = {"left": [-35, 0], "home": [0, 0], "right": [40, 8]}
PATROL_S = 150
"""In a round: two visits."""
GROWTH_MB = 3
"""Between the second quarter of the run and the last. The first fills the mosaic and the histories."""


def make_clips(folder):
    def room(*parts):
        return simulated(*parts, seconds=CLIP_S, size=SIZE)

    visitor = Person(at=1).walk(SOFA).sit(8).leave()
    scenes = {"calm": room(), "visit": room(visitor, LightsOff(30, 34)), "tour": tour(CLIP_S, SIZE)}
    return {
        name: encoded(folder / f"{name}.ts", shots, size=SIZE).read_bytes() for name, shots in scenes.items()
    }


class Soak:
    """A sped-up daemon with a broker of its own."""

    def __init__(self, folder, stack, model, source, settings):
        self._state, self._config, self.log = folder / "state", folder / "config.toml", folder / "log"
        self._broker = stack.enter_context(Broker(folder))
        self._listener = self._broker.listen(ROOT)
        self._config.write_text("[device]\n")
        settings = settings | {
            "mqtt.broker": self._broker.url,
            "mqtt.snapshots": "true",
            "web.enabled": "true",
            "web.port": free_port(),
            "recording.enabled": "true",
            "recording.max_mb": 5,
            "device.id": DEVICE,
            "state.directory": self._state,
            **({"recognition.model": model} if model else {"recognition.enabled": "false"}),
        }
        command = [sys.executable, "-X", "faulthandler", "-m", "tests.performance.sped_up", "run"]
        command += [f"--source={source}", f"--config={self._config}"]
        command += [f"--set={key}={value}" for key, value in settings.items()]
        # OpenCV is loaded before the command itself can say this.
        env = os.environ | {"OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}
        self.daemon = subprocess.Popen(command, stderr=stack.enter_context(self.log.open("w")), env=env)
        stack.push(self._end)

    @property
    def status(self):
        return self._listener.last_json("status")

    def _end(self, failure, *_):
        if failure and self.daemon.poll() is None:
            self.daemon.send_signal(signal.SIGABRT)  # This logs where each thread is.
            self.daemon.wait(PATIENCE_S)
        self.daemon.kill()
        print(self.log.read_text()[-12000 if failure else -2000 :], file=sys.stderr)
        if failure:
            print(f"The daemon's exit status: {self.daemon.returncode}", file=sys.stderr)

    def _progress(self):
        return f"{self.status['frames']:,} frames, {self.status['uptime_s'] / 3600:.1f} hours by its clock"

    def _reload(self, section, key, value):
        """Returns once the daemon has taken a file with this one setting."""
        self._config.write_text(f"[{section}]\n{key} = {json.dumps(value)}\n")
        self.daemon.send_signal(signal.SIGHUP)
        until(lambda: self._listener.last_json("config")[section][key] == value, "a reload")
        self._listener.messages.clear()

    def _reach(self, seconds):
        until(lambda: self.status["uptime_s"] >= seconds, lambda: f"{seconds} s, after {self.status}")

    def _common_verdicts(self):
        log, clips = self.log.read_text(), len(list(self._state.glob("clips/*.mp4")))
        yield clips > 0, f"clips kept: {clips}"
        yield "Recognition does not work" not in log, "no complaint about recognition"
        yield "Traceback" not in log, f"tracebacks in the log: {log.count('Traceback')}"


class Patrol(Soak):
    """Each round has two visits and a reload. Last come reloads that start the daemon afresh.

    Those are kept apart, since they would free whatever the old daemon had been gathering.
    """

    def __init__(self, folder, stack, model):
        settings = {"source.loop": "true", "source.width": 2 * SIZE[0], "source.height": 2 * SIZE[1]}
        settings |= {"head.driver": "simulated", "head.mode": "patrol"}
        settings |= {f"presets.{name}.view": view for name, view in PRESETS.items()}
        super().__init__(folder, stack, model, "simulated", settings)

    def verdicts(self, count):
        self._listener.wait("head", "ok")
        rounds = [self.round(number) for number in range(count)]
        yield True, self._progress()
        yield from growth([spent for spent, _ in rounds])
        reached = min(presets for _, presets in rounds)
        yield reached == len(PRESETS), f"presets reached in a round: at least {reached}, of {len(PRESETS)}"
        for passed, text in growth([self.restart(number) for number in range(LEAST_ROUNDS)]):
            yield passed, f"over {LEAST_ROUNDS} fresh starts, {text}"
        yield from self._common_verdicts()

    def round(self, number):
        """Returns the usage at its end, and how many presets the head was seen at."""
        self._reload("occupancy", "sensitivity", 45 + number % 10)
        began = self.status["uptime_s"]
        for seconds in range(0, PATROL_S + 1, 10):
            self._reach(began + seconds)
        yaws = [json.loads(text)["pose"]["yaw_deg"] for text in self._listener.history("status")]
        reached = sum(any(abs(yaw - view[0]) < 3 for yaw in yaws) for view in PRESETS.values())
        spent = usage(self.daemon.pid)
        print(f"Patrol, round {number + 1}:", spent, reached, file=sys.stderr)
        return spent, reached

    def restart(self, number):
        self._reload("device", "name", f"Den {number}")
        self._reach(CLIP_S)
        spent = usage(self.daemon.pid)
        print(f"Patrol, fresh start {number + 1}:", spent, file=sys.stderr)
        return spent


class Camera(Soak):
    """Each round is one connection, with visitors, pans, a change of light and new settings.

    Every fifth also restarts the broker and reloads the configuration. An hour of an empty room comes last.
    """

    def __init__(self, folder, stack, model):
        self._clips = make_clips(folder)
        self._camera = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        self._camera.settimeout(3 * PATIENCE_S)
        source = f"tcp://127.0.0.1:{self._camera.getsockname()[1]}"
        super().__init__(folder, stack, model, source, {"source.timeout_s": 60})

    def verdicts(self, count):
        rounds = [self.round(number) for number in range(count)]
        written = self.idle_hour()
        yield True, self._progress()
        yield from growth([spent for spent, _ in rounds])
        arrivals = [count for _, count in rounds]
        yield (
            set(arrivals) == {VISITS},
            f"arrivals in a round: {min(arrivals)} to {max(arrivals)}, of {VISITS}",
        )
        yield (
            not any(written),
            "in an hour of an empty room: {} bytes written, {} files changed".format(*written),
        )
        yield from self._common_verdicts()

    def round(self, number):
        """Returns the usage at its end, and how often the room became occupied."""
        with self._camera.accept()[0] as line:
            line.sendall(self._clips["calm"])
            self._listener.wait("camera", "ok")
            self._listener.wait("availability", "online")
            self._reconfigure(number)
            self._play(line, ROUND)
            spent = usage(self.daemon.pid)
            if number % 5 == 0:
                # Events are held back for this long after an outage, and a round can be over sooner.
                time.sleep(REJOIN_S)
            arrivals = self._listener.events(type="occupancy", zone="all", state="on")
            if len(arrivals) != VISITS:
                print(*self._listener.events(zone="all"), sep="\n", file=sys.stderr)
            if number % 5 == 4:
                self._broker.stop()
                self._broker.start()
                self.daemon.send_signal(signal.SIGHUP)
        self._listener.close()
        self._listener = self._broker.listen(ROOT)
        print(f"Camera, round {number + 1}:", spent, len(arrivals), file=sys.stderr)
        return spent, len(arrivals)

    def idle_hour(self):
        """Returns the bytes written and the files changed, once the last routine write is past."""
        with self._camera.accept()[0] as line:
            self._play(line, ["calm"] * (800 // CLIP_S))
            before, files = usage(self.daemon.pid), self._files()
            self._play(line, ["calm"] * (3600 // CLIP_S))
            return usage(self.daemon.pid).written - before.written, len(self._files() - files)

    def _reconfigure(self, number):
        left = number % 7 / 10
        zone = {"polygon": [[left, 0.2], [left + 0.3, 0.2], [left + 0.3, 1], [left, 1]]}
        patch = {
            "zones": {f"zone{number}": zone, f"zone{number - 3}": None},
            "occupancy": {"sensitivity": 45 + number % 10},
            "detector": {"method": "sigma-delta" if number % 4 == 1 else "hybrid"},
        }
        requests = [("config/set", patch), *[("command/relearn", "")] * (number % 10 == 7)]
        for request in requests:
            answer = self._listener.ask(*request)
            assert answer["ok"], answer

    def _play(self, line, names):
        """Returns when the daemon has reached the last clip."""
        began = self.status["uptime_s"]
        for index, name in enumerate(names):
            line.sendall(self._clips[name])
            self._reach(began + (index - 3) * CLIP_S)
        self._reach(began + (len(names) - 1) * CLIP_S)

    def _files(self):
        return {(path, path.stat().st_mtime_ns) for path in self._state.rglob("*")}


def growth(usages):
    quarter = len(usages) // 4
    early, late = usages[quarter : 2 * quarter], usages[-quarter:]
    # Memory swings by 10 MB with the pre-roll and the view. A leak raises its floor.
    for name, level, slack in (
        ("private_mb", min, GROWTH_MB),
        ("threads", median, 0),
        ("descriptors", median, 0),
    ):
        before, after = (level(getattr(spent, name) for spent in part) for part in (early, late))
        yield after <= before + slack, f"{name}: {before:.4g} in the second quarter, {after:.4g} in the last"


def soak(kind, model, rounds):
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        verdicts = kind(Path(folder), stack, model).verdicts(rounds)
        return [(passed, f"{kind.__name__}: {text}") for passed, text in verdicts]


def main():
    parser = argparse.ArgumentParser(prog="scripts/soak", description=__doc__)
    parser.add_argument("model", type=Path, metavar="MODEL", nargs="?", help="YOLOX-Nano as an ONNX file")
    parser.add_argument("--frames", type=int, default=320_000, help="at least this many from the camera")
    options = parser.parse_args()
    rounds = max(LEAST_ROUNDS, -(-options.frames // ROUND_FRAMES))
    with ThreadPoolExecutor() as pool:
        runs = [pool.submit(soak, kind, options.model, rounds) for kind in (Camera, Patrol)]
    results = [verdict for run in runs for verdict in run.result()]
    for passed, text in results:
        print("ok  " if passed else "FAIL", text)
    return not all(passed for passed, _ in results)


if __name__ == "__main__":
    sys.exit(main())
