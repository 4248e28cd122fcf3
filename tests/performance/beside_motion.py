"""The daemon, Motion and a bare decoder, all playing one video in real time at once."""

import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager

import av

from tests.performance.clips import FPS
from tests.performance.usage import usage
from tests.support.broker import Broker
from tests.support.cameras import RtspCamera
from tests.support.daemon import ROOT, run_daemon

SETTLING_S = 8
MOTION = """\
netcam_url {url}
netcam_params capture_rate={fps}
width 640
height 480
framerate {fps}
despeckle_filter EedDl
picture_output off
movie_output off
webcontrol_port 0
stream_port 0
target_dir {folder}
log_file {folder}/motion.log
"""
DECODER = """\
import av, sys, time
with av.open(sys.argv[1], options={"rtsp_transport": "tcp"}) as container:
    container.streams.video[0].codec_context.thread_count = 1
    began = time.monotonic()
    for picture in container.decode(video=0):
        time.sleep(max(0, began + (picture.time or 0) - time.monotonic()))
"""


class ClipCamera(RtspCamera):
    """Sends each client an H.264 clip as it is coded."""

    def __init__(self, clip):
        super().__init__(fps=FPS)
        with av.open(f"file:{clip}") as container:
            unpack = av.BitStreamFilterContext("h264_mp4toannexb", container.streams.video[0])
            self._clip = [bytes(each) for packet in container.demux() for each in unpack.filter(packet)]

    def _coded(self, client):
        began = time.monotonic()
        for number, data in enumerate(self._clip):
            self._idle(client, began + number / FPS - time.monotonic())
            yield number, data


@contextmanager
def running(*command):
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


def compare(folder, clip, seconds, *, rtsp=False):
    """For edgewatch, Motion and the decoder: milliseconds of CPU a frame, and the usage at the end."""
    config, log = folder / "motion.conf", folder / "motion.log"
    # Or else the first program to read it would pay for the disk.
    clip.read_bytes()
    with ExitStack() as stack:
        url = stack.enter_context(ClipCamera(clip)).url if rtsp else f"file://{clip}"
        config.write_text(MOTION.format(url=url, fps=FPS, folder=folder))
        broker = stack.enter_context(Broker(folder))
        listener = broker.listen(ROOT)
        daemon = stack.enter_context(run_daemon(folder, url, broker.url))
        listener.wait("camera", "ok")
        peers = ("motion", "-n", "-c", config), (sys.executable, "-c", DECODER, url)
        processes = [daemon.process, *(stack.enter_context(running(*command)) for command in peers)]
        time.sleep(SETTLING_S)
        before = [usage(process.pid) for process in processes]
        time.sleep(seconds)
        assert all(process.poll() is None for process in processes), f"{clip} ended too soon"
        after = [usage(process.pid) for process in processes]
    assert "Camera 0 started" in log.read_text(), log.read_text()
    return [
        (1000 * (new.cpu_s - old.cpu_s) / (seconds * FPS), new)
        for old, new in zip(before, after, strict=True)
    ]
