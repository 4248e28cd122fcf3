"""The settings that the daemon would run with, for people to read."""

import json
import logging
import re
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from edge.errors import InputError
from edge.runtime.redact import HIDDEN
from edge.service.changes import CHANGES_FILE, guard_pictures, read_changes
from edge.settings.catalog import NAMED, declarations, public
from edge.settings.load import origin, read_layers
from edge.settings.remote import Stack
from edge.settings.tree import Key, leaves, put

log = logging.getLogger(__name__)


def stored_stack(config: Path | None, overrides: Sequence[str]) -> Stack:
    """Every layer, the stored remote changes included. Writes nothing."""
    local = Stack.local(read_layers(config, overrides))
    folder = local.settings.state.folder(local.settings.device)
    try:
        stored = read_changes(folder)
    except InputError as error:
        log.warning("Remote changes are left out: %s", error)
        return local
    if stored.damage:
        log.warning("%s cannot be used (%s)", folder / CHANGES_FILE, stored.damage)
    return guard_pictures(local).restored(stored.records)


def as_toml(stack: Stack, changed_only: bool) -> str:
    tree, layers = public(stack.settings), stack.layers
    for key, declaration in declarations().items():
        if declaration.kind == "secret" and origin(layers, key):
            put(tree, key, HIDDEN)
    rows = [(key, value, origin(layers, key)) for key, value in leaves(tree) if value != {}]
    lines = []
    for table, group in groupby(rows, lambda row: row[0][: 2 if row[0][0] in NAMED else -1]):
        body = [
            f"{_key(key[len(table) :]) + ' = ' + literal(value):44}  # {layer or 'default'}"
            for key, value, layer in group
            if layer or not changed_only
        ]
        lines += [f"[{_key(table)}]", *body, ""] if body else []
    return "\n".join(lines).rstrip()


def literal(value: Any) -> str:
    """Numbers, text and lists of them are spelled the same in TOML as in JSON."""
    return json.dumps(value, ensure_ascii=False)


def _key(key: Key) -> str:
    return ".".join(name if re.fullmatch(r"[\w-]+", name, re.ASCII) else literal(name) for name in key)
