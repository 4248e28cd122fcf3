"""A configuration file that is being changed. What it held, comments included, is kept."""

import grp
import os
from pathlib import Path
from typing import Any, BinaryIO

import tomlkit
from tomlkit.exceptions import TOMLKitError

from edge.errors import InputError
from edge.runtime.store import write_atomically
from edge.settings.load import Layer, parse_key, read_file, resolve, with_profile
from edge.settings.schema import Settings
from edge.settings.tree import Tree, find, leaves, merge, nest

HEADER = """\
# edgewatch's settings. Each [section] may stand only once, so add keys under the one that is there.
# `edgewatch config` checks them, and a service takes changes with `systemctl reload`.
"""


class Draft:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._kept = read_file(path) if os.path.lexists(path) else Layer(str(path))
        self._changes: Tree = {}

    def get(self, key: str) -> Any:
        """The value that the file would hold, or None."""
        return find(merge(self._kept.tree, self._changes), parse_key(key))

    def set(self, key: str, value: object) -> None:
        self.update(nest(parse_key(key), value))

    def update(self, changes: Tree) -> None:
        self._changes = merge(self._changes, changes)

    def settings(self) -> Settings:
        """As they would be once saved. Raises InputError."""
        return resolve(with_profile([self._kept, Layer("setup", self._changes)], self.path.parent))

    def save(self, group: str | None) -> None:
        """Replace the file in one step. It holds passwords, so only its owner and `group` may read it."""
        target = self.path.resolve()

        def write(file: BinaryIO) -> None:
            file.write(self.text().encode())
            if group:
                os.fchown(file.fileno(), -1, grp.getgrnam(group).gr_gid)
                os.fchmod(file.fileno(), 0o640)
            elif target.exists() and os.geteuid() == 0:
                os.fchown(file.fileno(), target.stat().st_uid, target.stat().st_gid)

        try:
            target.parent.mkdir(parents=True, exist_ok=True)  # Not private: the service must get in.
            write_atomically(target, write)
        except OSError as error:
            raise InputError(f"{self.path}: cannot be written: {error.strerror}") from None
        except (TOMLKitError, UnicodeError) as error:
            raise InputError(f"{self.path}: cannot be changed, so it is as it was: {error}") from None

    def text(self) -> str:
        document = tomlkit.parse(self.path.read_text("utf-8-sig") if self.path.exists() else HEADER)
        for key, value in leaves(self._changes):
            table: Any = document
            for name in key[:-1]:
                if name not in table:
                    table[name] = {}
                table = table[name]
            table[key[-1]] = value
        return tomlkit.dumps(document)
