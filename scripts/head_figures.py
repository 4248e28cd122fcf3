"""Measures look and follow on random simulated heads, for docs/pan-tilt.md.

By default the pilot and the pipeline run faster than real time. With --onvif, the real daemon drives an
ONVIF stand-in over MQTT, which takes two minutes a head and needs Mosquitto.
"""

import argparse
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.support.broker import Broker
from tests.support.daemon import ROOT, run_daemon
from tests.support.ptz import ptz_camera
from tests.support.steering import Flight, crossing, fidget, miss_deg, random_head

LOOKS, FIDGETING_S = 10, 25


@dataclass
class Tally:
    misses: list = field(default_factory=list)
    first_s: list = field(default_factory=list)
    later_s: list = field(default_factory=list)
    in_view: list = field(default_factory=list)
    false_alerts: int = 0
    drops: int = 0
    miscounts: int = 0
    needless_moves: int = 0

    def look(self, number, seconds, miss, failure):
        (self.later_s if number else self.first_s).append(seconds)
        self.misses.append(np.inf if failure else miss)

    def events(self, events, arrival):
        """Those of the zone `all`, as type, state, count and time, while one person comes and stays."""
        ons = [t for kind, state, _, t in events if (kind, state) == ("occupancy", "on")]
        self.false_alerts += sum(t < arrival for t in ons) + sum(kind == "tamper" for kind, *_ in events)
        self.drops += sum((kind, state) == ("occupancy", "off") for kind, state, *_ in events) + (not ons)
        self.miscounts += any((count or 0) > 1 for _, _, count, _ in events)

    def show(self):
        misses = np.array(self.misses)
        print(f"looks within 1°: {np.sum(misses <= 1)} of {len(misses)}; worst {misses.max():.2f}°")
        print(f"first look, worst: {max(self.first_s):.0f} s; later, median: {np.median(self.later_s):.1f} s")
        print(f"walker in view: mean {np.mean(self.in_view):.1%}, worst {min(self.in_view):.1%}")
        print(f"false alerts: {self.false_alerts}; dropped occupancy: {self.drops}")
        print(f"walks counted as two people: {self.miscounts}; moves for a sitter: {self.needless_moves}")


def views(seed):
    return np.random.default_rng(seed).uniform((-90, -15), (90, 20), (LOOKS, 2)).round(1).tolist()


def offline(seed, tally):
    size = {"width": 320, "height": 240}
    flight = Flight(random_head(seed), scene=size)
    for number, view in enumerate(views(seed)):
        began, failure = flight.t, flight.errand(tuple(view))
        tally.look(number, flight.t - began, flight.miss_deg(view), failure)
    tally.false_alerts += len(flight.events("occupancy"))
    # A head of its own, so that the walk is over ground that it has never seen.
    walker, began = crossing(30, seed)
    ended, seated = walker.now, fidget(walker, FIDGETING_S)
    flight, seen = Flight(random_head(seed), walker, scene=size, head={"mode": "follow"}), []
    flight.run(began)
    while flight.t < ended:
        flight.step()
        seen.append(walker in flight.scene.sightings(flight.t))
    flight.run(walker.now)
    tally.in_view.append(np.mean(seen))
    events = [event for report in flight.reports for event in report.events if event.zone in ("all", None)]
    tally.events([(event.type, event.state, event.count, event.t) for event in events], walker.at)
    tally.needless_moves += sum(t > seated for t, _ in flight.aims)


def over_onvif(seed, tally):
    with (
        tempfile.TemporaryDirectory() as name,
        ptz_camera(random_head(seed)) as ptz,
        Broker(Path(name)) as broker,
    ):
        mqtt = broker.listen(ROOT)
        with run_daemon(Path(name), ptz.stream.url, broker.url, "head.driver=onvif", f"head.url={ptz.url}"):
            mqtt.wait("camera", "ok")
            for number, view in enumerate(views(seed)):
                began, answer = (
                    ptz.now(),
                    mqtt.ask("command/look", {"yaw_deg": view[0], "pitch_deg": view[1]}),
                )
                tally.look(
                    number, ptz.now() - began, miss_deg(ptz.scene, ptz.now(), view), answer.get("error")
                )
            mqtt.ask("command/look", {"preset": "home"})
            mqtt.ask("config/set", {"head": {"mode": "follow"}})
            early, (walker, began) = len(mqtt.events()), crossing(ptz.now() + 5, seed)
            ended, seated = walker.now, fidget(walker, FIDGETING_S)
            ptz.show(walker)
            time.sleep(ended + 1 - ptz.now())
            seen = [walker in ptz.scene.sightings(t) for t in np.arange(began, ended, 0.1)]
            time.sleep(walker.now - ptz.now())
            tally.in_view.append(np.mean(seen))
            events = [
                (n, event) for n, event in enumerate(mqtt.events()) if event.get("zone", "all") == "all"
            ]
            tally.events(
                [(event["type"], event["state"], event.get("count"), n) for n, event in events], early
            )
            tally.needless_moves += sum(t > seated and any(efforts) for t, efforts, _ in ptz.orders)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--heads", type=int, default=20)
    parser.add_argument("--onvif", action="store_true")
    options, tally = parser.parse_args(), Tally()
    for seed in range(options.heads):
        (over_onvif if options.onvif else offline)(seed, tally)
    tally.show()
