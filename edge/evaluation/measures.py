"""CDnet's measures (Goyette et al. 2012), and how they are averaged and ranked."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass
from statistics import fmean

import cv2

from edge.frame import Bytes

SHADOW, MOVING = 50, 255
"""Labels up to SHADOW are background. Those between the two (85 and 170) are not scored."""

HIGHER_IS_BETTER = {
    "recall": True,
    "specificity": True,
    "fpr": False,
    "fnr": False,
    "pwc": False,
    "precision": True,
    "f_measure": True,
}
"""The seven measures that rank a method."""

Measures = dict[str, float | None]
"""The seven and `shadow_fpr`. None where the ground truth has nothing to measure it on."""


@dataclass
class Counts:
    tp: int = 0
    fp: int = 0
    fn: int = 0
    tn: int = 0
    shadow: int = 0
    shadow_fp: int = 0

    def add(self, truth: Bytes, mask: Bytes, roi: Bytes | None = None) -> None:
        """Count one frame. `mask` and `roi` hold 0 and 255."""
        labels = _histogram(truth, roi)
        found = _histogram(truth, mask if roi is None else mask & roi)
        false_positives = sum(found[: SHADOW + 1])
        self.tp += found[MOVING]
        self.fn += labels[MOVING] - found[MOVING]
        self.fp += false_positives
        self.tn += sum(labels[: SHADOW + 1]) - false_positives
        self.shadow += labels[SHADOW]
        self.shadow_fp += found[SHADOW]

    def measures(self) -> Measures:
        tp, fp, fn, tn, shadow, shadow_fp = astuple(self)
        return {
            "recall": _ratio(tp, tp + fn),
            "specificity": _ratio(tn, tn + fp),
            "fpr": _ratio(fp, fp + tn),
            "fnr": _ratio(fn, tp + fn),
            "pwc": _ratio(100 * (fn + fp), tp + fp + fn + tn),
            # Finding nothing where there was something must not drop out of an average.
            "precision": _ratio(tp, tp + fp or fn),
            "f_measure": _ratio(2 * tp, 2 * tp + fp + fn),
            "shadow_fpr": _ratio(shadow_fp, shadow),
        }


def average(rows: Sequence[Measures]) -> Measures:
    return {name: _mean(row[name] for row in rows) for name in rows[0]}


def average_ranks(methods: Mapping[str, Mapping[str, Measures]]) -> dict[str, float]:
    """From each method's measures by category, its rank on each measure in each category, averaged."""
    ranks = {}
    for method, categories in methods.items():
        ranks[method] = fmean(
            _mean(
                _rank(name, own, [other[category] for other in methods.values()]) for name in HIGHER_IS_BETTER
            )
            or 1
            for category, own in categories.items()
        )
    return ranks


def _rank(name: str, own: Measures, everyone: Sequence[Measures]) -> float | None:
    """1 is best. Equals share the mean of their places."""
    value, others = own[name], [other for row in everyone if (other := row[name]) is not None]
    if value is None:
        return None
    better = sum(other > value if HIGHER_IS_BETTER[name] else other < value for other in others)
    return better + (others.count(value) + 1) / 2


def _histogram(truth: Bytes, where: Bytes | None) -> list[int]:
    counts: list[int] = cv2.calcHist([truth], [0], where, [256], [0, 256]).ravel().astype(int).tolist()
    return counts


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None
