"""Where the recognition model is kept."""

import os
from contextlib import suppress
from pathlib import Path

from edge.settings.recognition import Recognition
from edge.settings.schema import Settings
from edge.settings.service import State

NAME = "yolox_nano.onnx"


def places(settings: Settings, service_state: Path | None = None) -> list[Path]:
    """Where a fetched model may be, the best first. `service_state` is for asking on a service's behalf."""
    folders = [settings.state.directory, service_state or State().chosen]
    if not folders[-1]:
        # Beside the devices' folders: it serves every id, and making one of those would hide that it is new.
        with suppress(RuntimeError):  # This user has no home.
            folders.append(State().folder(settings.device).parent)
    return [Path(folder, NAME) for folder in folders if folder]


def fetched(settings: Settings, service_state: Path | None = None) -> Path | None:
    return next(filter(os.path.exists, places(settings, service_state)), None)


def without_fetched(settings: Settings) -> Settings:
    """For results that must be the same on every machine: these use a model only if they name one."""
    if settings.recognition.model:
        return settings
    return settings.model_copy(update={"recognition": Recognition(enabled=False)})


def wanted(settings: Settings) -> bool:
    """The simulated room's figures are drawings, which the real network need not take for people."""
    return settings.recognition.enabled and settings.source.url != "simulated"


def locate(settings: Settings, service_state: Path | None = None) -> Path | None:
    """The model to use, if any. One that the settings name is returned even if it is missing."""
    if not settings.recognition.enabled:
        return None
    if settings.recognition.model:
        return Path(settings.recognition.model)
    return fetched(settings, service_state) if wanted(settings) else None
