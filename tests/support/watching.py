"""Runs the pipeline over a simulated scene, and reads the events back as spells of time."""

from edge.capture.gate import FrameGate
from edge.pipeline.pipeline import Pipeline
from edge.settings.schema import Settings


class Watch:
    def __init__(self, scene=(), **settings):
        self.pipeline = Pipeline(Settings(**settings))
        self.reports = []
        self.feed(scene)

    def feed(self, frames):
        """Frames are passed over as in the daemon, and have no report."""
        self.reports += [self.pipeline.process(frame) for frame in sifted(frames, self.pipeline)]
        return self

    @property
    def last(self):
        return self.reports[-1]

    @property
    def rejections(self):
        return {rejection.reason for report in self.reports for rejection in report.rejections}

    def events(self, kind, zone=None):
        events = (event for report in self.reports for event in report.events)
        return [event for event in events if event.type == kind and zone in (None, event.zone)]

    def spells(self, kind="occupancy", zone=None):
        """Each (on, off) pair of times; off is None if it is still on."""
        zone = zone or ("all" if kind in ("occupancy", "motion") else None)
        times = [event.t for event in self.events(kind, zone)]
        return list(zip(times[::2], [*times[1::2], None], strict=False))


def sifted(frames, pipeline):
    gate = FrameGate(wanted=pipeline.wants)
    for frame in frames:
        if shot := gate.admit(frame.t, lambda _, frame=frame: frame):
            yield shot[1](shot[0])
    yield from (decode(t) for t, decode in gate.remainder())


def between(scene, start, end=None):
    return (scene.frame(t) for t in scene.times() if start <= t < (end or scene.seconds))


def assert_follows(watch, first, last, clear_after_s=10, zone=None):
    """One spell: on within two seconds of the first sight, and off the delay after the last."""
    ((on, off),) = watch.spells(zone=zone)
    assert first <= on <= first + 2
    assert off is not None
    assert last + clear_after_s - 1.5 <= off <= last + clear_after_s + 2
