"""Settings as nested dictionaries, the form in which layers are merged."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

Tree = dict[str, Any]
Key = tuple[str, ...]


def merge(tree: Mapping[str, Any], patch: Mapping[str, Any]) -> Tree:
    """Apply a JSON merge patch (RFC 7386) to a copy."""
    merged = dict(tree)
    for name, value in patch.items():
        if value is None:
            merged.pop(name, None)
        elif isinstance(value, dict):
            below = merged.get(name)
            merged[name] = merge(below if isinstance(below, dict) else {}, value)
        else:
            merged[name] = value
    return merged


def difference(old: Mapping[str, Any], new: Mapping[str, Any]) -> Tree:
    """The merge patch that turns one tree into the other."""
    patch: Tree = {name: None for name in old if name not in new}
    for name, value in new.items():
        if isinstance(value, dict):
            if below := difference(old.get(name, {}), value):
                patch[name] = below
        elif value != old.get(name):
            patch[name] = value
    return patch


def leaves(tree: Mapping[str, Any], above: Key = ()) -> Iterator[tuple[Key, Any]]:
    """Every value with its key. An empty table counts as a value."""
    for name, value in tree.items():
        if isinstance(value, dict) and value:
            yield from leaves(value, (*above, name))
        else:
            yield (*above, name), value


def nest(key: Key, value: Any) -> Tree:
    return {key[0]: nest(key[1:], value) if key[1:] else value}


def put(tree: Tree, key: Key, value: Any) -> None:
    for name in key[:-1]:
        tree = tree.setdefault(name, {})
    tree[key[-1]] = value


def find(tree: Any, key: Key) -> Any:
    for name in key:
        tree = tree.get(name) if isinstance(tree, dict) else None
    return tree


def dotted(key: Sequence[str]) -> str:
    """A key as TOML spells it. Long names are cut short, since they come back in error messages."""
    return ".".join(
        name[:80] if re.fullmatch(r"[\w-]+", name) else json.dumps(name[:80], ensure_ascii=False)
        for name in key
    )
