"""Removes a retired device from the broker, and so from Home Assistant."""

import uuid

from edge.errors import InputError
from edge.outputs.mqtt.connector import BrokerError, Connector
from edge.outputs.mqtt.topics import device_root, discovery_topic
from edge.settings.service import Mqtt


def forget_device(settings: Mqtt, device_id: str) -> int:
    """Delete its retained messages, and return how many there were."""
    root = device_root(device_id)
    everything = [discovery_topic(settings.discovery_prefix, device_id), f"{root}#"]
    connector = Connector(settings)
    link = connector.connect(f"edgewatch-forget-{uuid.uuid4().hex[:8]}")

    def retained() -> dict[str, bytes]:
        link.fetch_retained(everything)
        return {message.topic: bytes(message.payload) for message in link.settle() if message.retain}

    try:
        found = retained()
        if found.get(f"{root}availability") == b"online":
            raise InputError(f"{device_id} is online and would announce itself again; stop it first")
        for topic in found:
            link.publish(topic, "", retain=True)
        link.settle()
        if left := retained():
            raise BrokerError(f"the broker does not let this login delete {next(iter(left))}")
    except OSError as error:
        raise BrokerError(f"the broker at {connector.name}: {error}") from None
    finally:
        link.leave()
    return len(found)
