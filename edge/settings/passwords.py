"""Where a password comes from: a file, the settings, or a systemd credential, in that order."""

import os
from pathlib import Path

from pydantic import SecretStr

from edge.errors import InputError


def read_password(section: str, password: SecretStr, path: str, credential: str | None) -> str:
    """The password of this section of the settings, or "" if it has none."""
    if not path and not password.get_secret_value() and credential:
        given = Path(os.environ.get("CREDENTIALS_DIRECTORY", os.devnull), credential)
        path = str(given) if given.is_file() else ""
    if not path:
        return password.get_secret_value()
    try:
        with Path(path).open(encoding="utf-8-sig") as file:
            return file.readline(65535).rstrip("\n")
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", "it is not UTF-8 text")
        raise InputError(f"{section}.password_file: {path} cannot be read: {cause}") from None
