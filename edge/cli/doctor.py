"""`edgewatch doctor`"""

import json
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from edge.cli.options import instance_option, settings_options
from edge.errors import InputError
from edge.runtime.redact import redact

if TYPE_CHECKING:
    from edge.install.checks import Findings

_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}


@click.command()
@instance_option
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a finding.")
@settings_options
def doctor(instance: str | None, as_json: bool, config: Path | None, overrides: tuple[str, ...]) -> None:
    """Find what is wrong, and how to mend it.

    Without --config, this examines what `setup` wrote. It changes nothing, and exits 1 if a check fails.
    """
    failed = False
    for finding in _examine(config, instance, overrides):
        finding = finding._replace(detail=redact(finding.detail))
        failed |= finding.verdict == "failed"
        if as_json:
            click.echo(json.dumps(finding._asdict()))
            continue
        verdict = click.style(f"{finding.verdict:8}", fg=_COLOURS[finding.verdict])
        click.echo(f"{verdict}{finding.check:13}{finding.detail}")
        if finding.remedy:
            click.echo(f"{'':21}{finding.remedy}")
    sys.exit(failed)


def _examine(config: Path | None, instance: str | None, overrides: Sequence[str]) -> "Findings":
    from edge.install import checks
    from edge.install.head import check_head
    from edge.install.recognition import check_model
    from edge.install.service import command, locate
    from edge.settings.load import load_settings

    path, service = locate(config, instance)
    found = path if config or os.path.lexists(path) else None
    settings = None
    try:
        settings = load_settings(found, overrides)
        verdict = checks.Finding("settings", "ok", str(found or f"the defaults, since there is no {path}"))
    except InputError as error:
        if config or not found or overrides:
            raise
        remedy = "Correct the file." if os.access(path, os.R_OK) else f"Run `{command('doctor', service)}`."
        verdict = checks.Finding("settings", "failed", str(error), remedy)

    steps: dict[str, Callable[[], Findings]] = {
        "board": checks.check_board,
        "system": checks.check_system,
        "libraries": checks.check_libraries,
        "vectors": checks.check_vectors,
        "settings": lambda: iter([verdict]),
        "permissions": lambda: checks.check_permissions(service, settings),
        "camera": lambda: checks.check_camera(service, settings) if settings else iter(()),
        "head": lambda: check_head(service, settings.head) if settings else iter(()),
        "model": lambda: check_model(service, settings) if settings else iter(()),
        "broker": lambda: checks.check_broker(service, settings) if settings else iter(()),
        "throttling": checks.check_throttling,
        "service": lambda: checks.check_service(service),
    }
    for name, step in steps.items():
        try:
            yield from step()
        except Exception as error:  # A broken installation is just what this is run on.
            yield checks.Finding(name, "failed", f"could not be checked: {error!r}", checks.REINSTALL)
