import re
from pathlib import Path

import pytest

from edge.cli.reference import updated
from edge.errors import InputError
from edge.settings import load, names
from edge.settings.catalog import public
from edge.settings.load import load_settings
from edge.settings.service import broker_address

PAGE = Path(__file__).parents[2] / "docs/configuration.md"
TRIANGLE = "polygon = [[0, 0], [1, 0], [1, 1]]"


@pytest.fixture
def loaded(tmp_path):
    def write_and_load(content, *overrides):
        path = tmp_path / "home.toml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_settings(path, overrides)

    return write_and_load


def test_the_reference_is_current():
    page = PAGE.read_text(encoding="utf-8")
    assert page == updated(page), "run scripts/document-settings"


def test_the_documented_example_loads_however_it_was_saved(loaded, tmp_path):
    example = re.search(r"```toml\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)[1]
    settings = loaded(example)
    assert settings.zones["sofa"].rules(settings.occupancy).clear_after_s == 30
    assert settings.mqtt.password_file == str(tmp_path / "mqtt-password.txt")
    assert loaded(example.replace("\n", "\r\n").encode("utf-8-sig")) == settings


def test_later_layers_win(loaded, tmp_path, monkeypatch):
    monkeypatch.setattr(load, "PROFILE_FOLDERS", [tmp_path])
    (tmp_path / "board.toml").write_text("[occupancy]\nsensitivity = 1\nclear_after_s = 1\nstill_limit_s = 1")
    text = "device.profile = 'board'\n[occupancy]\nclear_after_s = 2\nstill_limit_s = 2"
    rules = loaded(text, "occupancy.still_limit_s=3").occupancy
    assert (rules.sensitivity, rules.clear_after_s, rules.still_limit_s) == (1, 2, 3)


@pytest.mark.parametrize("typed", ["007", "true", "1e3", "a=b", "12 # 3", "[1]"])
def test_text_stays_text_on_the_command_line(typed):
    assert load_settings(None, [f"mqtt.password={typed}"]).mqtt.password.get_secret_value() == typed


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[ocupancy]\nsensitivity = 1", "ocupancy: unknown setting; did you mean occupancy?"),
        ("[occupancy]\nclear_after = 1", "did you mean occupancy.clear_after_s?"),
        ("sensitivity = 1", "did you mean occupancy.sensitivity?"),
        ("[mqtt]\nhost = 'x'", "mqtt.host: unknown setting; did you mean mqtt.broker"),
        ("[state]\nxyz = 1", "state.xyz: unknown setting; the choices here are directory"),
        ("[zones.door]\npoligon = []", "did you mean zones.door.polygon?"),
        ("[occupancy]\nsensitivity = 101", "occupancy.sensitivity: must be at most 100"),
        ("[occupancy]\nclear_after_s = true", "occupancy.clear_after_s: must be a number"),
        ("[occupancy]\nclear_after_s = nan", "occupancy.clear_after_s: must be"),
        ("[occupancy]\nclear_after_s = 10s", "line 2"),
        ("[occupancy]\nmin_size = 0.5\nmax_size = 0.1", "occupancy.min_size: is above occupancy.max_size"),
        (f"[zones.door]\n{TRIANGLE}\nmax_size = 0.001", "zones.door.min_size: is above zones.door.max_size"),
        (f"[zones.all]\n{TRIANGLE}", "zones.all: the zone 'all' always exists"),
        (f"[zones]\n{TRIANGLE}", "the area needs a name"),
        ("[zones.door]", "zones.door.polygon: is missing"),
        ("[zones.door]\npolygon = [[0, 0], [1, 1]]", "zones.door.polygon: needs at least 3"),
        ("[zones.door]\npolygon = [[0, 0], [0.5, 0.5], [1, 1]]", "zones.door.polygon: encloses nothing"),
        ("[zones.door]\npolygon = [[0, 0], [640, 0], [640, 480]]", "corner 2 must be [x, y], in fractions"),
        (f"[zones.door]\npolygon = {[[0, 0], [1, 0], [1, 1]] * 99}", "at most 256"),
        ("".join(f"[zones.z{n}]\n{TRIANGLE}\n" for n in range(65)), "zones: may have at most 64"),
        ("[detector.options]\nradios = 3", "detector.options: unknown"),
        ("[device]\nid = 'a/b'", "device.id: the name 'a/b' must not contain '/'"),
        ("[mqtt]\nbroker = 'http://x'", "mqtt.broker: must look like mqtt://"),
        ("[mqtt]\nbroker = 'x'\nca_file = 'ca.pem'", "mqtt.broker: must begin with mqtts://"),
        ("[device]\nname = \u201cden\u201d", "LEFT DOUBLE QUOTATION MARK"),
        ('[source]\nurl = "C:\\Users\\a.mp4"', "single quotes"),
        ("[web]\nenabled = True", "write true or false"),
        ("[mqtt]\n[web]\n[mqtt]\n", "move this section's keys up"),
        ("[web]\nenabled = true\nenabled = false\n", "this key is set twice"),
        ("[zones.Living room]", 'as in [zones."Living room"]'),
        ("[device]".encode("utf-16"), "UTF-8"),
        ("#" * (1 << 21), "at most 1 MB"),
        ("x = " + "[" * 9999, "nested more than 8"),
        ("detector.options" + ".a" * 12 + " = 1", "nested more than 8"),
    ],
    ids=lambda text: str(text)[:30],
)
def test_a_mistake_names_the_file_and_the_cause(loaded, content, message):
    with pytest.raises(InputError, match=r"home\.toml: ") as caught:
        loaded(content)
    assert message in str(caught.value)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.toml: cannot be read: No such file"):
        load_settings(tmp_path / "absent.toml", [])


@pytest.mark.parametrize("name", ["a/b", "a+", "#", "a.b", "{{x}}", " a", "", "a\n", "x" * 65])
def test_a_name_that_could_alter_a_topic_or_template_is_refused(name):
    with pytest.raises(ValueError, match="name"):
        names.check_name(name)


def test_names_that_differ_keep_different_slugs():
    similar = ["a b", "a_b", "a-b", "á b", "A b", "客厅", "厨房", "बैठक"]
    slugs = {names.slug(names.check_name(name)) for name in similar}
    assert len(slugs) == len(similar)
    assert all(re.fullmatch(r"[A-Za-z0-9_-]+", slug) for slug in slugs)


def test_two_boards_from_one_card_image_get_different_ids(tmp_path, monkeypatch):
    monkeypatch.setattr(names.socket, "gethostname", lambda: "raspberrypi")
    monkeypatch.setattr(names, "IDENTITIES", [tmp_path / "serial", tmp_path / "machine-id"])
    (tmp_path / "machine-id").write_text("copied")
    ids = []
    for serial in ("10000000a1\0", "10000000b2\0", "10000000a1\0"):
        (tmp_path / "serial").write_text(serial)
        ids.append(names.default_id())
    assert ids[0] == ids[2] != ids[1]
    assert ids[0].startswith("raspberrypi-")


@pytest.mark.parametrize(
    ("url", "parts"),
    [
        ("hub", ("hub", 1883, False, "", "")),
        ("hub:1884", ("hub", 1884, False, "", "")),
        ("MQTTS://[::1]/", ("::1", 8883, True, "", "")),
        ("mqtt://me:p@s/s#1@hub", ("hub", 1883, False, "me", "p@s/s#1")),
        ("mqtt://me:a%20b@hub:1", ("hub", 1, False, "me", "a b")),
    ],
)
def test_broker_addresses_as_people_type_them(url, parts):
    *plain, password = broker_address(url)
    assert (*plain, password.get_secret_value()) == parts


@pytest.mark.parametrize(
    "override",
    [
        "mqtt.broker=mqtt://me:hunter2@hub:port",
        "mqtt.pasword=hunter2",
        "mqtt.password hunter2",
        "mqtt.password:hunter2",
        "rtsp://me:hunter2@camera/?a=b",
        "occupancy.sensitivity=hunter2",
    ],
)
def test_no_error_shows_a_password(override):
    with pytest.raises(InputError) as caught:
        load_settings(None, [override])
    assert "hunter2" not in str(caught.value)


def test_public_settings_hold_no_password():
    given = ["mqtt.password=hunter2", "mqtt.broker=me:hunter2@hub", "source.url=rtsp://me:hunter2@camera/a"]
    tree = public(load_settings(None, given))
    assert "hunter2" not in str(tree)
    assert tree["source"]["url"].endswith("@camera/a")


@pytest.mark.parametrize("login", ["u:/hunter2", "u:a hunter2", 'u:a"hunter2', "mqtt://u:a b://hunter2%2541"])
def test_a_brokers_password_is_hidden_however_it_was_typed(login):
    typed = f"{login}@127.0.0.1:1"
    settings = load_settings(None, [f"mqtt.broker={typed}"])
    assert "hunter2" not in str(public(settings))
    assert broker_address(settings.mqtt.broker) == broker_address(typed)


def test_a_password_after_a_colon_is_not_echoed():
    with pytest.raises(InputError, match=r"^--set mqtt\.password: must look like key=value$"):
        load_settings(None, ["mqtt.password:hunter2=="])


def test_a_polygon_that_only_retraces_itself_is_refused():
    with pytest.raises(InputError, match=r"zones\.a\.polygon: encloses nothing"):
        load_settings(None, ["zones.a.polygon=[[0, 0], [1, 0], [1, 1], [1, 0]]"])
