"""Two people who come in one after the other, and a made-up model that always sees an animal.

As a program, it is a daemon that takes a broker's address and a folder. The people come in at each line of
input, and it stops at the end of that.
"""

import sys
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

from edge.capture.simulated import DOOR, MIDDLE, WINDOW, Person, Scene
from edge.occupancy.reporter import Reporter
from tests.support.page import Directed
from tests.support.stage import watching


def two_arrivals(**more):
    return Scene(Person(at=0.3, place=DOOR).walk(WINDOW), Person(at=4, place=DOOR).walk(MIDDLE), **more)


@contextmanager
def recognising():
    real = Reporter.report

    def report(*given):
        plain = real(*given)
        zones = {name: replace(zone, animal=True, vehicle=False) for name, zone in plain.zones.items()}
        tracks = tuple(replace(track, label="person") for track in plain.tracks)
        return replace(plain, zones=zones, tracks=tracks)

    with patch.object(Reporter, "report", report):
        yield


if __name__ == "__main__":
    stage, broker = Directed(), SimpleNamespace(url=sys.argv[1])
    with recognising(), watching(stage, Path(sys.argv[2]), "mqtt.snapshots=true", broker=broker):
        for _ in sys.stdin:
            stage.play(two_arrivals())
