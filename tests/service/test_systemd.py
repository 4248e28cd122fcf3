"""The daemon's side of systemd's protocol, on the real systemd-python. scripts/prove-systemd has the rest."""

import signal
import socket
import threading
from types import SimpleNamespace

import pytest

from edge.occupancy.events import Event, ZoneState
from edge.outputs.contract import Notice, State
from edge.service.systemd import EventJournal, Supervisor
from edge.settings.load import load_settings
from tests.support.broker import free_port
from tests.support.daemon import Running, run_daemon
from tests.support.waiting import until

WATCHDOG = "WATCHDOG=1"


@pytest.fixture
def systemd(tmp_path_factory):
    pytest.importorskip("systemd.daemon")
    path, heard = str(tmp_path_factory.mktemp("sd") / "notify"), []

    def listen():
        while message := server.recv(4096):
            heard.extend(message.decode().split("\n"))

    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as server:
        server.bind(path)
        listener = threading.Thread(target=listen)
        listener.start()
        yield {"NOTIFY_SOCKET": path, "WATCHDOG_USEC": "30000000"}, heard
        server.shutdown(socket.SHUT_RDWR)
        listener.join()


def test_the_watchdog_is_fed_without_camera_or_broker(tmp_path, systemd):
    env, heard = systemd
    camera, broker = f"rtsp://me:hush@127.0.0.1:{free_port()}/", f"mqtt://127.0.0.1:{free_port()}"
    with run_daemon(tmp_path, camera, broker, env=env) as daemon:
        until(lambda: heard.count(WATCHDOG) >= 2 and any("STATUS=No camera" in line for line in heard))
        assert daemon.stop() == 0
    assert heard[0] == "STATUS=Loading kernels"
    assert heard.index("READY=1") < heard.index("WATCHDOG_USEC=30000000") < heard.index(WATCHDOG)
    assert "hush" not in "".join(heard)


def test_a_reload_that_starts_afresh_is_ready_again_and_never_stopping(tmp_path, systemd):
    env, heard = systemd
    config = tmp_path / "config.toml"
    config.write_text('source = { url = "simulated", width = 160, height = 120 }')
    with Running(tmp_path, "run", "--config", config, env=env) as daemon:
        until(lambda: any("fps" in line for line in heard))
        config.write_text('source = { url = "simulated", width = 160, height = 120, rotate = 180 }')
        daemon.process.send_signal(signal.SIGHUP)
        until(lambda: heard.count("READY=1") == 2)
    assert heard.count("WATCHDOG_USEC=900000000") == 2 and "STOPPING=1" not in heard


def test_the_status_line_is_sent_when_it_changes(monkeypatch):
    monkeypatch.delenv("WATCHDOG_USEC", raising=False)
    sent = []
    supervisor = Supervisor(sent.append)
    supervisor.ready()
    supervisor.tick()
    supervisor.state(State("ok", "lost", False, True, {"all": ZoneState(True), "door": ZoneState()}))
    supervisor.status({"fps": 9.5, "cpu_percent": 4.2, "keeping_up": True})
    supervisor.tick()
    supervisor.event(Notice(Event("camera", "lost", 0, reason="gone\nREADY=0"), 0), None)
    supervisor.state(State("lost"))
    supervisor.tick()
    assert sent == [
        "READY=1\nSTATUS=Waiting for the camera",
        f"{WATCHDOG}\nSTATUS=Occupied: all; dark; tracking: lost; 9.5 fps, 4% of a core",
        f"{WATCHDOG}\nSTATUS=No camera: gone READY=0",
    ]


def test_the_watchdog_is_fed_well_in_time_but_not_at_every_tick(monkeypatch):
    monkeypatch.setenv("WATCHDOG_USEC", "30000000")
    clock, fed = SimpleNamespace(monotonic=lambda: second), []
    monkeypatch.setattr("edge.service.systemd.time", clock)
    supervisor = Supervisor(lambda message: fed.append(clock.monotonic()))
    for second in range(30):  # noqa: B007 (the clock reads it)
        supervisor.tick()
    assert fed == [0, 5, 10, 15, 20, 25]


def test_events_have_fields_in_the_journal():
    entries = []
    journal = EventJournal(lambda message, **fields: entries.append((message, fields)))
    journal.settings(load_settings(None, ["device.id=den"]))
    for kind in ("motion", "occupancy"):
        journal.event(Notice(Event(kind, "on", 1, "sofa", "somebody came"), 0), None)
    ((message, fields),) = until(lambda: entries)
    journal.stop()
    assert message == "occupancy on in sofa: somebody came"
    assert [fields[f"EDGEWATCH_{name}"] for name in ("DEVICE", "EVENT", "STATE", "ZONE")] == [
        *("den", "occupancy", "on", "sofa")
    ]
