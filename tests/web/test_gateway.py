"""`edgewatch container`: several cameras behind one page, by a password or through ingress."""

import json
from contextlib import contextmanager, suppress
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from tests.support.broker import Broker, free_port
from tests.support.daemon import Running
from tests.support.page import Site, decode, next_part
from tests.support.supervisor import ADDRESS, TOKEN, Supervisor
from tests.support.waiting import until

LOGIN = ("addons", "p@ss/word")
RIGHT = {"Authorization": "Bearer hunter2"}


@contextmanager
def container(volume, port, *options, token=""):
    arguments = ("container", volume, "--host", "127.0.0.1", "--port", port, *options)
    with Running(volume, *arguments, env={"SUPERVISOR_TOKEN": token}) as running:
        try:
            running.wait_for_log("Loading kernels")
            yield running
        finally:
            assert running.stop() == 0


def answers(site, path, headers=None):
    with suppress(ConnectionError):
        return site.get(path, headers).status == 200


@pytest.fixture(scope="module")
def addon(tmp_path_factory):
    volume, port = tmp_path_factory.mktemp("data"), free_port()
    cameras = [{"id": "den", "name": "<b>Den</b>", "url": "simulated"}, {"id": "hall", "url": "simulated"}]
    cameras = [camera | {"settings": "detector.max_fps = 2"} for camera in cameras]
    (volume / "options.json").write_text(json.dumps({"cameras": cameras}))
    with Broker(volume, logins=dict([LOGIN])) as broker:
        mqtt = {"host": "127.0.0.1", "port": broker.port, "username": LOGIN[0], "password": LOGIN[1]}
        with (
            Supervisor(port, mqtt) as supervisor,
            container(volume, port, "--supervisor", supervisor.url, token=TOKEN) as running,
        ):
            running.wait_for_log("Watching", times=2)
            yield SimpleNamespace(site=Site(port, None), url=supervisor.url, broker=broker, running=running)


def test_each_camera_reaches_the_supervisors_broker_with_no_link_that_leads_nowhere(addon):
    listener = addon.broker.listen(login=LOGIN)
    for name in ("den", "hall"):
        listener.wait(f"edgewatch/{name}/availability", "online")
    announced = until(lambda: [m.text for m in listener.messages if m.topic.startswith("homeassistant/")])
    assert "configuration_url" not in announced[0]
    assert LOGIN[1] not in addon.running.log


def test_the_page_works_in_the_sidebar_with_no_sign_in(addon, visit):
    page = visit(addon)
    page.goto(f"{addon.url}/sidebar")
    frame = page.frame_locator("iframe")
    frame.get_by_role("link", name="<b>Den</b>").click()
    expect(frame.locator("#name")).to_have_text("<b>Den</b>")
    expect(frame.locator("#vitals")).not_to_contain_text("Connecting")
    change = "async (patch) => (await import(new URL('static/api.js', location))).configure(patch)"
    page.frames[1].evaluate(change, {"occupancy": {"sensitivity": 61}})
    listener = addon.broker.listen(login=LOGIN)
    until(lambda: listener.last_json("edgewatch/den/config")["occupancy"]["sensitivity"] == 61)
    assert listener.last_json("edgewatch/hall/config")["occupancy"]["sensitivity"] == 50


def test_only_the_supervisors_address_is_trusted(addon):
    claims = {"X-Ingress-Path": "/api/hassio_ingress/x", "X-Forwarded-For": ADDRESS, "Host": ADDRESS}
    for path in ("/", "/cameras/den/", "/cameras/den/still.jpg"):
        assert addon.site.get(path, claims).status == 403
    assert addon.site.get("/health").json == {"ok": True}


def test_one_password_opens_every_camera_and_a_broken_one_stops_no_other(tmp_path, visit):
    site = Site(free_port(), None)
    (tmp_path / "den.toml").write_text('[source]\nurl = "simulated"\n[detector]\nmax_fps = 2\n')
    (tmp_path / "hall.toml").write_text("[oops]\n")
    (tmp_path / "password").write_text("hunter2\n")
    with container(tmp_path, site.port, "--password-file", tmp_path / "password") as running:
        until(lambda: answers(site, "/cameras/den/health", RIGHT))
        assert site.get("/cameras/den/still.jpg").status == 401
        assert site.get("/cameras/den/still.jpg", RIGHT | {"Origin": "http://evil.example"}).status == 403
        assert decode(site.get("/cameras/den/still.jpg", RIGHT).body).any()
        headers = b"Host: localhost\r\nAuthorization: Bearer hunter2\r\n\r\n"
        with site.call(b"GET /cameras/den/stream.mjpg HTTP/1.0\r\n" + headers) as stream:
            assert next_part(stream.makefile("rb")).any()
        assert site.get("/health").status == 503

        page = visit(site)
        page.goto(f"{site.url}cameras/den/")
        page.get_by_label("Password").fill("hunter2")
        page.keyboard.press("Enter")
        expect(page.locator("#vitals")).not_to_contain_text("Connecting")
        page.goto(site.url)
        expect(page.get_by_role("link", name="hall")).to_contain_text("oops: unknown setting")
        page.get_by_role("button", name="Sign out").click()
        expect(page.get_by_label("Password")).to_be_visible()
        page.close()

        running.reload()
        running.wait_for_log("[den] INFO Reloaded")
    assert 'id = "den"' in (tmp_path / "den.toml").read_text()
    assert (tmp_path / "cameras/den/replay-memory.npz").exists()


def test_with_no_password_only_health_is_served(tmp_path):
    site = Site(free_port(), None)
    with container(tmp_path, site.port):
        until(lambda: answers(site, "/health"))
        assert site.get("/").status == 403
