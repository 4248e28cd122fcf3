"""Where things are published, and what the retained topics say."""

import json
from collections.abc import Collection

from edge.outputs.contract import State
from edge.settings.names import slug
from edge.settings.schema import Settings

ROOT = "edgewatch"
ZONE_TOPICS = ("occupancy", "motion", "count", "visible", "available")
LABEL_TOPICS = ("animal", "vehicle")
"""A zone has these only with a recognition model."""


def device_root(device_id: str) -> str:
    return f"{ROOT}/{device_id}/"


def group_root(group: str) -> str:
    return f"{ROOT}/group/{group}/"


def discovery_topic(prefix: str, device_id: str) -> str:
    return f"{prefix}/device/{slug(device_id)}/config"


def zone_names(settings: Settings) -> list[str]:
    return ["all", *settings.zones]


def zone_topics(recognition: bool) -> tuple[str, ...]:
    """`available` comes last, since it vouches for the others."""
    return (*LABEL_TOPICS, *ZONE_TOPICS) if recognition else ZONE_TOPICS


def line_topic(name: str) -> str:
    return f"line/{name}/crossing"


def rules_topic(zone: str) -> str:
    return f"zone/{zone}/rules"


def rule_topics(settings: Settings) -> dict[str, str]:
    """What is in force in each zone, whether it is the zone's own or the default."""
    return {
        rules_topic(name): json.dumps(
            {"enabled": zone.enabled, **zone.rules(settings.occupancy).model_dump()}
        )
        for name, zone in settings.zones.items()
    }


def state_topics(
    state: State, zones: Collection[str], kinds: Collection[str] = ZONE_TOPICS
) -> dict[str, str]:
    """Each topic below the device's root, with its payload. What is not known is left out."""
    values: dict[str, bool | str | None] = {}
    for kind in kinds:
        for name in zones:
            if name in state.zones:
                value = getattr(state.zones[name], kind)
                values[f"zone/{name}/{kind}"] = str(value) if kind == "count" else bool(value)
            elif kind == "available" and state.camera:
                values[f"zone/{name}/{kind}"] = False
    values |= {"tamper": state.tamper, "dark": state.dark, "tracking": state.tracking, "camera": state.camera}
    values |= {"head": state.head, "light": None if state.light is None else str(state.light)}
    return {
        topic: ("ON" if value else "OFF") if isinstance(value, bool) else value
        for topic, value in values.items()
        if value is not None
    }
