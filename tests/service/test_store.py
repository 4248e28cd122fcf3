import signal
import subprocess
import sys
import time

import numpy as np
import pytest

from edge.occupancy.events import ZoneState
from edge.outputs.contract import State
from edge.service import memory
from edge.service.changes import read_changes, write_changes
from edge.service.custodian import Custodian
from edge.service.handover import Handover
from edge.service.memory import Keeper
from edge.service.memory_format import read_memory
from edge.service.serve import memory_file
from edge.settings.load import load_settings
from edge.settings.schema import Settings

RECORDS = [{"key": ["occupancy", "sensitivity"], "value": 7, "was": None}]
EMPTY, OCCUPIED = (State(zones={"all": ZoneState(occupancy=value)}) for value in (False, True))
WALKING = State(zones={"all": ZoneState(occupancy=True, motion=True)})


class Mind:
    """The part of a pipeline that a Keeper sees."""

    memory_version, asked = 0, 0

    def remember(self):
        self.asked += 1
        return {"format": np.arange(5000)}


@pytest.fixture
def stored(tmp_path):
    keeper = Keeper(tmp_path / "state/memory.npz")
    keeper.keep(Mind())
    keeper.stop(timeout_s=60)
    return tmp_path / "state/memory.npz"


def test_death_in_the_middle_of_a_write_leaves_the_old_file(tmp_path):
    write_changes(tmp_path, RECORDS)
    dying = (
        "import os, pathlib, sys; from edge.runtime.store import write_atomically;"
        "write_atomically(pathlib.Path(sys.argv[1]),"
        "lambda f: (f.write(b'{'), f.flush(), os.kill(os.getpid(), 9)))"
    )
    assert (
        subprocess.run([sys.executable, "-c", dying, tmp_path / "remote.json"]).returncode == -signal.SIGKILL
    )
    assert read_changes(tmp_path).records == RECORDS
    write_changes(tmp_path, [])
    assert [path.name for path in tmp_path.iterdir()] == ["remote.json"]


@pytest.mark.parametrize(
    "text", ["", "[]", '{"format": 2, "changes": []}', '{"format": 1, "changes": [1]}', "\0"]
)
def test_damaged_changes_are_recognised(tmp_path, text):
    (tmp_path / "remote.json").write_text(text)
    assert read_changes(tmp_path).damage


def test_memory_is_private_and_its_age_ignores_a_stepped_clock(stored, monkeypatch):
    assert (stored.stat().st_mode & 0o777, stored.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    monkeypatch.setattr(time, "time", lambda: 1e10)
    with stored.open("rb") as file:
        arrays, elapsed_s = read_memory(file)
    assert arrays["format"].tolist() == list(range(5000))
    assert 0 <= elapsed_s < 600


@pytest.mark.parametrize("spoil", [lambda b: b"", lambda b: b[:999], lambda b: b[:999] + b"!" + b[1000:]])
def test_damaged_memory_is_set_aside(stored, spoil, caplog):
    stored.write_bytes(spoil(stored.read_bytes()))
    assert not Custodian(stored.parent, stored, True, Handover()).pipeline(Settings()).remember()
    assert {path.name for path in stored.parent.iterdir()} == {"memory.npz.damaged"}
    assert "set aside" in caplog.text


def test_memory_is_written_when_occupancy_changes_and_otherwise_rarely(tmp_path):
    keeper, mind = Keeper(tmp_path / "memory.npz"), Mind()

    def writes(states, start):
        before = mind.asked
        for t, state in enumerate(states, start):
            keeper.consider(mind, state, t)
        return mind.asked - before

    assert writes([EMPTY] * 3600, 0) == 1
    assert writes([WALKING] * 5, 3600) == 1
    assert writes([OCCUPIED] * 5, 3605) == 1
    assert writes([EMPTY, OCCUPIED] * 1800, 3610) <= memory.URGENT_BURST + 3600 / memory.URGENT_S
    keeper.stop(timeout_s=60)


def test_a_walk_through_zones_is_written_where_it_ends(tmp_path):
    keeper, mind, written = Keeper(tmp_path / "memory.npz"), Mind(), []
    walk = ["", "all door", "all door hall", "all hall", "all hall sofa"]
    steps = [*((zones, bool(zones)) for zones in walk), ("all hall sofa", False), ("all sofa", False)]
    # More visits than RESTING_BURST, since a new zone must not wait for that limit.
    for t, (zones, moving) in enumerate([*steps * 5, ("", False)]):
        states = {name: ZoneState(name in zones, moving) for name in ("all", "door", "hall", "sofa")}
        before = mind.asked
        keeper.consider(mind, State(zones=states), t)
        written += [(zones, moving)] * (mind.asked - before)
    keeper.stop(timeout_s=60)
    assert written == [("all door", True), ("all hall sofa", False), ("", False)] * 5


def test_memory_is_compressed(stored):
    assert stored.stat().st_size < Mind().remember()["format"].nbytes / 3


def test_a_replay_never_touches_a_cameras_memory(tmp_path):
    default, chosen = load_settings(None, []), load_settings(None, [f"state.directory={tmp_path}"])
    assert memory_file(default, tmp_path, live=False) is None
    assert memory_file(chosen, tmp_path, live=False) not in (None, memory_file(chosen, tmp_path, live=True))
