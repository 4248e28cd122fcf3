"""Run by scripts/bench-mqtt. The daemon, Mosquitto and the subscriber are three processes."""

import argparse
import json
import tempfile
import time
from datetime import datetime
from itertools import pairwise
from pathlib import Path

import numpy as np

from edge.capture.simulated import DOOR, WINDOW, Person, Scene
from tests.support.broker import Broker
from tests.support.daemon import ROOT, run_daemon
from tests.support.videos import write_video
from tests.support.waiting import until

STRIPES = 6
NO_DELAYS = [f"occupancy.{delay}=0" for delay in ("clear_after_s", "motion_clear_after_s")]


def stripes():
    """Zones that a walker keeps crossing, so that there are many decisions to time."""
    edges = np.linspace(0.2, 0.85, STRIPES + 1).round(3).tolist()
    return [
        f"zones.z{n}.polygon={[[left, 0], [right, 0], [right, 1], [left, 1]]}"
        for n, (left, right) in enumerate(pairwise(edges))
    ]


def latencies_ms(listener):
    """An event's `time` is when its frame was handed to the loop, rounded down to a millisecond."""
    offset, states, events, state_at = time.time() - time.monotonic(), [], [], {}
    for message in list(listener.messages):
        state_at[message.topic] = message.at
        if message.topic == "event" and (event := json.loads(message.text))["type"] in (
            "occupancy",
            "motion",
        ):
            decided = datetime.fromisoformat(event["time"]).timestamp() - offset
            states.append(1000 * (state_at[f"zone/{event['zone']}/{event['type']}"] - decided))
            events.append(1000 * (message.at - decided))
    return {"state topic": states, "event": events}


def next_status(listener):
    seen = len(listener.history("status"))
    return lambda: json.loads(listener.last("status")) if len(listener.history("status")) > seen else None


def flood(broker, listener):
    print("without a flood:", describe(until(next_status(listener))))
    sender, status, sent, began = (
        broker.listen(ROOT, topics="nothing"),
        next_status(listener),
        0,
        time.monotonic(),
    )
    while not status():
        for _ in range(100):
            last = sender.publish("config/set", '{"occupancy": {"sensitivity": 101}}')
        last.wait_for_publish()
        sent += 100
    print(f"under {sent / (time.monotonic() - began):.0f} requests a second:", describe(status()))


def describe(status):
    return f"{status['fps']} fps, {status['skipped_frames']} skipped, {status['cpu_percent']}% of a core"


def main(folder, seconds, nodelay):
    walker = Person(at=1).walk(*[WINDOW, DOOR] * 3, speed=1.6).leave()
    clip = write_video(folder / "pacing.mp4", Scene(walker, seconds=walker.now + 1, width=640, height=480))
    with Broker(folder, f"set_tcp_nodelay {nodelay}") as broker:
        listener = broker.listen(ROOT, topics=[(ROOT + topic, 1) for topic in ("+", "zone/#")])
        with run_daemon(folder, clip, broker.url, "source.loop=true", *NO_DELAYS, *stripes()):
            listener.wait("availability", "online")
            time.sleep(seconds)
            for name, values in latencies_ms(listener).items():
                median, p99, worst = np.percentile(values, (50, 99, 100))
                print(f"{len(values)} {name}s, in ms: median {median:.1f}, 99% {p99:.1f}, worst {worst:.1f}")
            flood(broker, listener)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--seconds", type=float, default=120)
    parser.add_argument(
        "--nodelay", choices=("true", "false"), default="true", help="Mosquitto's set_tcp_nodelay"
    )
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), **vars(parser.parse_args()))
