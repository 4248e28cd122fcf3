from itertools import combinations

import numpy as np

from edge.evaluation.plot import chart


def test_crowded_labels_keep_clear_of_one_another():
    crowd = np.random.default_rng(0).uniform((0.3, 0.6), (3, 0.75), (18, 2))
    points = {f"method-{n}": tuple(point) for n, point in enumerate([*crowd, (0.1, 0.4), (40, 0.9)])}
    labels = [text for text in chart(points, "A $ title $").axes[0].texts if text.get_text()]
    assert {label.get_text(): label.xy for label in labels} == points
    assert not any(a.get_window_extent().overlaps(b.get_window_extent()) for a, b in combinations(labels, 2))
