"""Uses the broker as the daemon will, without disturbing a daemon that runs or leaving anything behind."""

import json
import uuid

from edge.outputs.mqtt.connector import BrokerError, Connector
from edge.outputs.mqtt.discovery import describe
from edge.outputs.mqtt.link import Link
from edge.outputs.mqtt.subscriber import subscriptions
from edge.outputs.mqtt.topics import device_root, discovery_topic
from edge.settings.catalog import public
from edge.settings.schema import Settings

_BURST = 25
"""About as many messages as the daemon sends on connecting."""


def rehearse(settings: Settings) -> str:
    """Say what was found, or raise BrokerError."""
    connector, root = Connector(settings.mqtt), device_root(settings.device.id)
    # Under the daemon's own id, this would throw the daemon off the broker.
    link = connector.connect(f"edgewatch-try-{uuid.uuid4().hex[:8]}", will=(f"{root}check", ""))
    objections: list[str] = []
    link.on_objection = objections.append
    try:
        for topic in subscriptions(settings):
            link.listen(topic)
        for _ in range(_BURST):
            link.publish(f"{root}check", "", retain=True)  # An empty message is not kept.
        link.settle()
    except OSError as error:
        raise BrokerError(f"the broker at {connector.name} accepts the login, but then {error}") from None
    finally:
        link.leave()
    if objection := next(iter(objections), None) or _too_large(link, settings):
        raise BrokerError(f"the broker at {connector.name} {objection}")
    forgetful = "" if link.limits.retains else ", but retains none"
    return f"{connector.name} accepts the login and this device's messages{forgetful}"


def _too_large(link: Link, settings: Settings) -> str | None:
    """The largest messages are only measured, since others would act on them."""
    device, mqtt = settings.device.id, settings.mqtt
    announcement = discovery_topic(mqtt.discovery_prefix, device), json.dumps(describe(settings))
    objection = link.limits.objection(*announcement) if mqtt.discovery else None
    return objection or link.limits.objection(f"{device_root(device)}config", json.dumps(public(settings)))
