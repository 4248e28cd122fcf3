"""What `evaluate` prints for labelled recordings."""

from collections.abc import Mapping, Sequence
from typing import Any

from edge.evaluation.recordings import LabelledRecording
from edge.evaluation.spans import Tally
from edge.evaluation.tables import cell, table

Scores = Mapping[LabelledRecording, Mapping[str, Tally]]
"""One run's tallies, by recording and zone."""

_COLUMNS = {
    "visits": ("Visits", "d"),
    "found": ("Found", "d"),
    "median_delay_s": ("Late, s", ".1f"),
    "longest_delay_s": ("Latest, s", ".1f"),
    "dropped": ("Dropped", "d"),
    "false_alerts": ("False alerts", "d"),
    "stuck_s": ("Stuck, s", ".1f"),
    "time_right": ("Time right", ".1%"),
    "count_right": ("Count right", ".1%"),
}


def as_text(runs: Sequence[Scores]) -> str:
    return "\n\n".join(map(_details, runs))


def as_json(runs: Sequence[Scores]) -> dict[str, Any]:
    methods = [
        {
            "method": _method(scores),
            **{key: tally.measures() for key, tally in _totals(scores).items()},
            "recordings": [
                {
                    "name": recording.video.name,
                    "config": recording.config and str(recording.config),
                    "zones": {zone: _with_faults(tally) for zone, tally in zones.items()},
                }
                for recording, zones in scores.items()
            ],
        }
        for scores in runs
    ]
    return {"methods": methods}


def _with_faults(tally: Tally) -> dict[str, Any]:
    return {**tally.measures(), "faults": [{"t": round(f.t, 3), "kind": f.kind} for f in tally.faults]}


def _method(scores: Scores) -> str:
    """Recordings with settings of their own may differ in it."""
    return ", ".join(sorted({recording.settings.detector.method for recording in scores}))


def _totals(scores: Scores) -> dict[str, Tally]:
    """Named zones are summed apart, since each visit to one is also a visit to `all`."""
    named = [tally for zones in scores.values() for zone, tally in zones.items() if zone != "all"]
    whole = sum((zones.get("all", Tally()) for zones in scores.values()), Tally())
    return {"total": whole} | ({"total_of_zones": sum(named, Tally())} if named else {})


def _details(scores: Scores) -> str:
    tallies = [
        (recording.video.name + ("" if zone == "all" else f", {zone}"), tally)
        for recording, zones in scores.items()
        for zone, tally in zones.items()
    ]
    totals = [(key.replace("_", " "), tally) for key, tally in _totals(scores).items()]
    rows = [
        [name, *(cell(tally.measures()[key], form) for key, (_, form) in _COLUMNS.items())]
        for name, tally in tallies + totals
    ]
    faults = [f"{name}: {fault.kind} at {fault.t:.1f} s" for name, tally in tallies for fault in tally.faults]
    return "\n".join([table([[_method(scores), *(title for title, _ in _COLUMNS.values())], *rows]), *faults])
