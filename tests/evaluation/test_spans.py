import pytest

from edge.evaluation.spans import Span, score
from edge.occupancy.events import Event

VISIT = [Span(0, 20, False), Span(20, 60, True, 1), Span(60, 100, False)]


def scored(*times, spans=VISIT, more=()):
    """The zone turns on and off by turns."""
    events = [Event("occupancy", "off" if n % 2 else "on", t, "all") for n, t in enumerate(times)]
    return score("all", spans, [*events, *more], clear_after_s=10)


class Count:
    zone = "all"

    def __init__(self, t, count):
        self.as_json = lambda: {"type": "count", "zone": "all", "state": "changed", "t": t, "count": count}


@pytest.mark.parametrize(
    ("times", "faults"),
    [
        ((21, 70), []),
        ((18.5, 72), []),
        ((61, 71), []),
        ((), [(20, "missed")]),
        ((21, 40), [(40, "dropped")]),
        ((21, 40, 50, 70), [(40, "dropped")]),
        ((5, 16, 21, 70), [(5, "false alert")]),
        ((9, 21), [(9, "false alert"), (20, "missed")]),
        ((21, 70, 80), [(80, "false alert")]),
        ((21, 90), [(72, "stuck")]),
        ((5,), [(5, "false alert"), (72, "stuck")]),
    ],
)
def test_faults(times, faults):
    assert scored(*times).faults == faults


def test_measures_leave_out_the_time_that_a_zone_takes_to_clear():
    measures = scored(23, 90).measures()
    assert (measures["found"], measures["longest_delay_s"], measures["stuck_s"]) == (1, 3, 18)
    assert (measures["scored_s"], measures["time_right"]) == (88, round((88 - 3 - 18) / 88, 4))


def test_other_times_and_zones_are_not_scored():
    spans = [Span(20, 30, True), Span(0, 90, False, zone="sofa")]
    tally = scored(2, 12, 20, 80, spans=spans, more=[Event("occupancy", "off", 25, "sofa")])
    assert (tally.faults, tally.scored_s, tally.right_s) == ([], 10, 10)


def test_spans_that_touch_are_one_visit_and_counts_have_time_to_settle():
    spans = [Span(0, 12, True, 1), Span(12, 24, True, 3), Span(24, 50, True)]
    measures = scored(1, spans=spans, more=[Count(1, 1), Count(19, 3)]).measures()
    assert (measures["visits"], measures["count_right"], measures["count_error"]) == (1, 0.75, 0.5)


def test_without_count_events_the_count_is_zero():
    measures = scored(21, 70).measures()
    assert (measures["count_right"], measures["count_error"]) == (0, 1)
