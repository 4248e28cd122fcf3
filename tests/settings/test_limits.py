"""Keys that would cost gigabytes to read, by each way in."""

import tracemalloc

import pytest

from edge.errors import InputError
from edge.outputs.mqtt.requests import parse
from edge.settings.areas import MAX_AREAS, MAX_POINTS
from edge.settings.catalog import AREAS
from edge.settings.detection import Occupancy
from edge.settings.load import load_settings, read_layers
from edge.settings.remote import Stack

DEEP = "a." * 4000 + "a"


@pytest.fixture
def file(tmp_path):
    return tmp_path / "home.toml"


def refusal(action):
    """The error's words. Getting to it must take little memory."""
    tracemalloc.start()
    try:
        with pytest.raises(InputError) as caught:
            action()
        assert tracemalloc.get_traced_memory()[1] < 5e6
    finally:
        tracemalloc.stop()
    assert len(str(caught.value)) < 500
    return str(caught.value)


@pytest.mark.parametrize(
    "text",
    [
        f"{DEEP} = 1",
        f"[{DEEP}]\nb = 1",
        f"[[{DEEP}]]",
        f"x = {{{DEEP} = 1}}",
        DEEP,
        '"a#" . \'b"\' .\t' * 2000 + "c = 1",
        f'x = """a\\"""b""""\ny = \'\'\'"\'\'\'\' # it\'s\n{DEEP} = 1',
    ],
    ids=lambda text: text[:12],
)
def test_a_deeply_dotted_key_in_a_file(file, text):
    file.write_text(text)
    assert refusal(lambda: load_settings(file, [])).endswith("home.toml: is nested more than 8 deep")


@pytest.mark.parametrize("line", ["[{}.a.a.a.a.a.a.a]\n", "{}.1.1.1.1.1.1.1 = 1\n"])
def test_a_great_many_keys_in_a_file(file, line):
    file.write_text("".join(map(line.format, range(3000))))
    assert "more than 20,000 keys" in refusal(lambda: load_settings(file, []))


@pytest.mark.parametrize(
    "assignment",
    [
        f"detector.options={{{DEEP} = 1}}",
        f"occupancy.sensitivity=1\n{DEEP} = 1",
        "detector.options=" + "{a.a.a.a.a.a.a.a.a.a.a.a = " * 100 + "1" + "}" * 100,
    ],
    ids=lambda text: text[:24],
)
def test_a_deep_value_on_the_command_line(assignment):
    words = refusal(lambda: load_settings(None, [assignment]))
    assert words.startswith("--set: ") and words.endswith("is nested more than 8 deep")


@pytest.mark.parametrize("above", ["", "occupancy.", "zones.", "zones.hall.polygon.", "detector.options."])
def test_a_deep_key_on_the_command_line_in_a_topic_or_in_a_patch(above):
    stack, key = Stack.local(read_layers(None, [])), above + DEEP
    nested = "".join(f'{{"{part}":' for part in key.split(".")[:500]) + "1" + "}" * 500
    refusal(lambda: load_settings(None, [f"{key}=1"]))
    refusal(lambda: stack.patched(parse(f"config/set/{key}", b"1").patch))
    refusal(lambda: stack.patched(parse("config/set", f'{{"{key}": 1}}'.encode()).patch))
    refusal(lambda: stack.patched(parse("config/set", nested.encode()).patch))


@pytest.mark.parametrize("quote", ['"', "'", '"""', "'''"])
def test_dots_in_text_and_comments_are_no_keys(file, quote):
    file.write_text(f"# {DEEP}\nmqtt.password = {quote}{DEEP}{quote}")
    settings = load_settings(file, [f"web.password={DEEP}"])
    assert settings.mqtt.password.get_secret_value() == settings.web.password.get_secret_value() == DEEP


def test_the_largest_configuration_is_within_the_limits(file):
    polygon = "[[0.9, 0.9], [0.9, 0.1],\n" + "[0.1, 0.1],\n" * (MAX_POINTS - 2) + "]"
    lines = [
        f"{kind}.a{number}.polygon = {polygon}"
        for kind in set(AREAS) - {"lines"}
        for number in range(MAX_AREAS)
    ]
    lines += [f"lines.a{number}.points = [[0, 0], [1, 1]]" for number in range(MAX_AREAS)]
    lines += [
        f"zones.a{number}.{key} = {value!r}"
        for number in range(MAX_AREAS)
        for key, value in Occupancy().model_dump(mode="json").items()
    ]
    file.write_text("\n".join(lines))
    assert len(load_settings(file, []).zones) == MAX_AREAS
