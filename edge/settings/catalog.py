"""The declarations as plain data, for the parser, the docs, Home Assistant and the page."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from operator import attrgetter
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import BaseModel, SecretStr
from pydantic.fields import FieldInfo

from edge.background import CORE_METHODS
from edge.runtime.redact import redact, shown
from edge.settings.schema import Settings
from edge.settings.tree import Key, Tree, dotted, leaves, put

AREAS = ("zones", "lines", "ignore", "privacy")
NAMED = (*AREAS, "presets")
"""The sections whose tables the user names."""
ANY_NAME = "NAME"
ADDRESSES = {("source", "url"), ("mqtt", "broker"), ("head", "url")}
"""The settings that may have a secret anywhere in them."""
Kind = Literal["switch", "integer", "number", "choice", "text", "secret", "list", "table"]
KINDS: dict[Any, Kind] = {
    bool: "switch",
    int: "integer",
    float: "number",
    str: "text",
    SecretStr: "secret",
    Literal: "choice",
    tuple: "list",
    list: "list",
    dict: "table",
}


@dataclass(frozen=True)
class Declaration:
    key: Key
    """Within an area, the area's name is ANY_NAME."""
    kind: Kind
    default: Any
    """None where there is none."""
    help: str
    unit: str
    remote: bool
    path: bool
    minimum: float | None
    maximum: float | None
    choices: tuple[Any, ...]
    """What a control should offer."""


@cache
def declarations() -> dict[Key, Declaration]:
    return {declaration.key: declaration for declaration in _walk(Settings, ())}


def declared(key: Key) -> Declaration | None:
    """The declaration of this key, or of the table setting that it lies in."""
    key = _general(key)
    table = declarations().get(key[:2])
    return table if table and table.kind == "table" else declarations().get(key)


def controls(settings: Settings) -> list[Declaration]:
    """The single settings for which a remote control should be offered."""
    absent = NAMED if settings.head.driven else (*NAMED, "head")
    return [one for one in declarations().values() if one.remote and one.key[0] not in absent]


def is_table(key: Key) -> bool:
    """Whether this is a section or an area."""
    return any(known[: len(key)] == _general(key) != known for known in declarations())


def suggestion(key: Key) -> str:
    """For an unknown key: the one that was most likely meant, or else all that could stand in its place."""
    if key[:-1] == ("mqtt",) and key[-1] in ("host", "port", "server", "url"):
        return 'did you mean mqtt.broker = "mqtt://host:port"?'
    parts = (*key[:-1], *re.split(r"[./]", key[-1], maxsplit=2))
    if parts != key and declared(parts):
        return f"did you mean {dotted(parts)}? In JSON, each part of a key is an object of its own"
    in_area = key[0] in NAMED and len(key) > 2
    known = [
        (known[0], key[1], *known[2:]) if known[0] in NAMED and len(key) > 2 else known
        for known in declarations()
        if known[0] == key[0] or not in_area
    ]
    siblings = {
        other[len(key) - 1]: other[: len(key)] for other in known if key[:-1] == other[:-1][: len(key) - 1]
    }
    everywhere = {other[-1]: other for other in reversed(known)}
    name = key[-1][:80].lower()
    for candidates, cutoff in ((siblings, 0.7), (everywhere, 0.8), (siblings, 0.55)):
        for match in get_close_matches(name, candidates, 1, cutoff):
            return f"did you mean {dotted(candidates[match])}?"
    return f"the choices here are {', '.join(siblings)}"


def public(settings: Settings) -> Tree:
    """The settings as JSON, with no secret in them."""
    tree: Tree = {}
    for key, value in leaves(settings.model_dump(mode="json", exclude_none=True)):
        declaration = declared(key)
        if not (declaration and declaration.kind == "secret"):
            hide = shown if key in ADDRESSES else redact
            put(tree, key, hide(value) if isinstance(value, str) else value)
    return tree


def secret_files(settings: Settings) -> list[Path]:
    """The password files, certificates and keys that the settings name."""
    keys = [
        key for key, declaration in declarations().items() if declaration.path and key[-1].endswith("_file")
    ]
    return [Path(name) for key in keys if (name := attrgetter(".".join(key))(settings))]


def _general(key: Key) -> Key:
    return (key[0], ANY_NAME, *key[2:]) if key[0] in NAMED and len(key) > 1 else key


def _walk(section: type[BaseModel], above: Key) -> Iterator[Declaration]:
    for name, field in section.model_fields.items():
        if not above and name in NAMED:
            yield from _walk(get_args(field.annotation)[1], (name, ANY_NAME))
        elif isinstance(field.default, BaseModel):
            yield from _walk(type(field.default), (*above, name))
        else:
            yield _describe((*above, name), field)


def _describe(key: Key, field: FieldInfo) -> Declaration:
    annotation: Any = field.annotation
    while get_origin(annotation) is Annotated or type(None) in get_args(annotation):
        annotation = get_args(annotation)[0]
    kind = KINDS.get(get_origin(annotation) or annotation, "text")
    choices = get_args(annotation) if kind == "choice" else ()
    if key == ("detector", "method"):
        kind, choices = "choice", tuple(CORE_METHODS)
    extra = field.json_schema_extra if isinstance(field.json_schema_extra, dict) else {}
    return Declaration(
        key=key,
        kind=kind,
        default=None if field.is_required() or kind == "secret" else field.default,
        help=field.description or "",
        unit=str(extra.get("unit", "")),
        remote=bool(extra.get("remote")) and key[0] != "privacy",
        path=bool(extra.get("path")),
        minimum=_bound(field, "ge", "gt"),
        maximum=_bound(field, "le", "lt"),
        choices=choices,
    )


def _bound(field: FieldInfo, *names: str) -> float | None:
    return next(
        (getattr(rule, name) for rule in field.metadata for name in names if hasattr(rule, name)), None
    )
