"""Every profile boots the real daemon, on a stand-in for its camera, and reports to a real broker."""

import pytest

from edge.settings.load import profiles
from tests.support import argus
from tests.support.broker import Broker
from tests.support.cameras import RtspCamera
from tests.support.daemon import DEVICE, ROOT, Running
from tests.support.videos import chart, write_video
from tests.support.waiting import until

# Python runs this before the daemon. The profile's own `auto` has to find the camera.
SITE = """
import sys
from pathlib import Path
sys.path.append({checkout!r})
from edge.capture import csi
csi.NODES = Path({nodes!r})
{hardware}
"""
PI = "from tests.support import picamera; picamera.install(period_s=0.1)"
WEBCAM = """
import av
from edge.capture import webcam
webcam.find_webcams = lambda: [Path("/dev/video0")]
av.open = lambda device, real=av.open, **_: real({clip!r})
"""


@pytest.mark.parametrize("profile", profiles())
def test_it_boots_and_sees(profile, tmp_path, request):
    env, arguments, node, hardware = {"PYTHONPATH": str(tmp_path)}, [], "none", ""
    if profile.startswith("pi"):
        node, hardware = "unicam-image", PI
    elif profile.startswith("jetson"):
        node, env["PATH"] = "vi-output, imx219 9-0010", argus.install(tmp_path, "pattern=smpte")
    elif profile.startswith("usb"):
        hardware = WEBCAM.format(clip=str(write_video(tmp_path / "webcam.mkv", [chart()] * 5, 10)))
    (tmp_path / "video0").mkdir()
    (tmp_path / "video0/name").write_text(node)
    site = SITE.format(checkout=str(request.config.rootpath), nodes=str(tmp_path), hardware=hardware)
    (tmp_path / "sitecustomize.py").write_text(site)

    with Broker(tmp_path) as broker, RtspCamera() as camera:
        arguments += ["--source", camera.url] if profile.startswith("rtsp") else []
        arguments += ["--set", f"device.profile={profile}", "--set", f"device.id={DEVICE}"]
        heard = broker.listen(ROOT)
        with Running(tmp_path, "run", "--broker", broker.url, *arguments, env=env) as daemon:
            until(lambda: "ok" in heard.history("camera") and heard.last("config"), lambda: daemon.log)
            assert heard.last_json("config")["device"]["profile"] == profile
            assert daemon.stop() == 0
            assert "Traceback" not in daemon.log


@pytest.mark.parametrize("profile", profiles())
def test_it_says_what_the_boot_configuration_needs(profile):
    assert "config.txt" in profiles()[profile].read_text()
