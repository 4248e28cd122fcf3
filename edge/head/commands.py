"""Reads the arguments of the command `look`."""

from collections.abc import Mapping
from typing import Any

from edge.errors import InputError
from edge.settings.schema import Settings

_USAGE = 'look takes {"yaw_deg": 20, "pitch_deg": 5} or {"preset": "door"}'
_LIMITS = {"yaw_deg": 360, "pitch_deg": 90}


def view_of(
    arguments: Mapping[str, Any], settings: Settings, present: tuple[float, float]
) -> tuple[float, float]:
    """Yaw and pitch from home. One that is left out stays as it is at `present`."""
    if set(arguments) == {"preset"} and isinstance(name := arguments["preset"], str):
        if name in settings.presets:
            return settings.presets[name].view
        if name == "home":
            return 0, 0
        known = ", ".join(dict.fromkeys(["home", *settings.presets]))
        raise InputError(f"preset: there is no {name[:80]!r}; the presets are {known}")
    if not arguments or not arguments.keys() <= _LIMITS.keys():
        raise InputError(_USAGE)
    for key, value in arguments.items():
        if type(value) not in (int, float) or not abs(value) <= _LIMITS[key]:
            raise InputError(f"{key}: must be a number from -{_LIMITS[key]} to {_LIMITS[key]}")
    return arguments.get("yaw_deg", present[0]), arguments.get("pitch_deg", present[1])
