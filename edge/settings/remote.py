"""Changes made while the daemon runs. They lie above the user's file, which is never rewritten."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from edge.background import CORE_METHODS
from edge.settings.catalog import NAMED, declarations, declared
from edge.settings.detection import Detector, Occupancy
from edge.settings.load import Layer, flatten, resolve
from edge.settings.schema import Settings
from edge.settings.tree import Key, Tree, difference, dotted, find, leaves, merge, nest, put
from edge.settings.validate import SettingError, check_keys, validate

log = logging.getLogger(__name__)
REMOTE = "remote"
METHOD = ("detector", "method")
PAUSED = ("pictures", "paused")
GUARDS = ("privacy", "pictures")
"""The sections whose loss would uncover a picture."""
PICTURE_SWITCHES = (("mqtt", "snapshots"), ("web", "enabled"), ("recording", "enabled"))


@dataclass(frozen=True)
class Stack:
    """Every layer, and the settings that they add up to."""

    files: tuple[Layer, ...]
    changes: Tree
    """A merge patch over the files."""
    command_line: Layer
    settings: Settings
    missing: Tree = field(default_factory=dict)
    """Privacy areas that were moved remotely and have left the files since, as the files had them."""

    @classmethod
    def local(cls, layers: Sequence[Layer]) -> "Stack":
        return cls(tuple(layers[:-1]), {}, layers[-1], resolve(layers))

    @property
    def layers(self) -> tuple[Layer, ...]:
        return (*self.files, Layer(REMOTE, self.changes), self.command_line)

    def patched(self, patch: Tree, *, privacy: bool = False) -> "Stack":
        """The stack after a JSON merge patch. `null` deletes an area, and undoes any other change."""
        check_keys(patch)
        local = flatten(self.files)
        wanted, released = merge(merge(local, self.changes), patch), dict[str, Any]()
        for key, value in leaves(patch):
            self._permit(key, value, privacy)
            if value is None and key[0] not in NAMED:
                wanted = merge(wanted, nest(key, find(local, key)))
            elif value != {}:
                # Until the next start, the latest word wins even over the command line.
                put(released, key, None)
        return self._with(wanted, self._command_line_without(released))

    def without_tuning(self, zone: object = None) -> "Stack":
        """The stack less its remote tuning, or that of one zone. Shapes stay, and so does a pause."""
        if zone is not None and zone not in list(self.settings.zones):
            raise SettingError(("zones", str(zone)), "there is no such zone")
        kept: Tree = {}
        for key, value in leaves(self.changes):
            if _is_shape(key) or key[0] in GUARDS or (zone and key[:2] != ("zones", zone)):
                put(kept, key, value)
        return self._with(merge(flatten(self.files), kept), self.command_line)

    def without_pictures(self, why: str) -> "Stack":
        """The local layers, with all that shows, sends or records a picture switched off."""
        off: Tree = {}
        released: Tree = {}
        for key in PICTURE_SWITCHES:
            put(off, key, False)
            put(released, key, None)
        return Stack.local([*self.files, Layer(why, off), self._command_line_without(released)])

    def records(self) -> list[Tree]:
        """The changes, each with the value that the files had when it was made."""
        local, changes = flatten(self.files), dict(self.changes)
        if moved := changes.get("privacy"):
            # Each is recorded whole, so that it does not depend on what the files still say of it.
            own = local.get("privacy", {})
            changes["privacy"] = {name: area and own.get(name, {}) | area for name, area in moved.items()}
        local = merge(self.missing, local)
        return [{"key": list(key), "value": value, "was": find(local, key)} for key, value in leaves(changes)]

    def restored(self, records: Sequence[Tree]) -> "Stack":
        """The stack with earlier changes, except those that the user has overruled in a file since."""
        local, changes = flatten(self.files), dict[str, Any]()
        keyed = {tuple(record["key"]): record for record in records}
        missing: Tree = {}
        for key, record in keyed.items():
            # A file that is only half written must not uncover an area. It can be deleted on the page.
            if (
                key[0] == "privacy"
                and len(key) == 3
                and record["was"] is not None
                and not find(local, key[:2])
            ):
                put(missing, key, record["was"])
        for name in missing.get("privacy", ()):
            log.warning("%s is gone from the file, but stays as drawn on the page", dotted(("privacy", name)))
        was = merge(missing, local)
        edited = {_unit(key) for key, record in keyed.items() if find(was, key) != record["was"]}
        for key, record in keyed.items():
            if _unit(key) not in edited:
                put(changes, key, record["value"])
            else:
                log.info("%s was edited in the file, which overrules its remote change", dotted(key))
        while changes:
            try:
                check_keys(changes)
                for key, value in leaves(changes):
                    self._permit(key, value, privacy=True)
                return replace(self._with(merge(local, changes), self.command_line), missing=missing)
            except SettingError as error:
                log.warning("A remote change no longer fits the settings and is dropped: %s", error)
                changes = _drop(changes, error.key)
        return self

    def _with(self, wanted: Tree, command_line: Layer) -> "Stack":
        local = flatten(self.files)
        tree = merge(wanted, command_line.tree)
        changes = difference(local, {kind: {} for kind in NAMED} | wanted)
        if find(changes, METHOD) not in (None, self._own_method()) and not find(command_line.tree, METHOD):
            # The options in the file belong to the file's method.
            tree = merge(tree, {"detector": {"options": None}})
        settings = validate(tree, self.settings.detector)
        if PAUSED in dict(leaves(changes)) and not settings.pictures.paused and self._paused_locally():
            raise SettingError(PAUSED, "is set in the device's own file, and only that can lift it")
        return Stack(self.files, changes, command_line, settings, self.missing)

    def _paused_locally(self) -> bool:
        return validate({"pictures": flatten(self.files).get("pictures", {})}).pictures.paused

    def _command_line_without(self, keys: Tree) -> Layer:
        """The command line less these keys, and less any table that they leave empty."""
        rest: Tree = {}
        for key, value in leaves(merge(self.command_line.tree, keys)):
            if value != {}:
                put(rest, key, value)
        return Layer(self.command_line.name, rest)

    def _own_method(self) -> str:
        return find(flatten(self.files), METHOD) or Detector().method

    def _permit(self, key: Key, value: Any, privacy: bool) -> None:
        if declaration := declared(key):
            remote = declaration.remote
        else:
            remote = any(other.remote for other in declarations().values() if other.key[0] == key[0])
        if not remote and not (privacy and key[0] == "privacy"):
            raise SettingError(key, "can only be set on the device itself")
        if key == METHOD and value not in (None, self._own_method(), *CORE_METHODS):
            raise SettingError(key, f"must be one of {', '.join(CORE_METHODS)}")


def _is_shape(key: Key) -> bool:
    return key[0] in NAMED and not (len(key) > 2 and key[2] in (*Occupancy.model_fields, "enabled"))


def _unit(key: Key) -> Key:
    """What is overruled together. The file's corners on a remote view would lie somewhere else."""
    return key[:2] if _is_shape(key) else key


def _drop(changes: Tree, culprit: Key) -> Tree:
    """The changes less the smallest group that holds the culprit. Privacy areas go last of all."""
    changed = [key for key, _ in leaves(changes)]
    groups = [
        culprit[:2],
        culprit[:1],
        ("occupancy",),
        *((name,) for name in changes if name not in GUARDS),
        (),
    ]
    group = next(group for group in groups if any(key[: len(group)] == group for key in changed))
    rest: Tree = {}
    for key, value in leaves(changes):
        if key[: len(group)] != group:
            put(rest, key, value)
    return rest
