"""Reads what arrives on `config/set` and `command/`. Whatever the bytes, it gives a Request."""

import json
from dataclasses import dataclass, field
from typing import Any

from edge.errors import InputError
from edge.settings.load import parse_key
from edge.settings.tree import Tree, nest
from edge.settings.validate import MAX_DEPTH

MAX_PAYLOAD_BYTES = 256 << 10
MAX_ID_LENGTH = 128
CONFIG, COMMAND = "config/set", "command/"
RequestId = str | int | None


@dataclass(frozen=True)
class Request:
    """A command if it has a name, and otherwise a patch, unless it has an error."""

    id: RequestId = None
    command: str | None = None
    patch: Tree = field(default_factory=dict)
    error: str = ""
    arguments: Tree = field(default_factory=dict)


def result_topic(topic: str) -> str:
    return "config/result" if topic.startswith(CONFIG) else "command_result"


def parse(topic: str, payload: bytes) -> Request:
    """`topic` is what follows the device's or the group's root."""
    try:
        text = _text(payload)
        if topic == CONFIG:
            patch = _object(text)
            return Request(_take_id(patch), patch=patch)
        if topic.startswith(CONFIG):
            return Request(patch=_one_value(topic.removeprefix(f"{CONFIG}/"), text))
        arguments = _object(text) if text.startswith("{") else {}
        return Request(_take_id(arguments), topic[len(COMMAND) :], arguments=arguments)
    except InputError as error:
        return Request(error=str(error))


def answer(request_id: RequestId, *, error: str = "", warning: str = "") -> str:
    remarks = {name: text for name, text in (("error", error), ("warning", warning)) if text}
    return json.dumps({"request_id": request_id, "ok": not error, **remarks})


def _text(payload: bytes) -> str:
    if len(payload) > MAX_PAYLOAD_BYTES:
        raise InputError(f"the message is too large: the limit is {MAX_PAYLOAD_BYTES >> 10} kB")
    try:
        return payload.decode("utf-8-sig").strip()
    except UnicodeDecodeError:
        raise InputError("the message is not UTF-8 text") from None


def _object(text: str) -> Tree:
    try:
        value = json.loads(text)
    except RecursionError:
        raise InputError(f"the message is nested more than {MAX_DEPTH} deep") from None
    except ValueError as error:
        raise InputError(f"the message is not valid JSON: {error}") from None
    if not isinstance(value, dict):
        raise InputError('the message must be a JSON object, such as {"occupancy": {"sensitivity": 60}}')
    return value


def _take_id(message: Tree) -> RequestId:
    given: Any = message.pop("request_id", None)
    if given is None or (isinstance(given, str | int) and len(str(given)) <= MAX_ID_LENGTH):
        return given
    raise InputError(f"request_id: must be a whole number, or text of at most {MAX_ID_LENGTH} characters")


def _one_value(dotted_key: str, text: str) -> Tree:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        value = text
    return nest(parse_key(dotted_key), value)
