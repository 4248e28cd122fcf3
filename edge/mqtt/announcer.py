"""Keeps Home Assistant's list of entities equal to ours."""

import json
from contextlib import suppress
from typing import Any

from edge.mqtt.discovery import describe
from edge.mqtt.link import Link
from edge.mqtt.topics import discovery_topic
from edge.settings.schema import Settings

MAX_RETIRED = 1000


class Announcer:
    """Leaving a component out does not remove it: it must be sent once with nothing but its platform."""

    def __init__(self, settings: Settings) -> None:
        self.topic = discovery_topic(settings.mqtt.discovery_prefix, settings.device.id)
        self._platforms: dict[str, str] = {}
        """Every component that Home Assistant may know, oldest first."""
        self._announced: dict[str, Any] | None = None

    def learn(self, retained: bytes) -> None:
        """Take note of what an earlier run announced, whose zones may be gone."""
        with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
            components = json.loads(retained)["components"]
            self._platforms |= {name: component["platform"] for name, component in components.items()}

    def repeat(self) -> None:
        """Home Assistant may have missed something, removals included."""
        self._announced = None

    def announce(self, link: Link, settings: Settings) -> None:
        device = describe(settings)
        if device == self._announced:
            return
        present = device["components"]
        known = self._announced["components"] if self._announced else self._platforms
        if gone := {name: {"platform": self._platforms[name]} for name in known if name not in present}:
            link.publish(self.topic, json.dumps(device | {"components": present | gone}), retain=True)
        link.publish(self.topic, json.dumps(device), retain=True)
        self._announced = device
        retired = [item for item in self._platforms.items() if item[0] not in present]
        self._platforms = dict(retired[-MAX_RETIRED:]) | {
            name: part["platform"] for name, part in present.items()
        }
