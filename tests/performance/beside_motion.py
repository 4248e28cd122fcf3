"""The daemon, Motion and a bare decoder, all playing one file in real time at once."""

import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager

from tests.performance.clips import FPS
from tests.performance.usage import usage
from tests.support.broker import Broker
from tests.support.daemon import ROOT, run_daemon

SETTLING_S = 8
MOTION = """\
netcam_url file://{clip}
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
with av.open(sys.argv[1]) as container:
    container.streams.video[0].codec_context.thread_count = 1
    began = time.monotonic()
    for picture in container.decode(video=0):
        time.sleep(max(0, began + picture.time - time.monotonic()))
"""


@contextmanager
def running(*command):
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


def compare(folder, clip, seconds):
    """For edgewatch, Motion and the decoder: milliseconds of CPU a frame, and the usage at the end."""
    config, log = folder / "motion.conf", folder / "motion.log"
    config.write_text(MOTION.format(clip=clip, fps=FPS, folder=folder))
    with ExitStack() as stack:
        broker = stack.enter_context(Broker(folder))
        listener = broker.listen(ROOT)
        daemon = stack.enter_context(run_daemon(folder, clip, broker.url))
        listener.wait("camera", "ok")
        peers = ("motion", "-n", "-c", config), (sys.executable, "-c", DECODER, clip)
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
