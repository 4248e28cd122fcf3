"""What the page, its viewers and recording add to the daemon's cost. Run by scripts/bench-web."""

import os
import tempfile
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from edge.capture.simulated.demo import demo_scene
from tests.support.broker import free_port
from tests.support.daemon import run_daemon
from tests.support.page import Site
from tests.support.videos import write_video

SECONDS, FPS = 10, 10
PAGE = "web.enabled=true"
# Each with its settings, its viewers and its stalled viewers.
CASES = {
    "Page off": ([], 0, 0),
    "Page on, nobody watching": ([PAGE], 0, 0),
    "1 viewer": ([PAGE], 1, 0),
    "8 viewers": ([PAGE], 8, 0),
    "1 viewer and 7 stalled ones": ([PAGE], 1, 7),
    "Recording, nobody watching": ([PAGE, "recording.enabled=true"], 0, 0),
}


def usage(pid):
    """CPU seconds, and resident megabytes."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    cpu_s = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
    return cpu_s, int(fields[21]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def watch(stream, pictures):
    with suppress(OSError):
        for line in stream.makefile("rb"):
            if line == b"--frame\r\n":
                pictures.append(time.monotonic())


def measure(folder, video, settings, viewers, stalled):
    site, pictures = Site(free_port(), None), []
    with run_daemon(folder, video, None, f"web.port={site.port}", *settings) as daemon, ExitStack() as stack:
        daemon.wait_for_log("Watching")
        streams = [stack.enter_context(site.stream()) for _ in range(viewers + stalled)]
        for stream in streams[:viewers]:
            threading.Thread(target=watch, args=(stream, pictures), daemon=True).start()
        time.sleep(3)
        began, (before_s, _) = time.monotonic(), usage(daemon.process.pid)
        time.sleep(SECONDS)
        after_s, resident_mb = usage(daemon.process.pid)
        rate = f"{sum(at > began for at in pictures) / viewers / SECONDS:.1f}" if viewers else ""
    return f"{100 * (after_s - before_s) / SECONDS:.1f} | {resident_mb:.0f} | {rate}"


def main():
    with tempfile.TemporaryDirectory() as name:
        video, scene = Path(name, "room.mp4"), demo_scene(fps=FPS)
        write_video(video, (scene.frame(number / FPS) for number in range((SECONDS + 7) * FPS)), FPS)
        rows = [
            f"| {case} | {measure(Path(tempfile.mkdtemp(dir=name)), video, *given)} |"
            for case, given in CASES.items()
        ]
    print("| Case | CPU, % of a core | Resident MB | Frames a second for each viewer |\n|---|---|---|---|")
    print("\n".join(rows))


if __name__ == "__main__":
    main()
