import json

import pytest

from edge.cli.show import as_toml
from edge.errors import InputError
from edge.settings.catalog import declarations
from edge.settings.load import Layer
from edge.settings.remote import Stack
from edge.settings.tree import nest

TRIANGLE = {"polygon": [[0, 0], [1, 0], [1, 1]]}
SQUARE = {"polygon": [[0, 0], [1, 0], [1, 1], [0, 1]]}
FILE = {"occupancy": {"sensitivity": 20, "clear_after_s": 20}, "zones": {"door": TRIANGLE}}


def stack(file=FILE, command_line=None):
    return Stack.local([Layer("home.toml", file), Layer("--set", command_line or {})])


def restarted(before, file=FILE, command_line=None):
    return stack(file, command_line).restored(json.loads(json.dumps(before.records())))


def test_changes_survive_a_restart():
    changed = stack().patched({"occupancy": {"sensitivity": 70}, "zones": {"door": None, "bed": SQUARE}})
    assert list(changed.settings.zones) == ["bed"]
    assert restarted(changed).settings == changed.settings


def test_a_key_edited_in_the_file_takes_effect_again():
    changed = stack().patched({"occupancy": {"sensitivity": 70, "clear_after_s": 70, "still_limit_s": 70}})
    edited = {"occupancy": {"sensitivity": 21, "clear_after_s": 20, "still_limit_s": 21}}
    rules = restarted(changed, edited).settings.occupancy
    assert (rules.sensitivity, rules.clear_after_s, rules.still_limit_s) == (21, 70, 21)


def test_deleting_all_zones_spares_one_added_to_the_file_later():
    changed = stack().patched({"zones": None})
    assert list(restarted(changed, {"zones": {"door": TRIANGLE, "new": SQUARE}}).settings.zones) == ["new"]


def test_a_change_that_no_longer_fits_is_dropped_alone():
    patch = {
        "zones": {"door": {"sensitivity": 5}, "bed": SQUARE},
        "occupancy": {"max_size": 0.1, "sensitivity": 7},
    }
    changed = stack().patched(patch | {"privacy": {"window": SQUARE}}, privacy=True)
    settings = restarted(changed, {"occupancy": FILE["occupancy"] | {"min_size": 0.2}}).settings
    assert (list(settings.zones), list(settings.privacy), settings.occupancy.max_size) == (
        ["bed"],
        ["window"],
        1,
    )


def test_null_returns_a_key_to_the_file():
    changed = (
        stack().patched({"occupancy": {"sensitivity": 70}}).patched({"occupancy": {"sensitivity": None}})
    )
    assert (changed.settings.occupancy.sensitivity, changed.records()) == (20, [])


def test_the_command_line_yields_until_the_next_start():
    given = {"occupancy": {"clear_after_s": 1, "sensitivity": 1}, "zones": {"bed": SQUARE}}
    changed = stack(FILE, given).patched({"occupancy": {"clear_after_s": 5}, "zones": {"bed": None}})
    assert (changed.settings.occupancy.clear_after_s, changed.settings.occupancy.sensitivity) == (5, 1)
    assert list(changed.settings.zones) == ["door"]
    assert restarted(changed, FILE, given).settings.occupancy.clear_after_s == 1
    assert restarted(changed).settings.occupancy.clear_after_s == 5


def test_resetting_the_tuning_keeps_the_shapes():
    patch = {
        "occupancy": {"sensitivity": 70},
        "zones": {"bed": SQUARE | {"mode": "motion"}},
        "privacy": {"a": SQUARE},
    }
    settings = stack().patched(patch, privacy=True).without_tuning().settings
    assert (settings.occupancy.sensitivity, settings.zones["bed"].mode, list(settings.privacy)) == (
        20,
        None,
        ["a"],
    )


def test_the_options_stay_with_their_method():
    local = stack({"detector": {"method": "vibe", "options": {"radius": 9}}})
    other = local.patched({"detector": {"method": "sigma-delta"}})
    assert other.settings.detector.options == {}
    assert other.patched({"detector": {"method": "vibe"}}).settings == local.settings


def test_only_tuning_and_zones_are_remote():
    assert {key[0] for key, one in declarations().items() if one.remote and key != ("head", "mode")} <= {
        "presets",
        "pictures",
        "detector",
        "occupancy",
        "zones",
        "lines",
        "ignore",
    }


@pytest.mark.parametrize("key", [key for key, one in declarations().items() if not one.remote], ids=".".join)
def test_a_local_key_is_refused_by_name(key):
    for patch in (nest(key, "x"), nest(key, None)):
        with pytest.raises(InputError, match=f"{'.'.join(key)}: can only be set on the device"):
            stack().patched(patch)


@pytest.mark.parametrize("patch", [{"privacy": None}, {"privacy": {"window": None}}, {"mqtt": None}])
def test_a_local_table_cannot_be_deleted(patch):
    with pytest.raises(InputError, match="on the device"):
        stack({"privacy": {"window": SQUARE}}).patched(patch)


def test_a_stored_file_cannot_set_a_local_key():
    assert (
        not stack()
        .restored([{"key": ["mqtt", "snapshots"], "value": True, "was": None}])
        .settings.mqtt.snapshots
    )


def test_each_value_is_shown_with_its_layer():
    changed = stack(FILE, {"mqtt": {"password": "hunter2"}}).patched({"occupancy": {"sensitivity": 70}})
    lines = [" ".join(line.split()) for line in as_toml(changed, changed_only=False).splitlines()]
    wanted = ["sensitivity = 70 # remote", "clear_after_s = 20.0 # home.toml", 'password = "***" # --set']
    assert {*wanted, "loop = false # default", "[zones.door]"} <= set(lines)


def test_corners_edited_in_the_file_do_not_keep_a_remote_view():
    moved = stack().patched({"zones": {"door": SQUARE | {"view": [40, 0], "sensitivity": 5}}})
    edited = {"zones": {"door": {"polygon": [[0, 0], [0.5, 0], [1, 1]]}}}
    door = restarted(moved, edited).settings.zones["door"]
    assert (door.polygon[1], door.view, door.sensitivity) == ((0.5, 0), (0, 0), 5)


@pytest.mark.parametrize("key", ["occupancy.sensitivity", "occupancy/sensitivity"])
def test_a_key_written_in_one_piece_is_recognised(key):
    with pytest.raises(InputError, match=r"did you mean occupancy\.sensitivity\?"):
        stack().patched({key: 60})


def test_a_moved_privacy_area_outlasts_a_file_that_lacks_it_but_not_one_that_moves_it():
    whole, other = {"privacy": {"pane": SQUARE | {"view": [40, 0]}}}, [[0, 0], [0.5, 0], [1, 1]]
    moved = stack(whole).patched({"privacy": {"pane": {"polygon": other}}}, privacy=True)
    halfway = restarted(restarted(moved, {}), {})
    assert halfway.settings.privacy == restarted(halfway, whole).settings.privacy == moved.settings.privacy
    edited = {"privacy": {"pane": {"polygon": other[::-1]}}}
    assert restarted(halfway, edited).settings == stack(edited).settings
