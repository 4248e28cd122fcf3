"""Times the default pipeline on this machine, and prints the share of a frame that is left in Python.

    shares.py [VIDEO]

Without a video it watches someone cross the simulated room. Every frame is analysed, and decoding is
left out. Calls of kernels and of OpenCV are timed; the rest is Python, with numpy's small operations.
"""

import statistics
import sys
import time
from collections import Counter
from itertools import islice
from types import BuiltinFunctionType

import cv2
from numba.core.dispatcher import Dispatcher

from edge.capture import open_source
from edge.capture.simulated import MIDDLE, Person, Scene
from edge.pipeline.pipeline import Pipeline, warm_up
from edge.settings.schema import Settings
from edge.settings.source import Source

SETTLING, FRAMES = 40, 200
spent = Counter()


def footage(path):
    if path is None:
        return list(Scene(Person(at=1).walk(MIDDLE).leave(), seconds=6))
    with open_source(Source(url=path), replay=True) as source:
        return list(islice(source, FRAMES))


def timed(function, part):
    def call(*arguments, **keywords):
        start = time.perf_counter()
        result = function(*arguments, **keywords)
        spent[part] += time.perf_counter() - start
        return result

    return call


def time_calls(module, kind, part):
    for name, value in list(vars(module).items()):
        if isinstance(value, kind):
            setattr(module, name, timed(value, part))


def main(path=None):
    cv2.setNumThreads(1)
    frames = footage(path)
    # Kernels cannot be compiled once they are wrapped.
    warm_up(Settings())
    time_calls(cv2, BuiltinFunctionType, "OpenCV")
    for module in [module for name, module in sys.modules.items() if name.startswith("edge.")]:
        time_calls(module, Dispatcher, "kernels")
    process, records = timed(Pipeline(Settings(), every_frame=True).process, "all"), []
    for frame in frames:
        spent.clear()
        process(frame)
        records.append(dict(spent, Python=spent["all"] - spent["kernels"] - spent["OpenCV"]))
    # Medians, since another program may take the core in the middle of a frame.
    parts = {
        part: statistics.median(record[part] for record in records[SETTLING:])
        for part in ("kernels", "OpenCV", "Python")
    }
    whole = sum(parts.values())
    shares = ", ".join(f"{seconds / whole:.0%} in {part}" for part, seconds in parts.items())
    print(f"{whole * 1e3:.2f} ms a frame on this machine, not emulated: {shares}")


if __name__ == "__main__":
    main(*sys.argv[1:])
