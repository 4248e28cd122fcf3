"""Checks on the files that a command is asked to write."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import av

from edge.capture.folder import SUFFIXES
from edge.errors import InputError

_ENDINGS = {
    "--render": (".mp4", ".mkv", ".mov"),
    "--plot": (".png", ".svg", ".pdf"),
    "--out": (".onnx",),
    "--panorama": (".png", ".jpg", ".jpeg"),
}


def check_paths(outputs: Mapping[str, Path], inputs: Sequence[Path]) -> None:
    """Refuse, before any work is done, outputs that cannot be written or would harm an input."""
    taken = dict.fromkeys(inputs, "an input")
    for option, path in outputs.items():
        with writing(path):
            if problem := _clash(path, taken) or _unfit(option, path):
                raise InputError(f"{option} {path}: {problem}")
        taken[path] = f"the output of {option}"


def _clash(path: Path, taken: Mapping[Path, str]) -> str | None:
    for other, role in taken.items():
        if _same(path, other):
            return f"is also {role}; choose another name"
        if role == "an input" and _same(path.parent, other) and path.suffix.lower() in SUFFIXES:
            return "would be among the input's frames; choose another folder"
    return None


def _same(a: Path, b: Path) -> bool:
    return a.samefile(b) if a.exists() and b.exists() else os.path.realpath(a) == os.path.realpath(b)


def _unfit(option: str, path: Path) -> str | None:
    if option in _ENDINGS and path.suffix.lower() not in _ENDINGS[option]:
        return f"the name must end in one of {' '.join(_ENDINGS[option])}"
    if path.exists() and path.is_dir() != (option == "--masks"):
        return "is a folder" if path.is_dir() else "is not a folder"
    nearest = next(place for place in (path, *path.absolute().parents) if place.exists())
    if nearest != path and not nearest.is_dir():
        return f"{nearest} is not a folder"
    return None if os.access(nearest, os.W_OK) else "permission denied"


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, av.FFmpegError) as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None
