"""From a tree to Settings, or to an error that names the key but no value: it may be a password."""

import re
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from edge.background import LEARNED_METHODS, create_model
from edge.errors import InputError
from edge.runtime.redact import HIDDEN, redact
from edge.settings.areas import MAX_AREAS
from edge.settings.catalog import ADDRESSES, NAMED, declared, is_table, suggestion
from edge.settings.detection import Detector, Occupancy
from edge.settings.names import check_name
from edge.settings.schema import Settings
from edge.settings.service import Mqtt, broker_address
from edge.settings.tree import Key, Tree, dotted, leaves

MAX_DEPTH = 8
_ENDS = "[[x, y], [x, y]]"
_HIDDEN_PART = re.compile(rf"(?:^|[:/?&#@]){re.escape(HIDDEN)}(?:@|$)")
WORDING = {
    "missing": "is missing",
    "string_type": "must be text, in quotes",
    "tuple_type": "must be a list, in square brackets",
    "too_short": "needs at least {min_length} items",
    "too_long": "may have at most {max_length} items",
    "greater_than_equal": "must be at least {ge:g}",
    "less_than_equal": "must be at most {le:g}",
    "float_parsing": "must be a number, such as 2.5, with no unit",
    "int_parsing": "must be a whole number, with no unit",
    "bool_parsing": "must be true or false",
    "value_error": "{error}",
}


class SettingError(InputError):
    def __init__(self, key: Key, problem: str) -> None:
        super().__init__(redact(f"{dotted(key)}: {problem}"))
        self.key = key


def validate(tree: Tree, running: Detector | None = None) -> Settings:
    """The method that is `running` is not made again: its model's file may be gone, and is not needed."""
    check_keys(tree)
    _check_nothing_hidden(tree)
    try:
        settings = Settings.model_validate(tree)
    except ValidationError as error:
        raise _explain(error.errors(include_input=False, include_url=False)[0]) from None
    _check_sizes(("occupancy",), settings.occupancy)
    for name, zone in settings.zones.items():
        _check_sizes(("zones", name), zone.rules(settings.occupancy))
    if not (running and running.same_model(settings.detector)):
        _check_options(settings.detector)
    _check_tls(settings.mqtt)
    _check_head(settings)
    return settings


def check_keys(table: Mapping[str, Any], above: Key = ()) -> None:
    """Refuse unknown keys, bad names and deep nesting, in a whole tree or a patch."""
    if len(above) == 1 and above[0] in NAMED:
        _check_areas(above[0], table)
    for name, value in table.items():
        key = (*above, name)
        if declaration := declared(key):
            _check_depth(key, value, MAX_DEPTH)
            if isinstance(value, bool) and declaration.kind in ("integer", "number"):
                raise SettingError(key, "must be a number")
            if isinstance(value, dict) and declaration.kind != "table":
                raise SettingError(key, "must be a value, not a table")
        elif not is_table(key):
            raise SettingError(key, f"unknown setting; {suggestion(key)}")
        elif isinstance(value, dict):
            check_keys(value, key)
        elif value is not None:
            heading = dotted(key) + (".NAME" if key[-1:] == key and name in NAMED else "")
            raise SettingError(key, f"must be a table of settings, as under [{heading}]")


def _check_nothing_hidden(tree: Tree) -> None:
    """What `edgewatch config` prints is valid TOML, but lacks the passwords."""
    for key, value in leaves(tree):
        secret = value == HIDDEN and (declaration := declared(key)) and declaration.kind == "secret"
        if secret or (key in ADDRESSES and _HIDDEN_PART.search(str(value))):
            raise SettingError(
                key,
                f"has {HIDDEN} where a password was hidden; put it back, or use `edgewatch backup`",
            )


def _check_areas(kind: str, areas: Mapping[str, Any]) -> None:
    # A patch may delete every area and add as many.
    if len(areas) > 2 * MAX_AREAS:
        raise SettingError((kind,), WORDING["too_long"].format(max_length=MAX_AREAS))
    for name, area in areas.items():
        if name in ("polygon", "points") and isinstance(area, list):
            noun = "line" if kind == "lines" else "area"
            raise SettingError((kind, name), f"the {noun} needs a name, as in [{kind}.door]")
        if isinstance(area, dict) and kind == "lines" and "polygon" in area:
            raise SettingError((kind, name, "polygon"), f"a line has no polygon, but points = {_ENDS}")
        if isinstance(area, dict) and kind != "lines" and "points" in area:
            raise SettingError((kind, name, "points"), "an area has a polygon; points are for [lines.NAME]")
        if kind == "zones" and name.lower() == "all":
            raise SettingError((kind, name), "the zone 'all' always exists; its rules are under [occupancy]")
        try:
            check_name(name)
        except ValueError as error:
            raise SettingError((kind, name), str(error)) from None


def _check_depth(key: Key, value: Any, levels: int) -> None:
    if isinstance(value, dict | list):
        if not levels:
            raise SettingError(key, f"is nested more than {MAX_DEPTH} deep")
        for item in value.values() if isinstance(value, dict) else value:
            _check_depth(key, item, levels - 1)


def _explain(error: Mapping[str, Any]) -> SettingError:
    key = tuple(part for part in error["loc"] if isinstance(part, str))
    positions = [part for part in error["loc"] if isinstance(part, int)]
    wording = WORDING.get(error["type"])
    problem = wording.format(**error.get("ctx", {})) if wording else error["msg"]
    problem = problem.replace("Input should", "must").replace("String should", "must")
    if positions and key[-1] == "polygon":
        problem = f"corner {positions[0] + 1} must be [x, y], in fractions of the picture from 0 to 1"
    elif key[-1:] == ("points",) and error["type"] not in ("missing", "value_error"):
        problem = f"must be the line's two ends, as {_ENDS}, in fractions of the picture from 0 to 1"
    elif positions:
        problem = f"item {positions[0] + 1}: {problem}"
    return SettingError(key, problem)


def _check_sizes(key: Key, rules: Occupancy) -> None:
    if rules.min_size > rules.max_size:
        raise SettingError(
            (*key, "min_size"),
            f"is above {dotted((*key, 'max_size'))} ({rules.max_size:g}), so nothing could count",
        )


def _check_options(detector: Detector) -> None:
    if detector.options or detector.method in LEARNED_METHODS:
        try:
            create_model(detector.method, **detector.options)
        except (TypeError, ValueError) as error:
            raise SettingError(("detector", "options"), str(error)) from None


def _check_tls(mqtt: Mqtt) -> None:
    if mqtt.key_file and not mqtt.cert_file:
        raise SettingError(("mqtt", "key_file"), "needs mqtt.cert_file")
    if mqtt.broker and (mqtt.ca_file or mqtt.cert_file) and not broker_address(mqtt.broker).tls:
        raise SettingError(("mqtt", "broker"), "must begin with mqtts:// for the certificates to be used")


def _check_head(settings: Settings) -> None:
    head = settings.head
    if head.driven and not settings.pantilt.enabled:
        raise SettingError(
            ("head", "driver"), "needs pantilt.enabled, since the head is steered by the picture"
        )
    if head.driver == "simulated" and settings.source.url != "simulated":
        raise SettingError(("head", "driver"), 'a simulated head can only turn source.url = "simulated"')
    if head.driver == "onvif" and not head.url.lower().startswith("http://"):
        raise SettingError(("head", "url"), "must be the camera's ONVIF address, which begins with http://")
    if head.mode != "still" and not head.driven:
        raise SettingError(("head", "mode"), "needs head.driver, which can only be set on the device itself")
