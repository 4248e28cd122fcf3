"""Reads a text file that a user has written."""

from pathlib import Path

from edge.errors import InputError


def read_text(path: Path, most: int, name: str, unreadable: str = "cannot be read") -> str:
    """Stops one character past `most`, so that the caller can refuse a longer file."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            return file.read(most + 1)
    except OSError as error:
        raise InputError(f"{name}: {unreadable}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{name}: is not UTF-8 text; save it with the encoding UTF-8") from None
