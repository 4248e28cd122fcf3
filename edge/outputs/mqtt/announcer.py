"""Keeps Home Assistant's list of entities equal to ours."""

import json
from contextlib import suppress
from typing import Any

from edge.outputs.mqtt.discovery import Component
from edge.outputs.mqtt.link import Link
from edge.outputs.mqtt.topics import discovery_topic
from edge.settings.schema import Settings

MAX_RETIRED = 1200


class Announcer:
    """Leaving a component out does not remove it: it must be sent once with nothing but its platform.

    Home Assistant heeds that only for a component it has loaded. So while it is away, retired components
    stay in the announcement, to be removed when it is back.
    """

    def __init__(self, settings: Settings) -> None:
        self.topic = discovery_topic(settings.mqtt.discovery_prefix, settings.device.id)
        self.away = False
        self._components: dict[str, Component] = {}
        self._announced: dict[str, Any] | None = None

    def learn(self, retained: bytes) -> None:
        """Take note of what an earlier run announced, whose zones may be gone."""
        with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
            earlier = json.loads(retained)["components"]
            self._components |= {name: part for name, part in earlier.items() if part["platform"]}

    def repeat(self) -> None:
        self._announced = None

    def announce(self, link: Link, device: dict[str, Any]) -> None:
        present = device["components"]
        retired = [item for item in self._components.items() if item[0] not in present]
        if self.away:
            present |= dict(retired[-MAX_RETIRED:])
        elif retired:
            removals = {name: {"platform": part["platform"]} for name, part in retired}
            link.publish(self.topic, json.dumps(device | {"components": present | removals}), retain=True)
        if retired or device != self._announced:
            link.publish(self.topic, json.dumps(device), retain=True)
        self._announced, self._components = device, dict(present)
