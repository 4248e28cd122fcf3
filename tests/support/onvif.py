"""The ONVIF side of a camera on loopback. Its clock is a day slow, and it names a host that it once had."""

import base64
import hashlib
import socketserver
import threading
from datetime import datetime, timedelta, timezone
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from xml.etree import ElementTree

from tests.support.cameras import PATH

OLD_HOST = "127.0.0.9"
_ENVELOPE = (
    '<s:Envelope xmlns:s="http://www.w3.org/2003/05/soap-envelope" '
    'xmlns:t="http://www.onvif.org/ver10/schema" '
    'xmlns:d="http://www.onvif.org/ver10/device/wsdl" xmlns:m="http://www.onvif.org/ver10/media/wsdl" '
    'xmlns:e="http://www.onvif.org/ver10/error" xmlns:w="http://schemas.xmlsoap.org/ws/2005/04/discovery">'
    "<s:Body>{}</s:Body></s:Envelope>"
)
_SIZES = {"main": (2560, 1440), "sub": (640, 360), "third": (1280, 720), "sound": None}


def _xml(prefix, **children):
    return "".join(f"<{prefix}:{name}>{value}</{prefix}:{name}>" for name, value in children.items())


def _profile(token, size):
    video = size and _xml(
        "t", Name=token, UseCount=1, Encoding="H264", Resolution=_xml("t", Width=size[0], Height=size[1])
    )
    encoder = f'<t:VideoEncoderConfiguration token="e">{video}</t:VideoEncoderConfiguration>' if size else ""
    return f'<m:Profiles token="{token}">{_xml("t", Name=token)}{encoder}</m:Profiles>'


def _now():
    return datetime.now(timezone.utc) - timedelta(days=1)


class Onvif:
    """In a `with` block, around an RtspCamera. It hears probes at `discovery`, and not by multicast."""

    def __init__(self, camera):
        self._camera = camera
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.answer = self._answer
        self._udp = socketserver.UDPServer(("127.0.0.1", 0), self._probed)
        self.port, self.discovery = self._http.server_port, self._udp.server_address

    def __enter__(self):
        for server in self._http, self._udp:
            threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        for server in self._http, self._udp:
            server.shutdown()
            server.server_close()

    def _probed(self, request, asker, _server):
        probe, udp = request
        assert "NetworkVideoTransmitter" in ElementTree.fromstring(probe).findtext(".//{*}Types")
        ours = "onvif://www.onvif.org/name/Porch%20%1Bcam onvif://www.onvif.org/hardware/X1"
        udp.sendto(b"<not xml", asker)
        for scopes, port in (ours, self.port), ("", 5357):
            match = _xml("w", Scopes=scopes, XAddrs=f"http://{OLD_HOST}:{port}/onvif/device_service")
            udp.sendto(_ENVELOPE.format(_xml("w", ProbeMatches=_xml("w", ProbeMatch=match))).encode(), asker)

    def _answer(self, request):
        action = request.find("{*}Body")[0].tag.partition("}")[2]
        if action == "GetSystemDateAndTime":
            now = _now()
            clock = _xml("t", Hour=now.hour, Minute=now.minute, Second=now.second)
            utc = _xml("t", Time=clock, Date=_xml("t", Year=now.year, Month=now.month, Day=now.day))
            told = _xml("t", DateTimeType="Manual", DaylightSavings="false", UTCDateTime=utc)
            return 200, _xml("d", GetSystemDateAndTimeResponse=_xml("d", SystemDateAndTime=told))
        if not self._admits(request):
            code = _xml("s", Value="s:Sender", Subcode=_xml("s", Value="e:NotAuthorized"))
            return 400, _xml("s", Fault=_xml("s", Code=code, Reason=_xml("s", Text="No")))
        if action == "GetServices":
            media = _xml(
                "d", Namespace="http://www.onvif.org/ver10/media/wsdl", XAddr=f"http://{OLD_HOST}/media"
            )
            return 200, _xml("d", GetServicesResponse=_xml("d", Service=media))
        if action == "GetProfiles":
            return 200, _xml("m", GetProfilesResponse="".join(_profile(*each) for each in _SIZES.items()))
        token = request.findtext(".//{*}ProfileToken")
        uri = f"rtsp://{OLD_HOST}:{self._camera.port}{PATH}?channel=1&amp;profile={token}"
        return 200, _xml("m", GetStreamUriResponse=_xml("m", MediaUri=_xml("t", Uri=uri)))

    def _admits(self, request):
        nonce, created, proof = (
            request.findtext(f".//{{*}}{name}") for name in ("Nonce", "Created", "Password")
        )
        right = hashlib.sha1(base64.b64decode(nonce) + (created + self._camera.password).encode()).digest()
        age = _now() - datetime.fromisoformat(created.replace("Z", "+00:00"))
        return base64.b64decode(proof) == right and abs(age) < timedelta(minutes=5)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        status, body = self.server.answer(
            ElementTree.fromstring(self.rfile.read(int(self.headers["Content-Length"])))
        )
        self.send_response(status)
        self.send_header("Content-Type", "application/soap+xml")
        self.end_headers()
        self.wfile.write(_ENVELOPE.format(body).encode())

    def log_message(self, *_):
        pass
