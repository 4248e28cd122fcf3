"""The add-on's files suit the Supervisor, and its options become each camera's settings."""

import asyncio
import json
from pathlib import Path

import pytest
import yaml

from edge import __version__
from edge.container import addon
from edge.errors import InputError
from edge.settings.load import load_settings
from tests.support.supervisor import TOKEN, Supervisor

ROOT = Path(__file__).parents[2]
PORCH = {"id": "porch", "url": "rtsp://admin:hunter2@camera.invalid/stream"}


def configure(volume, *cameras, **options):
    (volume / "options.json").write_text(json.dumps({"cameras": cameras, **options}))
    addon.write_configurations(volume, addon.read_options(volume), {"broker": "mqtt://broker.invalid"}, None)
    return {file.stem: load_settings(file, ()) for file in volume.glob("*.toml")}


def test_the_manifest_offers_the_options_that_are_read_and_is_of_this_release():
    manifest = yaml.safe_load((ROOT / "config.yaml").read_text())
    labels = yaml.safe_load((ROOT / "translations/en.yaml").read_text())["configuration"]
    assert manifest["version"] == __version__, "the Supervisor offers an update only when this changes"
    assert manifest["schema"].keys() == addon.Options.model_fields.keys() == labels.keys()
    assert manifest["schema"]["cameras"][0].keys() == addon.CameraOptions.model_fields.keys()
    assert addon.Options(**manifest["options"]) == addon.Options(cameras=[])
    assert f"EDGEWATCH_PORT={manifest['ingress_port']}" in (ROOT / "Dockerfile").read_text()


def test_options_become_private_files_and_a_removed_camera_leaves_no_password(tmp_path):
    extra = 'detector.working_size = 800, mqtt.snapshots = false, state.directory = "/"'
    yard = {"id": "yard", "url": "simulated", "name": 'The "back" yard', "settings": extra}
    cameras = configure(tmp_path, PORCH, yard, snapshots=True)
    assert (cameras["porch"].source.url, cameras["porch"].mqtt.snapshots) == (PORCH["url"], True)
    assert (cameras["yard"].detector.working_size, cameras["yard"].mqtt.snapshots) == (800, False)
    assert cameras["yard"].device.name == yard["name"]
    assert cameras["yard"].state.directory == str(tmp_path / "cameras/yard")
    assert (tmp_path / "porch.toml").stat().st_mode & 0o777 == 0o600
    assert list(configure(tmp_path, yard)) == ["yard"]
    assert not any(b"hunter2" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())


def test_a_camera_with_a_new_id_keeps_its_privacy_areas_and_another_does_not_get_them(tmp_path):
    configure(tmp_path, PORCH)
    (tmp_path / "cameras/porch/privacy.json").touch()
    configure(tmp_path, {"id": "yard", "url": "rtsp://other.invalid/stream"}, PORCH | {"id": "door"})
    configure(tmp_path, PORCH | {"id": "twin"}, PORCH | {"id": "door"})
    assert [path.parent.name for path in tmp_path.rglob("privacy.json")] == ["door"]


@pytest.mark.parametrize(
    ("starts", "expected"),
    [
        pytest.param(["porch=a yard=b", "yard=a"], {"yard": "porch"}, id="the id of a removed camera"),
        pytest.param(["porch=a yard=b", "porch=a", "yard=a"], {"yard": "porch"}, id="of one removed earlier"),
        pytest.param(["porch=a yard=b", "yard=a porch=b"], {"yard": "porch", "porch": "yard"}, id="a swap"),
        pytest.param(["porch=a yard=b", "yard=a shed=b"], {"yard": "porch", "shed": "yard"}, id="a chain"),
        pytest.param(["porch=a", "porch=c door=a"], {"porch": None, "door": "porch"}, id="a newcomer"),
        pytest.param(
            ["porch=a yard=b", "yard=a", "yard=a shed=b"], {"yard": "porch", "shed": "yard"}, id="back"
        ),
        pytest.param(["porch=a", "porch=c"], {"porch": "porch"}, id="a new address"),
        pytest.param(["porch=a twin=a", "twin=a porch=a"], {"porch": "porch", "twin": "twin"}, id="twins"),
        pytest.param(["porch=a twin=a", "porch=a", "twin=a"], {"twin": "porch"}, id="a removed twin's id"),
    ],
)
def test_privacy_areas_stay_with_their_camera_whichever_id_it_is_given(tmp_path, starts, expected):
    for number, start in enumerate(starts):
        hosts = dict(camera.split("=") for camera in start.split())
        configure(tmp_path, *({"id": name, "url": f"rtsp://{host}.invalid/"} for name, host in hosts.items()))
        areas = {name: tmp_path / "cameras" / name / "privacy.json" for name in hosts}
        if number == 0:
            drawn = [file.write_text(name) for name, file in areas.items()]
    assert {name: file.read_text() if file.exists() else None for name, file in areas.items()} == expected
    assert len(list(tmp_path.rglob("privacy.json"))) == len(drawn), "no camera's state is deleted"


@pytest.mark.parametrize(
    ("cameras", "cause"),
    [
        ([PORCH, PORCH], "two have the id porch"),
        ([PORCH | {"id": "../x"}], "cameras.0.id"),
        ([PORCH | {"settings": "mqtt.password = hunter2"}], "settings of porch"),
    ],
)
def test_a_mistake_in_the_options_is_named_without_a_password(tmp_path, cameras, cause):
    with pytest.raises(InputError, match=cause) as error:
        configure(tmp_path, *cameras)
    assert "hunter2" not in str(error.value)


def test_a_broker_that_starts_later_is_waited_for(monkeypatch, caplog):
    async def boot(supervisor):
        asking = asyncio.create_task(addon.ask_for_broker(supervisor.url, TOKEN))
        while "Waiting for a broker" not in caplog.text:
            await asyncio.sleep(0.01)
        supervisor.mqtt = {"host": "broker.invalid", "port": 8883, "ssl": True}
        return await asking

    monkeypatch.setattr(addon, "ASK_EVERY_S", 0.1)
    with Supervisor(None, mqtt=None) as supervisor:
        assert asyncio.run(boot(supervisor)) == {"broker": "mqtts://broker.invalid:8883"}
