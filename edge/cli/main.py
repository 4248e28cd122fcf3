"""The `edgewatch` command: gathers the subcommands, and turns mistakes into messages."""

import io
import os
import sys
from contextlib import redirect_stderr
from typing import Any, NoReturn

import click

from edge import __version__
from edge.cli.analyze import analyze
from edge.cli.backup import backup
from edge.cli.bench import bench
from edge.cli.config import config
from edge.cli.container import container
from edge.cli.demo import demo
from edge.cli.doctor import doctor
from edge.cli.evaluate import evaluate
from edge.cli.forget import forget
from edge.cli.model import model
from edge.cli.restore import restore
from edge.cli.run import run
from edge.cli.setup import setup
from edge.cli.train import train
from edge.errors import InputError
from edge.runtime.redact import redact

MISTAKE = 2
INTERRUPTED = 130


@click.group(
    commands=[
        analyze,
        backup,
        bench,
        config,
        container,
        demo,
        doctor,
        evaluate,
        forget,
        model,
        restore,
        run,
        setup,
        train,
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, message="edgewatch %(version)s")
def edgewatch() -> None:
    """Turn a camera into an occupancy sensor."""


def main() -> NoReturn:
    # Pictures are too small to share among threads, and idle pools spin. Both are read on first use.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
    # OpenCV would unpack a gigapixel before anyone could refuse it.
    os.environ.setdefault("OPENCV_IO_MAX_IMAGE_PIXELS", str(8192 * 8192))
    sys.excepthook = _show_crash
    try:
        # click itself ends quietly when a pipe is closed.
        sys.exit(edgewatch.main(prog_name="edgewatch", standalone_mode=False))
    except InputError as error:
        _fail(f"Error: {error}\n", MISTAKE)
    except click.ClickException as error:
        with redirect_stderr(io.StringIO()) as message:
            error.show()
        _fail(message.getvalue(), error.exit_code)
    except (click.Abort, KeyboardInterrupt):
        sys.exit(INTERRUPTED)


def _fail(message: str, status: int) -> NoReturn:
    sys.stderr.write(redact(message))
    sys.exit(status)


def _show_crash(*crash: Any) -> None:
    """Libraries quote the addresses they were given, so even a traceback may hold a password."""
    import traceback

    sys.stderr.write(redact("".join(traceback.format_exception(*crash))))
