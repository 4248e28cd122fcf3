"""Settings of the daemon and its broker."""

from edge.settings.declare import Section, setting


class Device(Section):
    id: str = setting("", "The device's name in MQTT topics.")


class State(Section):
    directory: str = setting("", "Where the daemon keeps what it has learned.")


class Mqtt(Section):
    broker: str = setting("", "The broker, as mqtt://host:port. With none, events are printed.")
