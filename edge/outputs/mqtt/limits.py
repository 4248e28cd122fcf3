"""What a broker says that it can take. paho heeds none of it, and a broker hangs up on whoever does not."""

from dataclasses import dataclass, replace

from paho.mqtt.properties import Properties

_FRAMING_BYTES = 10
"""The most that a message needs besides its topic and payload."""


@dataclass(frozen=True)
class Limits:
    """The defaults are what we would like. Under MQTT 3 a broker cannot lower them."""

    keepalive_s: int
    in_flight: int = 20
    qos: int = 1
    retains: bool = True
    packet_bytes: int = 1 << 28

    def lowered(self, told: Properties | None) -> "Limits":
        """By the properties with which the broker accepted a connection."""
        return replace(
            self,
            in_flight=min(self.in_flight, getattr(told, "ReceiveMaximum", self.in_flight)),
            qos=min(self.qos, getattr(told, "MaximumQoS", 1)),
            retains=self.retains and bool(getattr(told, "RetainAvailable", True)),
            keepalive_s=min(self.keepalive_s, getattr(told, "ServerKeepAlive", 0) or self.keepalive_s),
            packet_bytes=getattr(told, "MaximumPacketSize", self.packet_bytes),
        )

    def objection(self, topic: str, payload: str | bytes) -> str | None:
        """Why this message must not be sent, if it is too large."""
        size = len(topic.encode()) + len(payload.encode() if isinstance(payload, str) else payload)
        if (size := size + _FRAMING_BYTES) > self.packet_bytes:
            return f"takes at most {self.packet_bytes} bytes, and {topic} needs {size}; raise its limit"
        return None
