"""Reads the settings that are given on this machine: a board profile, the user's file and `--set`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path
from typing import Any

from edge.errors import InputError
from edge.runtime.redact import redact
from edge.runtime.text import read_text
from edge.settings import toml
from edge.settings.catalog import declared
from edge.settings.schema import Settings
from edge.settings.tree import Key, Tree, find, leaves, merge, nest, put
from edge.settings.validate import MAX_DEPTH, SettingError, check_keys, validate

MAX_FILE_SIZE = 1 << 20
SERVICE_FILE = Path("/etc/edgewatch/config.toml")
COMMAND_LINE = "--set"
_MODEL = ("detector", "options", "model")
_PACKAGE = Path(__file__).resolve().parent.parent
PROFILE_FOLDERS = (_PACKAGE / "firmware_configs", _PACKAGE.parent / "firmware_configs")
"""Inside an installed package, or beside a checkout's."""


@dataclass(frozen=True)
class Layer:
    name: str
    tree: Tree = field(default_factory=dict)


def load_settings(config: Path | None, overrides: Sequence[str]) -> Settings:
    """The settings without remote changes, which only the daemon and `config` read."""
    return resolve(read_layers(config, overrides))


def read_layers(config: Path | None, overrides: Sequence[str]) -> list[Layer]:
    """The profile and the file, where given, and last the command line. Later layers win."""
    layers = [read_file(config)] if config else []
    layers.append(_checked(Layer(COMMAND_LINE, reduce(merge, map(_assignment, overrides), {}))))
    return with_profile(layers, config.parent if config else Path())


def with_profile(layers: list[Layer], folder: Path) -> list[Layer]:
    """Put the profile that the layers name beneath them. One named as a file is sought in `folder`."""
    profile = find(flatten(layers), ("device", "profile"))
    if profile and isinstance(profile, str):
        return [read_file(_find_profile(profile, folder)), *layers]
    return layers


def flatten(layers: Sequence[Layer]) -> Tree:
    return reduce(merge, (layer.tree for layer in layers), {})


def resolve(layers: Sequence[Layer]) -> Settings:
    try:
        return validate(flatten(layers))
    except SettingError as error:
        culprit = origin(layers, error.key) or origin(layers, error.key[:-1])
        # `--source` and `--broker` are in that layer too.
        culprit = "the command line" if culprit == COMMAND_LINE else culprit
        raise InputError(f"{culprit}: {error}" if culprit else str(error)) from None


def origin(layers: Sequence[Layer], key: Key) -> str | None:
    """The name of the layer that decides this key."""
    return next((layer.name for layer in reversed(layers) if find(layer.tree, key) is not None), None)


def profiles() -> dict[str, Path]:
    return {path.stem: path for folder in PROFILE_FOLDERS for path in sorted(folder.glob("*.toml"))}


def read_file(path: Path) -> Layer:
    name = redact(str(path))
    text = read_text(path, MAX_FILE_SIZE, name)
    if len(text) > MAX_FILE_SIZE:
        raise InputError(f"{name}: a configuration may have at most {MAX_FILE_SIZE >> 20} MB")
    try:
        tree = toml.parse(text)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    layer = _checked(Layer(name, tree))
    _anchor_paths(tree, path.parent)
    return layer


def _parse_value(key: Key, text: str) -> Any:
    """A value as typed after `key=`. Text needs no quotes, and stays text even if it looks like a number."""
    declaration = declared(key)
    is_text = declaration and declaration.kind in ("text", "secret")
    try:
        value, *further_lines = toml.parse(f"value = {text}").values()
    except InputError as error:
        if is_text or isinstance(error, toml.NotToml):
            return text
        raise InputError(f"{COMMAND_LINE}: {SettingError(key, str(error))}") from None
    return text if further_lines or (is_text and not isinstance(value, str)) else value


def parse_key(text: str) -> Key:
    return tuple(name.strip().strip('"') for name in text.split(".", MAX_DEPTH))


def _assignment(text: str) -> Tree:
    name, equals, value = text.partition("=")
    if not equals or ":" in name:
        # What follows a colon or a space may be a password.
        shown = name.replace(":", " ").split()[:1]
        raise InputError(f"--set {''.join(shown)}: must look like key=value")
    key = parse_key(name)
    tree = _checked(Layer(COMMAND_LINE, nest(key, _parse_value(key, value)))).tree
    _anchor_paths(tree, Path())
    return tree


def _checked(layer: Layer) -> Layer:
    try:
        check_keys(layer.tree)
    except SettingError as error:
        raise InputError(f"{layer.name}: {error}") from None
    return layer


def _anchor_paths(tree: Tree, folder: Path) -> None:
    for key, value in list(leaves(tree)):
        declaration = declared(key)
        is_path = key == _MODEL or (declaration and declaration.path)
        if is_path and value and isinstance(value, str):
            try:
                put(tree, key, str((folder / Path(value).expanduser()).absolute()))
            except RuntimeError:
                raise SettingError(key, "begins with the home of an unknown user") from None


def _find_profile(name: str, folder: Path) -> Path:
    if name.endswith(".toml"):
        return folder / name
    known = profiles()
    if name not in known:
        raise InputError(f"device.profile: must be a .toml file or one of: {', '.join(known)}")
    return known[name]
