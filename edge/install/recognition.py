"""What `setup` and `doctor` say of the recognition model."""

import timeit
from pathlib import Path
from statistics import median

import click

from edge.errors import InputError
from edge.install import access, model
from edge.install.checks import REINSTALL, Finding, Findings
from edge.install.service import Service, command
from edge.runtime.redact import redact
from edge.settings.model import locate
from edge.settings.schema import Settings

_OFFER = (
    f"Recommended: a small model that {model.PURPOSE}. It runs here, so no picture leaves.\n"
    "Download YOLOX-Nano (3.7 MB, Apache-2.0) from github.com?"
)
_LOOKS = 5


def offer_model(settings: Settings, service: Service | None, *, wanted: bool | None, asks: bool) -> bool:
    """Fetch it if it is `wanted`, or else if the user agrees. Returns False if that failed."""
    later = f"`{command('model fetch', service)}`"
    if not settings.recognition.enabled:
        click.echo("Model: off")
    elif path := settings.recognition.model or model.intact(settings, service):
        click.echo(f"Model: {path}")
    elif wanted or (wanted is None and asks and click.confirm(_OFFER, True, err=True)):
        try:
            click.echo(f"Model: {model.fetch(settings, service)}")
        except InputError as error:
            click.secho(f"Model: {redact(str(error))}\nTry again with {later}.", fg="yellow", err=True)
            return False
    else:
        click.echo(f"Model: none. {later} is recommended: it {model.PURPOSE}.")
    return True


def check_model(service: Service | None, settings: Settings) -> Findings:
    fetch = f"Run `{command('model fetch', service)}`."
    named = settings.recognition.model
    if not settings.recognition.enabled:
        yield Finding("model", "ok", "turned off by recognition.enabled")
    elif not (path := locate(settings, service.state if service else None)):
        yield Finding("model", "warning", f"there is none, so nothing {model.PURPOSE}", fetch)
    elif not named and not model.intact(settings, service):
        yield Finding("model", "failed", f"{path} is damaged, or cannot be read", fetch)
    elif service and (barred := next(access.barred_files(service, [path]), None)):
        yield Finding("model", "failed", *barred)
    else:
        try:
            yield Finding("model", "ok", f"{path} takes {_look_ms(path):.0f} ms a look")
        except InputError as error:
            yield Finding("model", "failed", str(error), "Correct recognition.model." if named else REINSTALL)


def _look_ms(path: Path) -> float:
    import numpy as np

    from edge.recognition.network import COLUMNS, PADDING, ROWS, Network

    network, picture = Network(path), np.full((ROWS, COLUMNS, 3), PADDING, np.uint8)
    return median(timeit.repeat(lambda: network.detect(picture), number=1, repeat=_LOOKS)) * 1000
