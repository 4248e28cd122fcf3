"""Who is let in."""

import base64
import re
import socket

import pytest

from edge.errors import InputError
from edge.outputs.web import api, clips, live, login, monitoring
from edge.outputs.web.output import WebOutput
from edge.outputs.web.server import MAX_CONNECTIONS
from edge.settings.load import load_settings
from tests.support.page import serving
from tests.support.stage import Stage

PASSWORD = "pässword: with + and &"
PATCH = {"occupancy": {"sensitivity": 7}}


def basic(password):
    return {"Authorization": "Basic " + base64.b64encode(f"anyone:{password}".encode()).decode()}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with serving(Stage(), tmp_path_factory.mktemp("open")) as site:
        yield site


@pytest.fixture
def locked(tmp_path):
    with serving(
        Stage(), tmp_path, f"web.password={PASSWORD}", "web.url=https://cam.example.org/den"
    ) as site:
        yield site


@pytest.mark.parametrize("setting", ["web.host=0.0.0.0", "web.host=::", "web.url=https://cam.example.org"])
def test_an_address_that_others_reach_is_refused_without_a_password(setting):
    with pytest.raises(InputError, match=setting.partition("=")[0] + ".*needs a password"):
        WebOutput(load_settings(None, [setting]))
    assert load_settings(None, [setting, "web.password=x"]).web.required_password() == "x"


def test_the_password_comes_from_a_file_or_a_credential(tmp_path, monkeypatch):
    (tmp_path / "web-password").write_bytes(b"\xef\xbb\xbfsesame\r\n")
    (tmp_path / "empty").write_text("\n")

    def password(*given):
        return load_settings(None, given).web.required_password()

    assert password(f"web.password_file={tmp_path}/web-password") == "sesame"
    for name, cause in (("empty", "is empty"), ("missing", "cannot be read")):
        with pytest.raises(InputError, match=f"web.password_file.*{cause}"):
            password(f"web.password_file={tmp_path / name}")
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path))
    assert password() == "sesame"


@pytest.mark.parametrize("setting", ["web.host=localhost:80", "web.url=cam.local", "web.url=http://a:b@cam/"])
def test_a_malformed_address_is_named(setting):
    with pytest.raises(InputError, match=setting.partition("=")[0]):
        load_settings(None, [setting])


def test_every_route_needs_the_password(locked):
    routes = [(route.method, route.path) for part in (api, clips, live, monitoring) for route in part.routes]
    assert len(routes) > 10
    for method, path in [*routes, ("GET", "/"), ("GET", "/static/main.js"), ("GET", "/nothing")]:
        assert locked.ask(method, re.sub(r"{.*?}", "mp4", path)).status == 401, path
    assert locked.get("/still.jpg", basic(PASSWORD)).status == 200
    assert locked.get("/metrics", {"Authorization": f"Bearer {PASSWORD}".encode()}).status == 200
    assert locked.get("/", {"Cookie": f"edgewatch-{locked.port}=99999999999.abc"}).status == 401
    assert b"ssword" not in locked.get("/api/settings", basic(PASSWORD)).body


def test_guessing_shuts_out_the_guesser_alone(locked, monkeypatch):
    monkeypatch.setattr(login, "GUESS_EVERY_S", 3600)
    guesser, other = ({"X-Forwarded-For": f"made-up, 192.0.2.{n}"} for n in (1, 2))
    statuses = [locked.get("/health", basic(f"guess {n}") | guesser).status for n in range(login.GUESSES + 1)]
    assert statuses == [401] * login.GUESSES + [429]
    assert locked.get("/health", basic(PASSWORD) | guesser).status == 429
    assert locked.ask("POST", "/", "password=more", guesser).status == 429
    assert {locked.get("/health", basic(PASSWORD) | other).status for _ in range(20)} == {200}


def test_guesses_from_many_addresses_are_limited_together_but_spare_a_known_one():
    guesses = login.Guesses()
    assert guesses.judge("owner", True, 0)
    verdicts = [guesses.judge(f"stranger {n}", False, 0) for n in range(100)]
    assert verdicts.count(False) == login.ALL_GUESSES
    assert guesses.judge("owner", True, 0)
    assert guesses.judge("newcomer", True, 0) is None
    assert guesses.judge("newcomer", True, 60)


def test_the_proxys_address_is_accepted(locked):
    through = basic(PASSWORD) | {"Host": "cam.example.org", "Origin": "https://cam.example.org"}
    assert locked.ask("PATCH", "/api/settings", PATCH, through).status == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Host": "localhost.other.example"},
        {"Host": "other.example@localhost"},
        {"Host": "[broken"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"},
    ],
)
def test_another_website_can_neither_read_nor_change(site, headers):
    for path in ("/still.jpg", "/api/live", "/api/settings"):
        assert site.get(path, headers).status == 403
    assert site.ask("PATCH", "/api/settings", PATCH, headers).status == 403
    assert site.witness.control.settings.occupancy.sensitivity == 50


def test_a_link_from_elsewhere_opens_the_page_but_no_frame_may_hold_it(site):
    reply = site.get("/", {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"})
    assert reply.status == 200
    assert "frame-ancestors 'none'" in reply.headers["Content-Security-Policy"]
    assert site.get("/still.jpg").headers["Cross-Origin-Resource-Policy"] == "same-origin"


def test_an_oversized_request_is_refused_before_it_is_sent(site):
    with site.call(
        b"PATCH /api/settings HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99999999\r\n\r\n"
    ) as call:
        assert b" 413 " in call.recv(100)


def test_silent_connections_give_way(site):
    silent = [site.call() for _ in range(MAX_CONNECTIONS + 20)]
    assert site.get("/health").status == 200
    assert silent[0].recv(1) == b""
    silent[-1].sendall(b"GET /health HTTP/1.0\r\nHost: localhost\r\n\r\n")
    assert silent[-1].recv(12).endswith(b"200"), "only the oldest were dropped"
    for connection in silent:
        connection.close()


def test_a_taken_port_is_named(tmp_path):
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(InputError, match=r"web\.port.*in use"),
    ):
        WebOutput(load_settings(None, [f"web.port={taken.getsockname()[1]}"])).start(None)
