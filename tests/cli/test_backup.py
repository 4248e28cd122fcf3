"""A backup brings a camera to a new card whole, and a bad one changes nothing."""

import errno
import hashlib
import json
import os
import pwd
import random
import shutil
import zipfile
from pathlib import Path

import pytest

from edge.backup import archive, restore
from edge.errors import InputError
from edge.install import model, service
from edge.service.folder import Lock
from edge.settings.load import load_settings
from edge.settings.model import locate
from tests.service.test_ground import SHOWN, WITHHELD, draw, outcome, run
from tests.support.command import invoke
from tests.support.waiting import PATIENCE_S

SETTINGS = """\
# The den's camera.
[source]
url = "rtsp://admin:hunter2@camera.invalid/stream"
[mqtt]
password_file = "broker.txt"
[state]
directory = "state"
"""


@pytest.fixture(autouse=True)
def no_service(tmp_path, monkeypatch):
    monkeypatch.setattr(service.Service, "facts", lambda self: {})
    for name in ("XDG_CONFIG_HOME", "XDG_STATE_HOME"):
        monkeypatch.setenv(name, str(tmp_path / name))
    monkeypatch.setenv("STATE_DIRECTORY", "")


@pytest.fixture(scope="module")
def used_card(tmp_path_factory):
    card = tmp_path_factory.mktemp("card")
    (card / "den.toml").write_text(SETTINGS)
    (card / "broker.txt").write_text("swordfish\n")
    with run(card / "state", 0) as witness:
        draw(witness)
        witness.control.configure({"occupancy": {"sensitivity": 70}}).result(PATIENCE_S)
    (card / "state/certificates").mkdir()
    (card / "state/certificates/camera.invalid_322").write_text("ab:cd\n")
    return card


@pytest.fixture
def card(used_card, tmp_path):
    return shutil.copytree(used_card, tmp_path / "card")


@pytest.fixture
def saved(card, tmp_path):
    invoke("backup", tmp_path / "den.zip", "--config", card / "den.toml")
    return tmp_path / "den.zip"


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def repacked(saved, changes, *, listed=True, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(saved) as old:
        members = {name: old.read(name) for name in old.namelist()} | changes
    members = {name: content for name, content in members.items() if content is not None}
    if listed:
        names = [name for name in members if name != archive.MANIFEST]
        members[archive.MANIFEST] = json.dumps(json.loads(members[archive.MANIFEST]) | {"members": names})
    with zipfile.ZipFile(saved, "w", compression) as new:
        for name, content in members.items():
            new.writestr(name, content)
    return saved


def refusal(saved, card):
    before = files(card.parent)
    with pytest.raises(InputError) as error:
        invoke("restore", saved, "--config", card / "den.toml")
    assert files(card.parent) == before
    return str(error.value)


def test_a_new_card_has_the_passwords_the_changes_and_the_areas_on_their_ground(card, saved, tmp_path):
    shutil.rmtree(card)
    config = tmp_path / "new/camera.toml"
    invoke("restore", saved, "--config", config)
    settings = load_settings(config, ())
    assert "hunter2" in settings.source.url and "# The den's camera." in config.read_text()
    assert Path(settings.mqtt.password_file).read_text() == "swordfish\n"
    assert json.loads(invoke("config", "--json", "--config", config))["occupancy"]["sensitivity"] == 70
    assert (tmp_path / "new/state/certificates/camera.invalid_322").read_text() == "ab:cd\n"
    assert {path.stat().st_mode & 0o077 for path in (saved, *config.parent.rglob("*"))} == {0}
    assert outcome(tmp_path / "new/state", 20) == SHOWN


def test_another_board_keeps_the_id_that_home_assistant_knows(card, saved, tmp_path, monkeypatch):
    before = load_settings(card / "den.toml", ()).device.id
    monkeypatch.setattr("socket.gethostname", lambda: "another")
    invoke("restore", saved)
    assert json.loads(invoke("config", "--json"))["device"]["id"] == before


def test_a_profile_of_ones_own_comes_along_with_the_files_that_it_names(card, tmp_path):
    (card / "mine.toml").write_text('[detector]\nmax_fps = 3\n[web]\npassword_file = "broker.txt"\n')
    invoke("backup", tmp_path / "a.zip", "--config", card / "den.toml", "--set", "device.profile=mine.toml")
    shutil.rmtree(card)
    invoke("restore", tmp_path / "a.zip", "--config", tmp_path / "new.toml")
    settings = load_settings(tmp_path / "new.toml", ())
    assert (settings.detector.max_fps, settings.web.required_password()) == (3, "swordfish")


def test_the_fetched_model_comes_along(tmp_path, monkeypatch):
    (tmp_path / "net").write_bytes(b"net")
    monkeypatch.setattr(model, "SIZE", 3)
    monkeypatch.setattr(model, "DIGEST", hashlib.sha256(b"net").hexdigest())
    invoke("model", "fetch", tmp_path / "net")
    (tmp_path / "empty.toml").touch()
    invoke("backup", tmp_path / "a.zip", "--config", tmp_path / "empty.toml")
    shutil.rmtree(tmp_path / "XDG_STATE_HOME")
    invoke("restore", tmp_path / "a.zip")
    assert locate(load_settings(None, ())).read_bytes() == b"net"


def test_what_a_restore_replaces_is_kept_and_none_of_it_lingers(card, saved):
    (card / "den.toml").write_text("broken [")
    (card / "state/head.json").write_text("{}")
    said = invoke("restore", saved, "--config", card / "den.toml")
    (kept,) = card.glob("state/before-restore-*")
    assert str(kept) in said
    assert files(kept) == {kept / "den.toml": b"broken [", kept / "head.json": b"{}"}
    assert not (card / "state/head.json").exists()
    assert load_settings(card / "den.toml", ()).mqtt.password_file == str(card / "broker.txt")


def test_a_backup_does_not_choose_where_files_go(saved, tmp_path):
    elsewhere, config = tmp_path / "elsewhere", tmp_path / "new/den.toml"
    text = SETTINGS.replace('"state"', '"../elsewhere"').replace("broker.txt", f"{elsewhere}/x")
    assert "--set state.directory" in invoke(
        "restore", repacked(saved, {"config.toml": text}), "--config", config
    )
    assert not elsewhere.exists()
    assert "pane" in invoke("config", "--config", config)
    invoke("restore", saved, "--config", config, "--set", f"state.directory={elsewhere}")
    assert (elsewhere / "privacy.json").exists() and "pane" in invoke("config", "--config", config)


@pytest.mark.parametrize(
    ("changes", "options", "cause"),
    [
        ({"state/../../outside": "x"}, {}, "has no place"),
        ({"state/certificates/..": "x"}, {}, "has no place"),
        ({"files/../x": "x"}, {}, "has no place"),
        ({"state/privacy.json": None}, {"listed": False}, "files that it lists"),
        ({}, {"compression": zipfile.ZIP_DEFLATED}, "another program"),
        ({archive.MANIFEST: '{"format": 2}'}, {}, "format"),
        ({"state/privacy.json": "{"}, {}, "privacy.json is damaged"),
        ({archive.MODEL: "x"}, {}, "model is not"),
        ({"state/memory.npz": "x"}, {}, "memory.npz is damaged"),
        ({"config.toml": SETTINGS + "[oops]"}, {}, "the backup's config.toml: oops"),
        ({"config.toml": SETTINGS.replace("hunter2", "***")}, {}, "password was hidden"),
        ({"files/mqtt.password_file": None}, {}, "mqtt.password_file"),
        ({"config.toml": SETTINGS + '[device]\nprofile = "../x.toml"'}, {}, "device.profile"),
    ],
)
def test_a_bad_backup_is_refused_and_changes_nothing(card, saved, changes, options, cause):
    assert cause in refusal(repacked(saved, changes, **options), card)


def test_damage_anywhere_is_noticed_or_harmless(saved):
    whole, original, chance = saved.read_bytes(), archive.read(saved), random.Random(0)
    for place in [*range(0, 700, 7), *range(len(whole) - 700, len(whole), 3)]:
        flipped = whole[:place] + bytes([whole[place] ^ chance.randrange(1, 256)]) + whole[place + 1 :]
        for damaged in (flipped, whole[:place]):
            saved.write_bytes(damaged)
            try:
                assert archive.read(saved) == original
            except InputError as error:
                assert "damaged" in str(error) or "no backup" in str(error)


def test_a_running_daemon_is_not_written_over(card, saved):
    lock = Lock(card / "state")
    assert "in use" in refusal(saved, card)
    lock.release()


def stop_at(monkeypatch, name, error):
    write, failed = restore.write_atomically, []

    def failing(path, fill):
        if (path.name == name and "before" not in str(path)) or (failed and isinstance(error, SystemExit)):
            failed.append(path)
            raise error
        write(path, fill)

    monkeypatch.setattr(restore, "write_atomically", failing)


def test_a_disk_that_fills_leaves_all_as_it_was(card, saved, monkeypatch):
    (card / "state/remote.json").write_text('{"format": 1, "changes": []}')
    (card / "state/memory.npz").unlink()
    before = files(card)
    stop_at(monkeypatch, "den.toml", OSError(errno.ENOSPC, "No space left on device"))
    with pytest.raises(InputError, match=r"nothing was restored.*No space"):
        invoke("restore", saved, "--config", card / "den.toml")
    assert {path: kept for path, kept in files(card).items() if "before-restore" not in str(path)} == before


def test_a_power_cut_in_the_middle_shows_no_picture(card, saved, monkeypatch):
    (card / "state/remote.json").write_text('{"format": 1, "changes": []}')
    stop_at(monkeypatch, "den.toml", SystemExit(0))
    invoke("restore", saved, "--config", card / "den.toml")
    assert outcome(card / "state", 0) == WITHHELD


@pytest.mark.skipif(os.geteuid() != 0, reason="only root gives files away")
def test_the_service_can_read_what_root_restored(saved, tmp_path, monkeypatch):
    config, state, account = tmp_path / "etc/config.toml", tmp_path / "lib", pwd.getpwnam("nobody")
    monkeypatch.setattr(service.Service, "facts", lambda self: {"LoadState": "loaded"})
    monkeypatch.setattr(service, "SERVICE_FILE", config)
    monkeypatch.setattr(service, "STATE", state)
    monkeypatch.setattr(restore, "USER", "nobody")
    monkeypatch.delenv("STATE_DIRECTORY")
    invoke("restore", repacked(saved, {"config.toml": SETTINGS.partition("[state]")[0]}), "--no-start")
    assert {path.stat().st_uid for path in (state, *state.rglob("*"))} == {account.pw_uid}
    assert (state / "privacy.json").exists()
    for path in (config, config.with_suffix(".files") / "mqtt.password_file"):
        assert (path.stat().st_uid, path.stat().st_gid, path.stat().st_mode & 0o777) == (
            0,
            account.pw_gid,
            0o640,
        )


def test_a_backup_replaces_only_another(card, saved):
    saved.chmod(0o644)
    invoke("backup", saved, "--config", card / "den.toml")
    assert saved.stat().st_mode & 0o777 == 0o600
    with pytest.raises(InputError, match="no backup"):
        invoke("backup", card / "den.toml", "--config", card / "den.toml")
    assert (card / "den.toml").read_text() == SETTINGS


def test_what_the_first_releases_stored_is_carried_unchanged(tmp_path):
    for state in Path(__file__).parents[1].glob("released/*/state"):
        invoke("backup", tmp_path / "a.zip", "--set", f"state.directory={state}")
        new = tmp_path / state.parent.name
        invoke("restore", tmp_path / "a.zip", "--set", f"state.directory={new}")
        for name in ("remote.json", "privacy.json", "memory.npz"):
            assert (new / name).read_bytes() == (state / name).read_bytes()
    assert (tmp_path / "0.2.0").exists()


@pytest.mark.parametrize(
    "setting",
    [
        "web.password=hunter2",
        "mqtt.broker=mqtt://me:hunter2@broker",
        "source.url=rtsp://admin:hunter2@camera/stream",
        "source.url=http://camera/video?token=hunter2",
        "source.url=rtsps://camera:7441/hunter2",
    ],
)
def test_settings_whose_passwords_were_hidden_are_refused(tmp_path, setting):
    (tmp_path / "shown.toml").write_text(invoke("config", "--changed", "--set", setting))
    with pytest.raises(InputError, match=rf"{setting.partition('=')[0]}: has \*\*\* .* `edgewatch backup`"):
        invoke("config", "--config", tmp_path / "shown.toml")
    assert load_settings(None, [setting.replace("hunter2", "a***b")])
