"""Describes the device to Home Assistant. Users' names go into names and topics, never into templates."""

import json
from typing import Any

from edge import __version__
from edge.outputs.mqtt.outbox import DROPPED, RESTORED, event_type
from edge.outputs.mqtt.topics import LABEL_TOPICS, device_root, line_topic, rules_topic, zone_names
from edge.settings.catalog import ANY_NAME, Declaration, controls, declarations
from edge.settings.names import slug
from edge.settings.schema import Settings

Component = dict[str, Any]
EVENT_STATES = {
    **dict.fromkeys(("occupancy", "motion", "visible", "tamper", "dark", *LABEL_TOPICS), ("on", "off")),
    "count": ("changed",),
    "crossing": ("in", "out"),
    "tracking": ("ok", "lost", "check_zones"),
    "camera": ("ok", "lost"),
    "head": ("ok", "jammed", "silent"),
}
EVENT_TYPES = [event_type(kind, state) for kind, states in EVENT_STATES.items() for state in states]
MEASUREMENTS: dict[str, Component] = {
    "fps": {"name": "Frame rate", "unit_of_measurement": "fps"},
    "cpu_percent": {"name": "CPU", "unit_of_measurement": "%"},
    "temperature_c": {"name": "Temperature", "unit_of_measurement": "°C", "device_class": "temperature"},
    "skipped_frames": {"name": "Skipped frames", "state_class": "total_increasing"},
}
BUTTONS = {
    "relearn": "Relearn the empty scene",
    "clear": "Clear occupancy",
    "confirm_zones": "Confirm zones",
    "reset_tuning": "Reset tuning",
}
ICONS = {"count": "mdi:account-multiple", "animal": "mdi:paw", "vehicle": "mdi:car"}
LABELS = {("detector", "enabled"): "Detection", ("pictures", "paused"): "Pause pictures"}
"""A control is named after its key, unless it is listed here."""


def describe(settings: Settings, *, recognition: bool = False) -> dict[str, Any]:
    """The payload of the device's discovery topic."""
    root, unique = device_root(settings.device.id), f"edgewatch_{slug(settings.device.id)}"
    components = _detections(settings, root, recognition) | _lines(settings, root) | _diagnostics(root)
    if settings.mqtt.remote_config:
        components |= _controls(settings, root) | _zone_controls(settings, root)
    if settings.head.driven:
        components |= _head(settings, root)
    if settings.mqtt.snapshots:
        components |= _pictures(root)
    for name, component in components.items():
        component["unique_id"] = f"{unique}_{name}"
        component["availability"] = [{"topic": f"{root}availability"}, *component.get("availability", [])]
        component["availability_mode"] = "all"
    device = {
        "identifiers": [unique],
        "name": settings.device.name or settings.device.id,
        "manufacturer": "edgewatch",
        "model": "Camera occupancy sensor",
        "sw_version": __version__,
    }
    if settings.web.enabled and settings.web.link():
        device["configuration_url"] = settings.web.link()
    return {
        "device": device,
        "origin": {"name": "edgewatch", "sw_version": __version__},
        "components": components,
    }


def _detections(settings: Settings, root: str, recognition: bool) -> dict[str, Component]:
    camera = _needs(f"{root}camera", "ok", "lost")

    def sensor(name: str, topic: str, *needs: Component, **more: Any) -> Component:
        return {
            "platform": "binary_sensor",
            "name": name,
            "state_topic": root + topic,
            "availability": [camera, *needs],
            **more,
        }

    kinds: dict[str, Component] = {kind: {"device_class": kind} for kind in ("occupancy", "motion")}
    kinds["count"] = {"platform": "sensor", "state_class": "measurement", "icon": ICONS["count"]}
    if recognition:
        kinds |= {kind: {"icon": ICONS[kind]} for kind in LABEL_TOPICS}
    components = {}
    for zone in zone_names(settings):
        known = _needs(f"{root}zone/{zone}/available", "ON", "OFF")
        for kind, looks in kinds.items():
            name = kind.capitalize() if zone == "all" else f"{zone} {kind}"
            components[f"zone_{slug(zone)}_{kind}"] = sensor(name, f"zone/{zone}/{kind}", known, **looks)
        if zone != "all":
            components[f"zone_{slug(zone)}_visible"] = sensor(
                f"{zone} in view", f"zone/{zone}/visible", entity_category="diagnostic"
            )
    return components | {
        "tamper": sensor("Tamper", "tamper", device_class="tamper"),
        "dark": sensor("Dark", "dark", icon="mdi:weather-night"),
        # Not of the class illuminance, which must be in lux.
        "light": sensor(
            "Light level",
            "light",
            platform="sensor",
            unit_of_measurement="%",
            state_class="measurement",
            icon="mdi:brightness-6",
        ),
        "event": {
            "platform": "event",
            "name": "Event",
            "state_topic": f"{root}event",
            "event_types": [*EVENT_TYPES, RESTORED, DROPPED],
        },
    }


def _lines(settings: Settings, root: str) -> dict[str, Component]:
    return {
        f"line_{slug(name)}_crossing": {
            "platform": "event",
            "name": f"{name} crossing",
            "state_topic": root + line_topic(name),
            "event_types": [event_type("crossing", way) for way in EVENT_STATES["crossing"]],
            "icon": "mdi:swap-horizontal",
        }
        for name in settings.lines
    }


def _diagnostics(root: str) -> dict[str, Component]:
    components: dict[str, Component] = {
        "camera": {
            "platform": "binary_sensor",
            "name": "Camera",
            "device_class": "connectivity",
            "state_topic": f"{root}camera",
            "payload_on": "ok",
            "payload_off": "lost",
        },
        "tracking": {
            "platform": "sensor",
            "name": "Tracking",
            "device_class": "enum",
            "options": EVENT_STATES["tracking"],
            "state_topic": f"{root}tracking",
            "availability": [_needs(f"{root}camera", "ok", "lost")],
        },
    }
    for key, looks in MEASUREMENTS.items():
        components[key] = {
            "platform": "sensor",
            "state_topic": f"{root}status",
            "value_template": f"{{{{ value_json.{key} }}}}",
            "state_class": "measurement",
            **looks,
        }
    return {name: component | {"entity_category": "diagnostic"} for name, component in components.items()}


def _controls(settings: Settings, root: str) -> dict[str, Component]:
    components = {}
    for declaration in controls(settings):
        if widget := _widget(declaration, settings):
            key = declaration.key
            label = _label(key[-1] if key[0] in ("detector", "occupancy") else "_".join(key))
            components["_".join(key)] = {
                "name": LABELS.get((key[0], key[1]), label.capitalize()),
                "command_topic": f"{root}config/set/{'.'.join(key)}",
                "state_topic": f"{root}config",
                "value_template": f"{{{{ value_json.{'.'.join(key)} }}}}",
                **widget,
            }
    for command, name in BUTTONS.items():
        components[command] = {
            "platform": "button",
            "name": name,
            "command_topic": f"{root}command/{command}",
        }
    return {name: component | {"entity_category": "config"} for name, component in components.items()}


def _zone_controls(settings: Settings, root: str) -> dict[str, Component]:
    """Each zone's switch and, disabled until the user wants them, its mode and delays."""
    offered = [declarations()["zones", ANY_NAME, "enabled"]]
    offered += [
        one
        for one in controls(settings)
        if one.key[0] == "occupancy" and (one.unit == "s" or one.key[1] == "mode")
    ]
    components = {}
    for declaration in offered:
        key, widget = declaration.key[-1], _widget(declaration, settings) or {}
        for zone in settings.zones:
            components[f"{key}_of_{slug(zone)}"] = widget | {
                "name": f"{zone} {'detection' if key == 'enabled' else _label(key)}",
                "command_topic": f"{root}config/set/zones.{zone}.{key}",
                "state_topic": root + rules_topic(zone),
                "value_template": f"{{{{ value_json.{key} }}}}",
                "entity_category": "config",
                "enabled_by_default": key == "enabled",
            }
    return components


def _label(key: str) -> str:
    return key.removesuffix("_s").replace("_", " ")


def _widget(declaration: Declaration, settings: Settings) -> Component | None:
    if declaration.kind == "switch":
        return {"platform": "switch", "state_on": "True", "state_off": "False"}
    if declaration.kind == "choice":
        # The local file may ask for a method that is not on offer, and the state must be one of the options.
        present = getattr(getattr(settings, declaration.key[0]), declaration.key[1])
        return {"platform": "select", "options": list(dict.fromkeys([*declaration.choices, present]))}
    if declaration.kind not in ("integer", "number") or declaration.maximum is None:
        return None
    whole = declaration.kind == "integer"
    return {
        "platform": "number",
        "min": declaration.minimum or 0,
        "max": declaration.maximum,
        "step": 1 if whole else 0.001 if declaration.maximum <= 1 else 0.1,
        "mode": "slider" if whole else "box",
        **({"unit_of_measurement": "s"} if declaration.unit == "s" else {}),
    }


def _head(settings: Settings, root: str) -> dict[str, Component]:
    def button(name: str, command: str, **arguments: str) -> Component:
        topic = f"{root}command/{command}"
        return {
            "platform": "button",
            "name": name,
            "command_topic": topic,
            "payload_press": json.dumps(arguments),
        }

    health = {"platform": "sensor", "name": "Head", "device_class": "enum", "options": EVENT_STATES["head"]}
    components = {"head": health | {"state_topic": f"{root}head", "entity_category": "diagnostic"}}
    if settings.mqtt.remote_config:
        for name in ("home", *settings.presets):
            components[f"look_{slug(name)}"] = button(f"Look at {name}", "look", preset=name)
        components |= {"head_sweep": button("Sweep", "sweep"), "head_stop": button("Stop the head", "stop")}
    return components


def _pictures(root: str) -> dict[str, Component]:
    shown = _needs(f"{root}config", "False", "True") | {"value_template": "{{ value_json.pictures.paused }}"}
    return {
        "snapshot": {
            "platform": "image",
            "name": "Snapshot",
            "image_topic": f"{root}snapshot",
            "content_type": "image/jpeg",
            "availability": [shown],
        },
        "take_snapshot": {
            "platform": "button",
            "name": "Take snapshot",
            "command_topic": f"{root}command/snapshot",
            "availability": [shown],
        },
    }


def _needs(topic: str, good: str, bad: str) -> Component:
    return {"topic": topic, "payload_available": good, "payload_not_available": bad}
