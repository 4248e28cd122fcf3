"""Where the recognition model is kept."""

from pathlib import Path

from edge.settings.schema import Settings

NAME = "yolox_nano.onnx"


def locate(settings: Settings) -> Path | None:
    """The model to use, if any. One that the settings name is returned even if it is missing."""
    if not settings.recognition.enabled:
        return None
    if settings.recognition.model:
        return Path(settings.recognition.model)
    stored = settings.state.folder(settings.device) / NAME
    return stored if stored.exists() else None
