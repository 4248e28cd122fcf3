"""A million frames through the daemon, which must come out as it went in. Run by scripts/soak.

Each round is one connection to an H.264 camera, with visitors, pans, a change of light and new settings.
Every fifth also restarts the broker and reloads the configuration. An hour of an empty room comes last.
"""

import argparse
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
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
    def __init__(self, folder, stack):
        self._clips = make_clips(folder)
        self._state = folder / "state"
        self._broker = stack.enter_context(Broker(folder))
        self._listener = self._broker.listen(ROOT)
        self._camera = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        self._camera.settimeout(3 * PATIENCE_S)
        self.log = folder / "log"
        settings = {
            "source.url": f"tcp://127.0.0.1:{self._camera.getsockname()[1]}",
            "source.timeout_s": 60,
            "mqtt.broker": self._broker.url,
            "mqtt.snapshots": "true",
            "web.enabled": "true",
            "web.port": free_port(),
            "device.id": DEVICE,
            "state.directory": self._state,
        }
        command = [sys.executable, "-m", "tests.performance.sped_up", "run"]
        command += [f"--set={key}={value}" for key, value in settings.items()]
        # OpenCV is loaded before the command itself can say this.
        env = os.environ | {"OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}
        self.daemon = subprocess.Popen(command, stderr=stack.enter_context(self.log.open("w")), env=env)
        stack.callback(self.daemon.kill)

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
        return spent, len(arrivals)

    def idle_hour(self):
        """Returns the bytes written and the files changed, once the last routine write is past."""
        with self._camera.accept()[0] as line:
            self._play(line, ["calm"] * (800 // CLIP_S))
            before, files = usage(self.daemon.pid), self._files()
            self._play(line, ["calm"] * (3600 // CLIP_S))
            return usage(self.daemon.pid).written - before.written, len(self._files() - files)

    @property
    def status(self):
        return self._listener.last_json("status")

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

    def _reach(self, seconds):
        until(lambda: self.status["uptime_s"] >= seconds, lambda: f"{seconds} s, after {self.status}")

    def _files(self):
        return {(path, path.stat().st_mtime_ns) for path in self._state.rglob("*")}


def verdicts(rounds, written, log):
    usages, quarter = [spent for spent, _ in rounds], max(len(rounds) // 4, 1)
    early, late = usages[quarter : 2 * quarter], usages[-quarter:]
    for name, slack in ("private_mb", GROWTH_MB), ("threads", 0), ("descriptors", 0):
        before, after = (median(getattr(spent, name) for spent in part) for part in (early, late))
        yield after <= before + slack, f"{name}: {before:.4g} in the second quarter, {after:.4g} in the last"
    arrivals = [count for _, count in rounds]
    yield set(arrivals) == {VISITS}, f"arrivals in a round: {min(arrivals)} to {max(arrivals)}, of {VISITS}"
    yield not any(written), "in an hour of an empty room: {} bytes written, {} files changed".format(*written)
    yield "Traceback" not in log, f"tracebacks in the log: {log.count('Traceback')}"


def main():
    parser = argparse.ArgumentParser(prog="scripts/soak", description=__doc__)
    parser.add_argument("--frames", type=int, default=1_000_000)
    count = max(LEAST_ROUNDS, -(-parser.parse_args().frames // ROUND_FRAMES))
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        soak, rounds = Soak(Path(folder), stack), []
        stack.callback(lambda: print(soak.log.read_text()[-2000:], file=sys.stderr))
        for number in range(count):
            rounds.append(soak.round(number))
            print(f"Round {number + 1} of {count}:", *rounds[-1], file=sys.stderr)
        results = list(verdicts(rounds, soak.idle_hour(), soak.log.read_text()))
        frames, hours = soak.status["frames"], soak.status["uptime_s"] / 3600
    print(f"{frames:,} frames taken in {count} rounds, {hours:.1f} hours by the daemon's clock")
    for passed, text in results:
        print("ok  " if passed else "FAIL", text)
    return not all(passed for passed, _ in results)


if __name__ == "__main__":
    sys.exit(main())
