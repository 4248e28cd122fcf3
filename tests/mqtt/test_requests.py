import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.errors import InputError
from edge.outputs.mqtt.discovery import describe
from edge.outputs.mqtt.requests import MAX_PAYLOAD_BYTES, Request, answer, parse
from edge.settings.catalog import declarations, public
from edge.settings.load import Layer
from edge.settings.remote import Stack
from edge.settings.tree import find, nest

seeded = settings(derandomize=True, deadline=None, max_examples=150, database=None)
LOCAL = Stack.local([Layer("--set", {"privacy": {"NAME": {"polygon": [[0, 0], [1, 0], [1, 1]]}}})])
words = st.sampled_from(sorted({name for key in declarations() for name in key} | {"request_id"})) | st.text(
    max_size=4
)
scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.floats(0, 1) | words
values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=8,
)
keys = st.sampled_from(list(declarations())).flatmap(lambda key: st.sampled_from([key, key, key[:-1]]))


def check(request):
    """Any settings that result can be published and stored, and differ only where they may."""
    json.loads(answer(request.id, error=request.error))
    with suppress(InputError):
        stack = LOCAL.patched(request.patch)
        json.dumps([public(stack.settings), describe(stack.settings), stack.records()], allow_nan=False)
        assert LOCAL.restored(json.loads(json.dumps(stack.records()))).settings == stack.settings
        remote = {"detector": {"enabled", "method"}, "occupancy": True, "zones": True, "ignore": True}
        assert stack.settings.model_dump(exclude=remote) == LOCAL.settings.model_dump(exclude=remote)


@seeded
@given(
    st.sampled_from(["config/set", "config/set/", "command/"]), st.text(max_size=8), st.binary(max_size=30)
)
def test_any_bytes_are_safe(topic, tail, payload):
    check(parse(topic + tail if topic.endswith("/") else topic, payload))


@seeded
@given(keys, values)
def test_any_value_for_any_key_is_safe(key, value):
    check(parse("config/set", json.dumps(nest(key, value)).encode()))
    check(parse(f"config/set/{'.'.join(key)}", json.dumps(value).encode()))


@seeded
@given(st.floats(0, 86400))
def test_a_valid_value_arrives_unchanged(seconds):
    request = parse("config/set/occupancy.clear_after_s", str(seconds).encode())
    assert LOCAL.patched(request.patch).settings.occupancy.clear_after_s == seconds


@pytest.mark.parametrize(
    ("key", "payload", "value"),
    [
        ("detector.enabled", b"OFF", False),
        ("detector.method", b"sigma-delta\n", "sigma-delta"),
        ("detector.method", b'"sigma-delta"', "sigma-delta"),
        ("occupancy.sensitivity", b"70.0", 70),
    ],
)
def test_plain_values_as_home_assistant_and_people_send_them(key, payload, value):
    assert (
        find(public(LOCAL.patched(parse(f"config/set/{key}", payload).patch).settings), key.split("."))
        == value
    )


def test_a_command_needs_no_payload():
    assert parse("command/clear", b"") == parse("command/clear", b"PRESS") == Request(command="clear")
    assert parse("command/clear", b'{"request_id": "a"}') == Request("a", "clear")


@pytest.mark.parametrize(
    ("payload", "cause"),
    [
        (b"{", "not valid JSON"),
        (b"[1]", "must be a JSON object"),
        (b"\xff", "not UTF-8"),
        (b" " * (MAX_PAYLOAD_BYTES + 1), "limit is 256 kB"),
        (b"[" * 200_000, "nested more than 8"),
        (b'{"request_id": {}}', "request_id"),
    ],
    ids=lambda text: str(text)[:20],
)
def test_a_malformed_message_is_refused_with_its_cause(payload, cause):
    assert cause in parse("config/set", payload).error
