import re
import threading
from itertools import islice

import pytest

from edge.capture import SourceError, open_source
from edge.capture.history import History
from edge.capture.pins import Pins
from edge.settings.source import Source
from tests.support.cameras import MjpegCamera, RtspCamera, SnapshotCamera
from tests.support.certificates import certify
from tests.support.waiting import until


def works(url, pins):
    with open_source(Source(url=url, timeout_s=30), history=History(pins)) as source:
        return len(list(islice(source, 3))) == 3


def refusal(camera, pins):
    until(lambda: not camera.clients)
    camera.requests.clear()
    with pytest.raises(SourceError) as caught:
        works(camera.url, pins)
    assert not camera.requests, "an impostor is sent nothing"
    return str(caught.value)


@pytest.mark.parametrize("kind", [RtspCamera, MjpegCamera, SnapshotCamera])
def test_a_certificate_is_pinned_on_first_use_and_a_changed_one_refused(kind, tmp_path):
    before = set(threading.enumerate())
    with kind() as camera:
        camera.certificate, camera.digests = certify(tmp_path, "camera"), ["MD5"]
        assert works(camera.url, Pins(tmp_path, stores=True))
        assert works(camera.url, Pins(tmp_path))
        assert {request.get("host") for request in camera.requests} <= {None, f"127.0.0.1:{camera.port}"}
        until(lambda: len(set(threading.enumerate()) - before) == 1, "all threads but the camera's to end")
        camera.certificate = certify(tmp_path, "impostor")
        (pin,) = (tmp_path / "certificates").iterdir()
        assert f"delete {pin} to accept it" in refusal(camera, Pins(tmp_path, stores=True))
        pin.unlink()
        assert works(camera.url, Pins(tmp_path))
        assert not pin.exists()


def test_a_trusted_certificate_may_be_renewed_but_not_give_way_to_an_untrusted_one(tmp_path, monkeypatch):
    ca, key = certify(tmp_path, "ca")
    signed = "-CA", ca, "-CAkey", key, "-addext"
    monkeypatch.setenv("SSL_CERT_FILE", ca)
    pins = Pins(tmp_path, stores=True)
    with MjpegCamera() as camera:
        for name in "first", "renewed":
            camera.certificate = certify(tmp_path, name, *signed, "subjectAltName=IP:127.0.0.1")
            assert works(camera.url, pins)
        for more in (), (*signed, "subjectAltName=DNS:another.example"):
            camera.certificate = certify(tmp_path, "impostor", *more)
            assert "certificate has changed" in refusal(camera, pins)


def test_a_pin_that_cannot_be_stored_is_kept_in_memory(tmp_path):
    (tmp_path / "state").touch()
    pins = Pins(tmp_path / "state", stores=True)
    with MjpegCamera() as camera:
        camera.certificate = certify(tmp_path, "camera")
        assert works(camera.url, pins)
        camera.certificate = certify(tmp_path, "impostor")
        assert "restart edgewatch to accept it" in refusal(camera, pins)


def test_why_there_is_no_connection_is_named(tmp_path):
    with MjpegCamera() as camera:
        camera.certificate = certify(tmp_path, "camera")
        (tmp_path / f"certificates/127.0.0.1_{camera.port}").mkdir(parents=True)
        assert "cannot be read" in refusal(camera, Pins(tmp_path))
    assert "Connection refused" in refusal(camera, Pins())


@pytest.mark.parametrize("kind", [RtspCamera, MjpegCamera])
def test_a_redirect_to_the_cameras_tls_port_is_followed_and_pinned(kind, tmp_path):
    pins = Pins()
    with kind() as plain, kind() as camera:
        camera.certificate = certify(tmp_path, "camera")
        plain.location = re.sub("//.*@", "//", camera.url)
        assert works(plain.url, pins)
        camera.certificate = certify(tmp_path, "impostor")
        until(lambda: not camera.clients)
        camera.requests.clear()
        with pytest.raises(SourceError, match="certificate has changed"):
            works(plain.url, pins)
        assert not camera.requests


@pytest.mark.parametrize("host", ["localhost", "127.0.0.1"])
def test_a_redirect_to_another_host_or_out_of_tls_is_named_and_gets_no_login(host, tmp_path):
    with MjpegCamera() as camera, MjpegCamera() as other:
        camera.certificate = certify(tmp_path, "camera") if host == "127.0.0.1" else None
        camera.location = f"http://{host}:{other.port}/video"
        with pytest.raises(SourceError, match=f"redirects to {camera.location};"):
            works(camera.url, Pins())
        assert not any("authorization" in request for request in other.requests)
