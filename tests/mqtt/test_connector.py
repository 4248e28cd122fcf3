"""Logins, TLS and access rules, against a real Mosquitto."""

import socket
import threading
from pathlib import Path

import pytest

from edge.errors import InputError
from edge.outputs.mqtt.connector import Connector
from edge.settings.service import Mqtt
from tests.support.broker import Broker
from tests.support.certificates import certify
from tests.support.daemon import DEVICE, ROOT
from tests.support.stage import Stage, watching
from tests.support.waiting import PATIENCE_S, until

ACL = Path(__file__).parents[2] / "integrations/mosquitto/acl"
PASSWORD = "hunter2 @/#é"


def reaches(**settings):
    link = Connector(Mqtt(**settings)).connect("test")
    link.publish("test", "hello")
    link.settle(PATIENCE_S)
    link.leave()
    return True


def test_a_password_from_each_of_its_sources(tmp_path, monkeypatch):
    file = tmp_path / "mqtt-password"
    file.write_bytes(f"{PASSWORD}\r\n".encode("utf-8-sig"))
    with Broker(tmp_path, logins={"me": PASSWORD}) as broker:
        assert reaches(broker=broker.url.replace("//", f"//me:{PASSWORD}@"))
        assert reaches(broker=broker.url, username="me", password=PASSWORD)
        assert reaches(broker=broker.url, username="me", password_file=str(file))
        with pytest.raises(InputError, match="refused the login"):
            reaches(broker=broker.url, username="me")
        monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path))
        assert reaches(broker=broker.url, username="me")


@pytest.mark.parametrize("key", ["password_file", "ca_file", "cert_file"])
def test_a_missing_file_is_named_before_any_connection(tmp_path, key):
    with pytest.raises(InputError, match=f"mqtt.{key}.*absent"):
        Connector(Mqtt(broker="mqtts://127.0.0.1", username="me", **{key: str(tmp_path / "absent")}))


def test_a_wrong_password_gets_one_clear_line_and_detection_goes_on(tmp_path, caplog):
    login = ("mqtt.username=me", "mqtt.password=hunter3")
    with (
        Broker(tmp_path, logins={"me": PASSWORD}) as broker,
        watching(Stage(), tmp_path, *login, broker=broker) as witness,
    ):
        until(lambda: "refused the login" in caplog.text)
        witness.wait_frames(8)
    assert caplog.text.count("refused the login") == 1
    assert "hunter" not in caplog.text


def test_tls_verifies_the_broker_and_shows_a_client_certificate(tmp_path):
    ca, ca_key = certify(tmp_path, "ca")
    signed = ("-CA", ca, "-CAkey", ca_key)
    server, server_key = certify(tmp_path, "server", *signed, "-addext", "subjectAltName=IP:127.0.0.1")
    client = dict(zip(("cert_file", "key_file"), certify(tmp_path, "client", *signed), strict=True))
    options = (f"cafile {ca}", f"certfile {server}", f"keyfile {server_key}", "require_certificate true")
    with Broker(tmp_path, *options) as broker:
        url = broker.url.replace("mqtt:", "mqtts:")
        assert reaches(broker=url, ca_file=ca, **client)
        with pytest.raises(InputError, match="not trusted"):
            reaches(broker=url, **client)
        with pytest.raises(InputError, match="not valid for 'localhost'"):
            reaches(broker=url.replace("127.0.0.1", "localhost"), ca_file=ca, **client)
        with pytest.raises(InputError, match="the broker at"):
            reaches(broker=url, ca_file=ca)


def test_a_broker_without_mqtt_5_is_offered_the_older_protocol():
    levels = []

    def old_broker(server):
        for _ in range(2):
            with server.accept()[0] as peer:
                levels.append(peer.recv(100)[8])
                peer.sendall(bytes([0x20, 2, 0, levels[-1] != 4]))
                peer.recv(100)

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=old_broker, args=(server,), daemon=True).start()
        Connector(Mqtt(broker=f"127.0.0.1:{server.getsockname()[1]}")).connect("test").leave()
    assert levels == [5, 4]


def test_the_example_acl_lets_a_camera_work_and_a_dashboard_only_look(tmp_path, caplog):
    logins = dict.fromkeys((DEVICE, "homeassistant", "dashboard"), "secret")
    login = (f"mqtt.username={DEVICE}", "mqtt.password=secret")
    with (
        Broker(tmp_path, f"acl_file {ACL}", logins=logins) as broker,
        watching(Stage(), tmp_path, *login, broker=broker),
    ):
        home, dashboard = (
            broker.listen(ROOT, login=(name, "secret")) for name in ("homeassistant", "dashboard")
        )
        dashboard.wait("availability", "online")
        dashboard.client.publish(f"{ROOT}config/set/detector.enabled", "OFF", qos=1).wait_for_publish(
            PATIENCE_S
        )
        assert home.ask("config/set/occupancy.sensitivity", "60")["ok"]
        assert home.last_json("config")["detector"]["enabled"]
        assert home.last(f"homeassistant/device/{DEVICE}/config")
        assert (dashboard.last("zone/all/occupancy"), dashboard.last("config")) == ("OFF", None)
    assert "refuses" not in caplog.text
