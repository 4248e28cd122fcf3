"""What the scorecard prints."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from edge.evaluation.scorecard.trial import LOST, Trial
from edge.evaluation.spans import Tally, share
from edge.evaluation.tables import cell, table


def as_text(families: Mapping[str, Mapping[int, Trial]]) -> str:
    """Each family's trials are keyed by their seed."""
    failures = [line for family, trials in families.items() for line in _failures(family, trials)]
    columns = [_column(list(trials.values())) for trials in families.values()]
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    return "\n".join([*failures, "", table([["", *families], *rows])]).lstrip("\n")


def _failures(family: str, trials: Mapping[int, Trial]) -> Iterator[str]:
    for seed, trial in trials.items():
        times = defaultdict(list)
        for fault in trial.tally.faults:
            times[fault.kind].append(f"{fault.t:.1f}")
        if times:
            yield f"{family} {seed}: " + "; ".join(
                f"{kind} at {', '.join(at)} s" for kind, at in times.items()
            )


def _column(trials: list[Trial]) -> dict[str, str]:
    def scenes_with(*kinds: str) -> str:
        return str(sum(trial.tally.number(*kinds) > 0 for trial in trials))

    total = sum((trial.tally for trial in trials), Tally())
    measures = total.measures()
    tracked = share(sum(trial.tracked for trial in trials), sum(trial.sightings for trial in trials))
    return {
        "Scenes": str(len(trials)),
        "  with a lost sitter": scenes_with(*LOST),
        "  with a false alert": scenes_with("false alert"),
        "  with a stuck zone": scenes_with("stuck"),
        "  with a pet as occupant": scenes_with("pet"),
        "Median delay, s": cell(measures["median_delay_s"], ".1f"),
        "Time right": cell(measures["time_right"], ".1%"),
        "Count right": cell(measures["count_right"], ".1%"),
        "Mean count error": cell(measures["count_error"], ".2f"),
        "Identity switches": str(total.number("identity switch")),
        "Sightings tracked": cell(tracked, ".1%"),
    }
