"""What the whole program costs, as the tables of docs/performance.md. Run by scripts/bench-daemon."""

import argparse
import os
import re
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stdout
from itertools import islice
from pathlib import Path
from statistics import median

import av
import cv2

from edge.capture.decoding import Converter
from edge.install import board
from tests.performance import clips, scaling
from tests.performance.beside_motion import DECODING, MOTION, compare
from tests.performance.usage import timed, usage
from tests.support.broker import Broker, free_port
from tests.support.daemon import COMMAND, ROOT, run_daemon

PAGE = Path(__file__).parents[2] / "docs" / "performance.md"
REPEATS = 5
CAMERA_FPS = 25
SCENES = "An empty room", "Two people standing", "vtest.avi"
ZONES = (
    "zones.left.polygon=[[0.08, 0.1], [0.38, 0.1], [0.38, 1], [0.08, 1]]",
    "zones.right.polygon=[[0.55, 0.1], [0.87, 0.1], [0.87, 1], [0.55, 1]]",
)
SETUPS = {
    "Two zones": ZONES,
    "And a privacy area": (*ZONES, "privacy.window.polygon=[[0, 0], [0.2, 0], [0.2, 0.3], [0, 0.3]]"),
    "And recording": (*ZONES, "recording.enabled=true"),
}
DECODE = """\
import av, sys
with av.open(sys.argv[1]) as container:
    container.streams.video[0].thread_type = "AUTO"
    for _ in container.decode(video=0): pass
"""


class Benchmark:
    """Each public method yields one table: its heading, then its rows."""

    def __init__(self, folder, store, seconds, room, model):
        self._folder, self._store, self._seconds = folder, store, seconds
        self._room, self._model = room, model

    def cpu(self):
        setups = SETUPS | ({"And the model": (*ZONES, *self._recognising)} if self._model else {})
        columns = DECODING, MOTION, *setups
        yield "Scene", *columns
        for source, rtsp in ("From files", False), ("Over RTSP", True):
            videos = [self._clip(scene) for scene in SCENES]
            results = compare(self._fresh(), videos, setups, self._seconds, rtsp=rtsp)
            for scene, costs in zip(SCENES, results, strict=True):
                yield scene, *(f"{costs[name][0]:.2f}" for name in columns)
            sums = {name: sum(costs[name][0] for costs in results) for name in columns}
            yield (
                f"**{source}: the sum, over Motion's**",
                *(f"**{sums[n] / sums[MOTION]:.2f}**" for n in columns),
            )

    def memory(self):
        yield "Process", "Private MB", "Resident MB", "Peak resident MB", "Threads"
        tour = clips.encoded(self._store / "tour.mkv", clips.tour(40))
        all_round = clips.encoded(
            self._store / "all-round.mkv", clips.simulated(*clips.ALL_ROUND, seconds=50)
        )
        page = "web.enabled=true", f"web.port={free_port()}", "mqtt.snapshots=true"
        cases = {
            "MQTT, after pans of 90° each way": (tour, 35),
            "The same, with the page and snapshots": (tour, 35, *page),
            "MQTT, with a full mosaic": (all_round, 45),
        }
        if self._model:
            cases["MQTT and the model, after those pans"] = tour, 35, *self._recognising
        with ThreadPoolExecutor() as pool:
            usages = dict(zip(cases, pool.map(lambda case: self._after(*case), cases.values()), strict=True))
        usages[MOTION] = compare(self._fresh(), [tour], {}, 1)[0][MOTION][1]
        for name, spent in usages.items():
            yield name, round(spent.private_mb), round(spent.resident_mb), round(spent.peak_mb), spent.threads

    def start(self):
        yield "Until", "Seconds", "CPU seconds"
        self._ready()
        yield "`run` has published its first frame's state", *_medians(self._ready() for _ in range(REPEATS))
        yield "`--help` has ended", *_medians(timed(COMMAND, "--help") for _ in range(REPEATS))

    def analyze(self):
        yield "Video", "Clock", "Start-up", "`analyze`", "Decoding alone", "Ratio", "Ratio, start-ups apart"
        for size, minutes in ((1280, 720), 2), ((1280, 720), 10), ((1920, 1080), 2):
            long, short = (self._large(size, seconds) for seconds in (60 * minutes, 1 / CAMERA_FPS))
            commands = (COMMAND, "analyze", "--json"), (sys.executable, "-c", DECODE)
            runs = [
                [timed(*command, clip) for command in commands for clip in (short, long)] for _ in range(3)
            ]
            for index, clock in enumerate(("Wall", "CPU")):
                start, own, floor_start, floor = (
                    median(t[index] for t in times) for times in zip(*runs, strict=True)
                )
                figures = start, own, floor, own / floor, (own - start) / (floor - floor_start)
                yield f"{size[1]}p, {minutes} minutes", clock, *(f"{figure:.2f}" for figure in figures)

    def scaling(self):
        yield "What grows", "From", "ms a frame", "To", "ms a frame", "Ratio"
        convert = Converter().frame
        pictures = islice(clips.filmed(self._clip("vtest.avi")), scaling.FRAMES)
        busy = [convert(picture, number / clips.FPS) for number, picture in enumerate(pictures)]
        yield _growth("Zones", *((count, scaling.cost(busy, scaling.zones(count))[0]) for count in (6, 60)))
        yield _growth("Moving blobs", *((count, scaling.cost(scaling.blobs(count))[0]) for count in (4, 40)))
        mosaics = (scaling.panning(explore=explore) for explore in (False, True))
        yield _growth("Mosaic, while panning", *((f"{mb:.1f} MB", ms) for ms, mb in mosaics))
        for name, every in ("Noise", True), ("Noise, at the daemon's pace", False):
            scenes = ("busy scene", busy), ("pure noise", scaling.noise())
            yield _growth(
                name, *((scene, scaling.cost(frames, every_frame=every)[0]) for scene, frames in scenes)
            )

    def _fresh(self):
        """A folder in which the daemon finds no memory of another scene."""
        return Path(tempfile.mkdtemp(dir=self._folder))

    @property
    def _recognising(self):
        return (f"recognition.model={self._model.resolve()}",)

    def _clip(self, scene):
        films = clips.empty_room, clips.two_people, lambda _: clips.filmed(clips.VTEST)
        pictures = films[SCENES.index(scene)](self._room)
        return clips.encoded(self._store / f"scene-{SCENES.index(scene)}.mkv", pictures, seconds=79)

    def _large(self, size, seconds):
        path = self._store / f"vtest-{size[1]}p-{seconds}.mp4"
        count = round(seconds * CAMERA_FPS)
        once = clips.encoded(
            self._store / f"vtest-{size[1]}p.mp4",
            clips.filmed(clips.VTEST),
            size=size,
            fps=CAMERA_FPS,
            seconds=12,
        )
        return clips.repeated(path, once, count)

    def _after(self, clip, seconds, *settings):
        folder = self._fresh()
        with Broker(folder) as broker, run_daemon(folder, clip, broker.url, *settings) as daemon:
            broker.listen(ROOT).wait("camera", "ok")
            time.sleep(seconds)
            return usage(daemon.process.pid)

    def _ready(self):
        clip = self._clip("vtest.avi")
        with Broker(self._folder) as broker:
            listener, began = broker.listen(ROOT), time.monotonic()
            with run_daemon(self._folder, clip, broker.url) as daemon:
                listener.wait("camera", "ok")
                return time.monotonic() - began, usage(daemon.process.pid).cpu_s

    def machine(self):
        yield "Processor", "Python", "FFmpeg", "OpenCV", "Motion"
        processor = re.search(r"Model name:\s*(.*)", board.output("env", "LC_ALL=C", "lscpu"))[1]
        motion = board.output("dpkg-query", "-W", "-f", "${Version}", "motion")
        versions = sys.version.split()[0], av.ffmpeg_version_info, cv2.__version__, motion
        yield f"{processor}, {os.cpu_count()} cores", *versions


def _medians(runs):
    return (f"{median(column):.2f}" for column in zip(*runs, strict=True))


def _growth(name, small, large):
    return name, small[0], f"{small[1]:.2f}", large[0], f"{large[1]:.2f}", f"{large[1] / small[1]:.1f}"


def _table(rows):
    lines = [f"| {' | '.join(map(str, row))} |" for row in rows]
    return "\n".join([lines[0], "|---" * (lines[0].count("|") - 1) + "|", *lines[1:], ""])


def _write(name, table):
    mark = f"<!-- {name} -->\n"
    text, found = re.subn(rf"{mark}(\|.*\n)*", lambda _: mark + table, PAGE.read_text())
    assert found == 1, f"{PAGE} has no place for the table {name}"
    PAGE.write_text(text)


def main():
    tables = ["machine", "cpu", "memory", "start", "analyze", "scaling"]
    parser = argparse.ArgumentParser(prog="scripts/bench-daemon", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=tables, default=tables, help="measure only these tables")
    parser.add_argument("--write", action="store_true", help="put the tables into docs/performance.md")
    parser.add_argument("--seconds", type=int, choices=range(5, 46), default=45, metavar="5..45")
    parser.add_argument("--room", type=Path, metavar="VIDEO", help=f"{clips.ROOM}, for the table cpu")
    parser.add_argument("--model", type=Path, metavar="FILE", help="yolox_nano.onnx, to measure with it too")
    parser.add_argument(
        "--clips", type=Path, metavar="DIR", help="keep the encoded videos here for next time"
    )
    options = parser.parse_args()
    for file in filter(None, (options.room, options.model)):
        if not file.is_file():
            parser.error(f"{file} is not a file")
    if "cpu" in options.only and not options.room:
        parser.error(f"the table cpu needs --room, with {clips.ROOM}")
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as folder:
        store = (options.clips or Path(folder)).resolve()
        store.mkdir(parents=True, exist_ok=True)
        benchmark = Benchmark(Path(folder), store, options.seconds, options.room, options.model)
        for name in options.only:
            # The daemons' logs, which tell how far this has got.
            with redirect_stdout(sys.stderr):
                table = _table(getattr(benchmark, name)())
            print(f"{name}\n\n{table}", flush=True)
            if options.write:
                _write(name, table)


if __name__ == "__main__":
    main()
