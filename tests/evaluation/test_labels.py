import pytest

from edge.errors import InputError
from edge.evaluation.labels import read_labels
from edge.evaluation.spans import Span


@pytest.fixture
def read(tmp_path):
    def read(text):
        file = tmp_path / "hall.txt"
        file.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_labels(file, ["Café table", "door"], 4000)

    return read


@pytest.mark.parametrize(
    ("text", "span"),
    [
        ("0-12 nobody", Span(0, 12, False)),
        ("0 12 0 people", Span(0, 12, False)),
        ("\ufeff# Monday\r\n\r\n 0:05 \u2013 1:30.5\tPeople # two? \r\n", Span(5, 90.5, True)),
        ("5s to 1:00:01: 1 person", Span(5, 3601, True, 1)),
        ("61:00-END\u00a02", Span(3660, 4000, True, 2)),
        ("0-4001 people in all", Span(0, 4000, True)),
        ("1-2 nobody in cafe\u0301  table", Span(1, 2, False, zone="Café table")),
    ],
)
def test_ways_to_write_a_span(read, text, span):
    assert read(text) == [span]


def test_what_one_zone_implies_of_another(read):
    assert set(read("0-9 nobody\n9-20 2 people in door")) == {
        Span(0, 9, False),
        Span(0, 9, False, zone="door"),
        Span(9, 20, True),
        Span(9, 20, True, 2, "door"),
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("# nothing", "has no labels"),
        ("\n0-5 cat", "line 2: cannot read '0-5 cat'"),
        ("0-1:75 people", "cannot read"),
        ("0-1,5 people", "cannot read"),
        ("9-5 people", "must end after"),
        ("0-5000 people", "lasts 4000.0 s"),
        ("4000-end people", "past the end"),
        ("0-5 people in sofa", "no zone 'sofa', only: all, Café table, door"),
        ("0-9 nobody\n8-20 people in door", "lines 1 and 2 overlap"),
        ("0-9 1 person\n8-20 2 people", "lines 1 and 2 overlap"),
        ("0-9 3 in door\n8-20 2 people", "lines 1 and 2 overlap"),
        ("0-9 nobody".encode("utf-16"), "not UTF-8"),
        pytest.param("0-9 nobody\n" * 1001, "at most 1000", id="long"),
    ],
)
def test_mistakes_are_named(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)
