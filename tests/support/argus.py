"""A stand-in for NVIDIA's two GStreamer elements, which need a Jetson.

Run as `gst-launch-1.0`, it prints what Argus prints, swaps those elements for the test source and the
software scaler, and becomes the real gst-launch-1.0.
"""

import json
import os
import shlex
import shutil
import sys

LAUNCHER = "gst-launch-1.0"
MODES = """\
GST_ARGUS: Creating output stream
GST_ARGUS: Available Sensor modes :
GST_ARGUS: 1280 x 720 FR = 20.999999 fps Duration = 47619048 ; Analog Gain range min 1.000000, max 10.625000;

GST_ARGUS: 640 x 480 FR = 59.999999 fps Duration = 16666667 ; Analog Gain range min 1.000000, max 10.625000;
"""
_ARGUS_ONLY = ("sensor-id=", "sensor-mode=", "exposurecompensation=", "exposuretimerange=", "gainrange=")


def install(folder, source="pattern=red", complaint=""):
    """Return the PATH to use. Each launch is added to `folder`/launches."""
    launcher = folder / LAUNCHER
    own = [sys.executable, __file__, shutil.which(LAUNCHER), str(folder / "launches"), source, complaint]
    launcher.write_text(f'#!/bin/sh\nexec {shlex.join(own)} "$@"\n')
    launcher.chmod(0o755)
    return f"{folder}{os.pathsep}{os.environ['PATH']}"


def launches(folder):
    return [json.loads(line) for line in (folder / "launches").read_text().splitlines()]


def _launch(real, record, source, complaint, *arguments):
    with open(record, "a") as file:  # noqa: PTH123
        print(json.dumps({"pid": os.getpid(), "arguments": arguments}), file=file)
    if complaint:
        sys.exit(f"Error generated. gstnvarguscamerasrc.cpp, execute:751 {complaint}")
    print(MODES, flush=True)
    swaps = {
        "nvarguscamerasrc": ["videotestsrc", "is-live=true", *source.split()],
        "nvvidconv": ["videoscale", "!", "videoconvert"],
    }
    kept = [word.replace("(memory:NVMM)", "") for word in arguments if not word.startswith(_ARGUS_ONLY)]
    os.execv(real, [real, *(new for word in kept for new in swaps.get(word, [word]))])


if __name__ == "__main__":
    _launch(*sys.argv[1:])
