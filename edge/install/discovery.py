"""Finds the ONVIF cameras on the local networks, by WS-Discovery."""

import select
import socket
import struct
import time
import uuid
from contextlib import suppress
from ipaddress import ip_address
from typing import NamedTuple
from urllib.parse import unquote, urlsplit
from xml.etree import ElementTree

GROUP = ("239.255.255.250", 3702)
ROUNDS, ROUND_S = 3, 1.0
"""Wi-Fi loses multicast readily, so the question is repeated."""
MOST_CAMERAS = 256
_PROBE = """\
<?xml version="1.0" encoding="UTF-8"?>
<s:Envelope xmlns:s="http://www.w3.org/2003/05/soap-envelope"
 xmlns:a="http://schemas.xmlsoap.org/ws/2004/08/addressing"
 xmlns:d="http://schemas.xmlsoap.org/ws/2005/04/discovery" xmlns:dn="http://www.onvif.org/ver10/network/wsdl">
<s:Header><a:MessageID>{id}</a:MessageID><a:To>urn:schemas-xmlsoap-org:ws:2005:04:discovery</a:To>
<a:Action>http://schemas.xmlsoap.org/ws/2005/04/discovery/Probe</a:Action></s:Header>
<s:Body><d:Probe><d:Types>dn:NetworkVideoTransmitter</d:Types></d:Probe></s:Body></s:Envelope>"""


class Found(NamedTuple):
    host: str
    port: int
    name: str

    @property
    def place(self) -> str:
        return f"{self.host}:{self.port}"


def find_cameras() -> list[Found]:
    found: dict[str, Found] = {}
    with socket.socket(type=socket.SOCK_DGRAM) as asker:
        for _ in range(ROUNDS):
            _probe(asker)
            deadline = time.monotonic() + ROUND_S
            while (left := deadline - time.monotonic()) > 0 and select.select([asker], [], [], left)[0]:
                answer, (sender, _) = asker.recvfrom(1 << 16)
                if len(found) < MOST_CAMERAS and (camera := _camera(answer, sender)):
                    found[camera.place] = camera
    return sorted(found.values(), key=lambda camera: (ip_address(camera.host), camera.port))


def _probe(asker: socket.socket) -> None:
    """On every interface, since cameras often have a network of their own."""
    probe = _PROBE.format(id=uuid.uuid4().urn).encode()
    for index, _ in socket.if_nameindex():
        with suppress(OSError):
            asker.setsockopt(socket.IPPROTO_IP, socket.IP_MULTICAST_IF, struct.pack("8xi", index))
            asker.sendto(probe, GROUP)


def _camera(answer: bytes, sender: str) -> Found | None:
    """Its host is whoever answered: the one that it names may be out of date, or somebody else."""
    try:
        match = ElementTree.fromstring(answer.rstrip(b"\0")).find(".//{*}ProbeMatch")
        if match is None:
            return None
        addresses = [urlsplit(address) for address in match.findtext("{*}XAddrs", "").split()]
        port = next(address.port or 80 for address in addresses if address.scheme == "http")
    except (ElementTree.ParseError, ValueError, LookupError, StopIteration):
        return None
    scopes = [
        scope.removeprefix("onvif://www.onvif.org/") for scope in match.findtext("{*}Scopes", "").split()
    ]
    # Windows machines and printers answer every probe.
    if not any(scope.startswith(("name/", "hardware/", "type/", "Profile/")) for scope in scopes):
        return None
    words = [unquote(scope.partition("/")[2]) for scope in scopes if scope.startswith(("name/", "hardware/"))]
    return Found(sender, port, "".join(filter(str.isprintable, " ".join(dict.fromkeys(words))))[:80])
