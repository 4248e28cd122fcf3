"""Where things are published, and what the retained topics say."""

from collections.abc import Collection

from edge.outputs.contract import State
from edge.settings.names import slug
from edge.settings.schema import Settings

ROOT = "edgewatch"
ZONE_TOPICS = ("occupancy", "motion", "visible", "available")


def device_root(device_id: str) -> str:
    return f"{ROOT}/{device_id}/"


def group_root(group: str) -> str:
    return f"{ROOT}/group/{group}/"


def discovery_topic(prefix: str, device_id: str) -> str:
    return f"{prefix}/device/{slug(device_id)}/config"


def zone_names(settings: Settings) -> list[str]:
    return ["all", *settings.zones]


def state_topics(state: State, zones: Collection[str]) -> dict[str, str]:
    """Each topic below the device's root, with its payload. What is not known is left out."""
    values: dict[str, bool | str | None] = {}
    for kind in ZONE_TOPICS:
        for name in zones:
            if name in state.zones:
                values[f"zone/{name}/{kind}"] = getattr(state.zones[name], kind)
            elif kind == "available" and state.camera:
                values[f"zone/{name}/{kind}"] = False
    values |= {"tamper": state.tamper, "dark": state.dark, "tracking": state.tracking, "camera": state.camera}
    return {
        topic: ("ON" if value else "OFF") if isinstance(value, bool) else value
        for topic, value in values.items()
        if value is not None
    }
