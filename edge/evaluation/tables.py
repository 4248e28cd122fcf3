"""What `evaluate` prints."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from edge.evaluation.accuracy import Result
from edge.evaluation.measures import Measures, average_ranks

_HEADINGS = {
    "recall": "Recall",
    "specificity": "Specificity",
    "fpr": "FPR",
    "fnr": "FNR",
    "pwc": "PWC",
    "precision": "Precision",
    "f_measure": "F-measure",
    "shadow_fpr": "Shadow FPR",
}


def as_text(results: Sequence[Result]) -> str:
    tables = [_details(result) for result in results]
    if len(results) > 1:
        rows = [
            [result.method, f"{rank:.2f}", *_cells(result.overall), f"{result.ms_per_frame:.2f}"]
            for result, rank in _ranked(results)
        ]
        tables.append(table([["Ranking", "Average rank", *_HEADINGS.values(), "ms a frame"], *rows]))
    return "\n\n".join(tables)


def as_json(results: Sequence[Result], *, raw: bool) -> dict[str, Any]:
    methods = [
        {
            "method": result.method,
            "average_rank": rank,
            "ms_per_frame": result.ms_per_frame,
            "overall": result.overall,
            "categories": result.categories,
            "sequences": [
                {
                    "category": score.sequence.category,
                    "name": score.sequence.name,
                    "frames_scored": len(score.sequence.labels),
                    **score.counts.measures(),
                    "pixels": asdict(score.counts),
                }
                for score in result.scores
            ],
        }
        for result, rank in _ranked(results)
    ]
    return {"raw": raw, "methods": methods}


def _ranked(results: Sequence[Result]) -> list[tuple[Result, float]]:
    ranks = average_ranks({result.method: result.categories for result in results})
    return sorted(((result, ranks[result.method]) for result in results), key=lambda pair: pair[1])


def _details(result: Result) -> str:
    rows = [[result.method, *_HEADINGS.values()]]
    for category, measures in result.categories.items():
        scores = [score for score in result.scores if score.sequence.category == category]
        rows += [[f"{category}/{s.sequence.name}", *_cells(s.counts.measures())] for s in scores]
        if len(scores) > 1:
            rows.append([f"{category}, mean", *_cells(measures)])
    if len(result.categories) > 1:
        rows.append(["overall", *_cells(result.overall)])
    return f"{table(rows)}\n{result.ms_per_frame:.2f} ms of CPU a frame"


def _cells(measures: Measures) -> list[str]:
    return [cell(measures[name], ".4f") for name in _HEADINGS]


def cell(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, form)


def table(rows: Sequence[Sequence[str]]) -> str:
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join("  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows)
