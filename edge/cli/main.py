"""The `edgewatch` command: finds the subcommand, and turns mistakes into messages."""

import io
import os
import sys
from contextlib import redirect_stderr
from importlib import import_module
from typing import Any, NoReturn

import click

from edge import __version__
from edge.errors import InputError
from edge.redact import redact

COMMANDS = {
    "run": "Watch a camera and report occupancy.",
    "demo": "Watch a simulated room. Needs no camera, broker or configuration.",
    "analyze": "Replay a recording and tell what would have been reported.",
    "evaluate": "Score masks against ground truth, with CDnet's measures.",
    "bench": "Measure speed on this machine.",
    "setup": "Answer a few questions, and start the service.",
    "doctor": "Find what is wrong with this installation, and how to mend it.",
    "config": "Show and check the settings.",
    "forget": "Remove a retired device from the broker and from Home Assistant.",
}
"""Each is the click command NAME in the module edge.cli.NAME, which is imported only to run it."""

MISTAKE = 2
INTERRUPTED = 130


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"edge.cli.{cmd_name}"), cmd_name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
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
