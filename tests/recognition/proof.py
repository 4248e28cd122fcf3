"""What the real model finds in videos, and what it costs. Run by scripts/prove-recognition."""

import argparse
import sys
import tempfile
import time
from collections import Counter
from contextlib import redirect_stdout
from pathlib import Path
from statistics import median

import cv2

from edge.capture import open_source
from edge.errors import InputError
from edge.evaluation.recordings import watch
from edge.pipeline.pipeline import Pipeline
from edge.recognition.network import Network
from edge.recognition.recogniser import Recogniser
from edge.recognition.workers import at_once
from edge.settings.schema import Settings
from tests.performance import clips
from tests.performance.usage import usage
from tests.support.broker import Broker
from tests.support.daemon import ROOT, run_daemon

MOST_PRIVATE_MB = 140
TOUR_S = 35


def replay(network, video):
    """Returns the video's seconds, the CPU seconds of each look, and the number of tracks with each label."""

    def detect(picture):
        began = time.process_time()
        found = network.detect(picture)
        looks.append(time.process_time() - began)
        return found

    settings, looks, labels, seconds = Settings(source={"url": str(video)}), [], {}, 0
    pipeline = Pipeline(settings)
    pipeline.consult(Recogniser(at_once(detect)))
    with open_source(settings.source) as source:
        for _, report in watch(source, pipeline, settings):
            labels |= {track.id: track.label for track in report.tracks if track.label != "unknown"}
            seconds = report.t
    return seconds, looks, Counter(labels.values())


def row(name, seconds, looks, labels):
    found = ", ".join(f"{count} {label}" for label, count in sorted(labels.items())) or "none"
    pace, cost_ms = len(looks) / (seconds or 1), 1000 * median(looks or [0])
    print(f"| {name} | {seconds:.0f} | {len(looks)} | {pace:.2f} | {cost_ms:.1f} | {found} |", flush=True)


def private_mb(model, folder):
    """The most that the daemon holds, sampled each second of a tour of 90° to each side."""
    tour = clips.encoded(folder / "tour.mkv", clips.tour(TOUR_S + 5))
    with Broker(folder) as broker:
        listener = broker.listen(ROOT)
        with run_daemon(folder, tour, broker.url, f"recognition.model={model}") as daemon:
            listener.wait("zone/all/animal", "OFF")
            samples = []
            for _ in range(TOUR_S):
                time.sleep(1)
                samples.append(usage(daemon.process.pid).private_mb)
    assert "Recognition does not work" not in daemon.log
    return max(samples)


def main():
    parser = argparse.ArgumentParser(prog="scripts/prove-recognition", description=__doc__)
    parser.add_argument("model", type=Path, metavar="MODEL", help="YOLOX-Nano as an ONNX file")
    parser.add_argument("videos", type=Path, metavar="VIDEO", nargs="+")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    try:
        network, results = Network(options.model), []
        print(
            "| Video | Seconds | Looks | Looks a second | CPU ms a look | Tracks labelled |\n"
            + "|---" * 6
            + "|"
        )
        for video in options.videos:
            results.append(replay(network, video))
            row(video.name, *results[-1])
    except InputError as error:
        parser.error(str(error))
    seconds, looks, labels = zip(*results, strict=True)
    row("All", sum(seconds), [look for own in looks for look in own], sum(labels, Counter()))
    with tempfile.TemporaryDirectory() as folder, redirect_stdout(sys.stderr):
        held = private_mb(options.model.resolve(), Path(folder))
    print(f"\nPrivate memory with pan-tilt, MQTT and the model: {held:.0f} MB")
    if held > MOST_PRIVATE_MB:
        sys.exit(f"FAILED: that is more than {MOST_PRIVATE_MB} MB")


if __name__ == "__main__":
    main()
