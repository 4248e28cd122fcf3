"""Reaches the broker: login, TLS, and MQTT 5 or, for a broker without it, 3.1.1."""

import ssl
from dataclasses import replace

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.reasoncodes import ReasonCode

from edge.errors import InputError
from edge.outputs.mqtt.limits import Limits
from edge.outputs.mqtt.link import Link
from edge.settings.passwords import read_password
from edge.settings.service import Mqtt, broker_address

CREDENTIAL = "mqtt-password"
KEEPALIVE_S = 10
_NEW, _OLD = MQTTProtocolVersion.MQTTv5, MQTTProtocolVersion.MQTTv311
_LOGIN_REFUSED = ("Bad user name or password", "Not authorized")


class BrokerError(InputError):
    """The broker cannot be reached, or does not let us in."""


class Connector:
    """Knows how to reach the broker. Making one checks the password file and the certificates."""

    def __init__(self, settings: Mqtt) -> None:
        address = broker_address(settings.broker)
        self._host, self._port = address.host, address.port
        self.name = f"{address.host}:{address.port}"
        self._username = address.username or settings.username
        self._password = address.password.get_secret_value() or read_password(
            "mqtt", settings.password, settings.password_file, CREDENTIAL if self._username else None
        )
        if self._password and not self._username:
            raise InputError("mqtt.username: is needed along with a password")
        self._tls = _tls(settings) if address.tls else None
        self._protocol = _NEW

    def connect(self, client_id: str, will: tuple[str, str] | None = None) -> Link:
        """Return once the broker has accepted us, or raise BrokerError."""
        for protocol in (self._protocol, _OLD if self._protocol == _NEW else _NEW):
            try:
                link, verdict = self._negotiate(protocol, client_id, will)
            except OSError as error:
                raise BrokerError(f"the broker at {self.name} cannot be reached: {_cause(error)}") from None
            if verdict is not None and not verdict.is_failure:
                self._protocol = protocol
                return link
            link.drop()
            if str(verdict) in _LOGIN_REFUSED:
                raise BrokerError(
                    f"the broker at {self.name} refused the login ({str(verdict).lower()}); "
                    "check mqtt.username and its password"
                )
        problem = f"refused the connection ({verdict})" if verdict else "hung up; check its port and TLS"
        raise BrokerError(f"the broker at {self.name} {problem}")

    def _negotiate(
        self, protocol: MQTTProtocolVersion, client_id: str, will: tuple[str, str] | None
    ) -> tuple[Link, ReasonCode | None]:
        """The last will and the keepalive precede the broker's limits, so this may take a few tries."""
        asked = Limits(keepalive_s=KEEPALIVE_S)
        while True:
            client = Client(
                CallbackAPIVersion.VERSION2, client_id, protocol=protocol, reconnect_on_failure=False
            )
            self._introduce(client, will, asked)
            link = Link(client, asked)
            verdict = link.open(self._host, self._port)
            allowed = replace(
                asked,
                qos=0 if str(verdict) == "QoS not supported" else asked.qos,
                retains=asked.retains and str(verdict) != "Retain not supported",
                keepalive_s=link.limits.keepalive_s,
            )
            if allowed == asked:
                return link, verdict
            link.leave()
            asked = allowed

    def _introduce(self, client: Client, will: tuple[str, str] | None, limits: Limits) -> None:
        if self._username:
            client.username_pw_set(self._username, self._password or None)
        if self._tls:
            client.tls_set_context(self._tls)
        if will:
            client.will_set(*will, qos=limits.qos, retain=limits.retains)


def _tls(settings: Mqtt) -> ssl.SSLContext:
    culprit = f"mqtt.ca_file: {settings.ca_file}"
    try:
        context = ssl.create_default_context(cafile=settings.ca_file or None)
        culprit = f"mqtt.cert_file and key_file: {settings.cert_file} {settings.key_file}".strip()
        if settings.cert_file:
            context.load_cert_chain(settings.cert_file, settings.key_file or None, password="")
    except ssl.SSLError:
        raise InputError(f"{culprit}: must be PEM, and any key must match and have no passphrase") from None
    except OSError as error:
        raise InputError(f"{culprit}: cannot be read: {error.strerror}") from None
    # Python 3.13 would refuse the usual home-made CA, for want of a key usage extension.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context


def _cause(error: OSError) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"its certificate is not trusted ({error.verify_message}); see mqtt.ca_file"
    return error.strerror or str(error)
