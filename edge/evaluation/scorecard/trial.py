"""Plays one household through the pipeline, and scores it."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from edge.capture.simulated import Scene, Simulated
from edge.capture.simulated.households import household
from edge.evaluation.recordings import watch
from edge.evaluation.scorecard import identity, truth
from edge.evaluation.spans import Fault, Tally, score
from edge.occupancy.events import Report
from edge.replay.outputs import Render
from edge.replay.recognition import replay_pipeline
from edge.settings.model import without_fetched
from edge.settings.schema import Settings
from edge.settings.source import Source as SourceSettings

LOST = "dropped", "missed"
"""The faults by which someone in plain view is lost."""


@dataclass(frozen=True)
class Trial:
    tally: Tally
    """Its faults are those of a span, and "identity switch" and "pet"."""
    sightings: int
    tracked: int
    """The sightings with a track on them. A tracker that follows nobody has no switches."""


def run(family: str, seed: int, settings: Settings | None = None, video: Path | None = None) -> Trial:
    scene, settings = household(family, seed), settings or Settings()
    return judge(scene, play(scene, settings, video), settings.occupancy.clear_after_s)


def play(scene: Scene, settings: Settings, video: Path | None = None) -> list[Report]:
    """A video has only the frames that the pipeline took, so that asking for one changes no result."""
    settings = without_fetched(settings)
    source, pipeline = Simulated(SourceSettings(), once=True, scene=scene), replay_pipeline(settings)
    reports = []
    with ExitStack() as cleanup:
        render = video and cleanup.enter_context(closing(Render(video, source, pipeline, settings)))
        for frame, report in watch(source, pipeline, settings):
            reports.append(report)
            if render:
                render.add(frame, report)
    return reports


def judge(scene: Scene, reports: Sequence[Report], clear_after_s: float) -> Trial:
    moments = list(truth.moments(scene))
    events = [event for report in reports for event in report.events]
    tally, strict = (
        score("all", truth.spans(moments, excuse_pets=excused), events, clear_after_s)
        for excused in (True, False)
    )
    # Pixels alone cannot tell a pet from a person, so what only a pet explains is kept apart.
    excess = {kind for _, kind in strict.faults if strict.number(kind) > tally.number(kind)}
    pets = [Fault(f.t, "pet") for f in strict.faults if f.kind in excess and f not in tally.faults]
    matches = list(identity.matches(moments, reports))
    switches = [Fault(t, "identity switch") for t in identity.switches(matches)]
    tally.faults = sorted(tally.faults + pets + switches)
    return Trial(tally, len(matches), sum(track is not None for _, _, track in matches))
