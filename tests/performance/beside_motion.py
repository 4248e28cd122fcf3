"""The daemon in several set-ups, Motion and a bare decoder, all playing the same videos at once."""

import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import av

from tests.performance.clips import FPS
from tests.performance.usage import usage
from tests.support.broker import Broker
from tests.support.cameras import RtspCamera
from tests.support.daemon import run_daemon

SETTLING_S = 12
MOTION, DECODING = "Motion", "Decoding alone"
_MOTION_CONF = """\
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
_DECODER = """\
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


def compare(folder, clips, setups, seconds, *, rtsp=False):
    """For each clip, and in it each set-up and peer by name: ms of CPU a frame, and the usage at the end.

    A set-up is a list of key=value settings.
    """
    with ExitStack() as stack:
        broker = stack.enter_context(Broker(folder))
        players = [_play(stack, folder, clip, setups, broker, rtsp=rtsp) for clip in clips]
        processes = [process for each in players for process in each.values()]
        time.sleep(SETTLING_S)
        before = {process: usage(process.pid) for process in processes}
        time.sleep(seconds)
        assert all(process.poll() is None for process in processes), "a video ended too soon"
        after = {process: usage(process.pid) for process in processes}
    for log in folder.glob("*/motion.log"):
        assert "Camera 0 started" in log.read_text(), log.read_text()
    return [
        {
            name: (1000 * (after[process].cpu_s - before[process].cpu_s) / (seconds * FPS), after[process])
            for name, process in each.items()
        }
        for each in players
    ]


def _play(stack, folder, clip, setups, broker, *, rtsp):
    # Or else the first program to read it would pay for the disk.
    clip.read_bytes()
    url = stack.enter_context(ClipCamera(clip)).url if rtsp else f"file://{clip}"
    players, listeners = {}, []
    for name, settings in setups.items():
        own = Path(tempfile.mkdtemp(dir=folder))
        device = own.name.replace("_", "-")
        listeners.append(broker.listen(f"edgewatch/{device}/"))
        daemon = run_daemon(own, url, broker.url, f"device.id={device}", *settings)
        players[name] = stack.enter_context(daemon).process
    for listener in listeners:
        listener.wait("camera", "ok")
    config = Path(tempfile.mkdtemp(dir=folder)) / "motion.conf"
    config.write_text(_MOTION_CONF.format(url=url, fps=FPS, folder=config.parent))
    players[MOTION] = stack.enter_context(running("motion", "-n", "-c", config))
    players[DECODING] = stack.enter_context(running(sys.executable, "-c", _DECODER, url))
    return players
