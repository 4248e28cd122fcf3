"""A configuration file that is being changed. What it held, comments included, is kept."""

import os
import shutil
import tempfile
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from edge.errors import InputError
from edge.settings.load import Layer, read_file, resolve, with_profile
from edge.settings.schema import Settings
from edge.settings.tree import Key, Tree, find, leaves, merge, nest

HEADER = """\
# edgewatch's settings. `edgewatch config` shows them all, with the defaults.
# The service takes changes with: sudo systemctl reload edgewatch
"""


class Draft:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._kept = read_file(path) if os.path.lexists(path) else Layer(str(path))
        self._changes: Tree = {}

    def get(self, key: str) -> Any:
        """The value that the file would hold, or None."""
        return find(merge(self._kept.tree, self._changes), _key(key))

    def set(self, key: str, value: object) -> None:
        self.update(nest(_key(key), value))

    def update(self, changes: Tree) -> None:
        self._changes = merge(self._changes, changes)

    def settings(self) -> Settings:
        """As they would be once saved. Raises InputError."""
        return resolve(with_profile([self._kept, Layer("setup", self._changes)], self.path.parent))

    def save(self, group: str | None) -> None:
        """Replace the file in one step. It holds passwords, so only its owner and `group` may read it."""
        target = self.path.resolve()
        try:
            content = self._text().encode()
            target.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=target.parent) as folder:
                draft = Path(folder, target.name)
                with draft.open("wb") as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
                draft.chmod(0o640 if group else 0o600)
                if group:
                    shutil.chown(draft, group=group)
                elif target.exists() and os.geteuid() == 0:
                    os.chown(draft, target.stat().st_uid, target.stat().st_gid)
                draft.replace(target)
        except OSError as error:
            raise InputError(f"{self.path}: cannot be written: {error.strerror}") from None
        except (TOMLKitError, UnicodeError) as error:
            raise InputError(f"{self.path}: cannot be changed, so it is as it was: {error}") from None

    def _text(self) -> str:
        document = tomlkit.parse(self.path.read_text("utf-8-sig") if self.path.exists() else HEADER)
        for key, value in leaves(self._changes):
            table: Any = document
            for name in key[:-1]:
                if name not in table:
                    table[name] = {}
                table = table[name]
            table[key[-1]] = value
        return tomlkit.dumps(document)


def _key(dotted: str) -> Key:
    return tuple(dotted.split("."))
