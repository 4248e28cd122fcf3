"""Loads the daemon's kernels. Any that must be compiled first are left to a process of their own.

The compiler never gives its 200 MB back, and would hold up the pipeline's thread while it worked.
"""

import logging
import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

from edge.kernels.cache import NotStored, stored_only
from edge.pipeline import pipeline
from edge.settings.schema import Settings

log = logging.getLogger(__name__)


def warm_up(settings: Settings) -> None:
    with suppress(NotStored), stored_only():
        pipeline.warm_up(settings)
        return
    log.info("Compiling kernels for this machine. That is done once, and may take minutes on a small board.")
    _compile_apart(settings)
    # Whatever failed there is tried here, where its error can be told.
    pipeline.warm_up(settings)


def _compile_apart(settings: Settings) -> None:
    command = [sys.executable, "-m", __name__, settings.model_dump_json(include={"detector", "pantilt"})]
    # Python imports from the working directory first, so that must be where this package lies.
    home = Path(__file__).parents[2]
    with (
        suppress(OSError),
        subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL, cwd=home) as child,
    ):
        child.wait()


def _end_with_the_daemon() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_end_with_the_daemon, daemon=True).start()
    pipeline.warm_up(Settings.model_validate_json(sys.argv[1]))
