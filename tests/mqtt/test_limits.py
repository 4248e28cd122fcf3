"""Brokers that take less than Mosquitto does by default."""

import socket
import threading
from pathlib import Path

import pytest

from edge.errors import InputError
from edge.install.trials import try_broker
from edge.outputs.mqtt.connector import Connector
from edge.settings.load import load_settings
from edge.settings.service import Mqtt
from tests.support.broker import Broker
from tests.support.daemon import DEVICE, ROOT
from tests.support.stage import Stage, watching
from tests.support.strict_broker import StrictFront
from tests.support.waiting import until

ACL = Path(__file__).parents[2] / "integrations/mosquitto/acl"


def tried(broker, *more):
    return try_broker(load_settings(None, [f"device.id={DEVICE}", f"mqtt.broker={broker.url}", *more]))


@pytest.mark.parametrize(
    "options",
    [[], ["max_qos 0", "retain_available false"], ["max_packet_size 2500"]],
)
def test_the_daemon_keeps_within_what_the_broker_announces(tmp_path, caplog, options):
    stage = Stage()
    with Broker(tmp_path, "max_inflight_messages 10", *options) as broker, StrictFront(broker, 10) as front:
        listener = broker.listen(ROOT)
        with watching(stage, tmp_path, broker=front):
            listener.wait("availability", "online")
            stage.enter()
            until(lambda: listener.events(type="occupancy", state="on"))
            assert "Lost the broker" not in caplog.text
    assert ("takes at most 2500 bytes" in caplog.text) == ("max_packet_size 2500" in options)
    assert ("retains no messages" in caplog.text) == ("retain_available false" in options)


def test_the_brokers_reason_is_told_and_no_twin_is_blamed(tmp_path, caplog):
    with Broker(tmp_path) as broker, StrictFront(broker, 3) as front:
        with watching(Stage(), tmp_path, broker=front):
            until(lambda: "Lost the broker" in caplog.text)
        with pytest.raises(InputError, match="Receive maximum exceeded"):
            tried(front)
    assert "Receive maximum exceeded" in caplog.text
    assert "device.id" not in caplog.text


def test_a_shorter_keepalive_is_adopted():
    asked = []

    def impatient_broker(server):
        for _ in range(2):
            with server.accept()[0] as peer:
                asked.append(peer.recv(100)[11])
                peer.sendall(bytes([0x20, 6, 0, 0, 3, 0x13, 0, 4]))
                peer.recv(100)

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=impatient_broker, args=(server,), daemon=True).start()
        Connector(Mqtt(broker=f"127.0.0.1:{server.getsockname()[1]}")).connect("test").leave()
    assert asked == [10, 4]


def test_a_try_publishes_as_the_daemon_will_and_leaves_nothing(tmp_path):
    logins = dict.fromkeys((DEVICE, "homeassistant", "dashboard"), "secret")
    with Broker(tmp_path, f"acl_file {ACL}", "max_inflight_messages 10", logins=logins) as broker:
        with StrictFront(broker, 10) as front:
            assert "this device's messages" in tried(front, f"mqtt.username={DEVICE}", "mqtt.password=secret")
        with pytest.raises(InputError, match=f"refuses the topic {ROOT}.*access rules"):
            tried(broker, "mqtt.username=dashboard", "mqtt.password=secret")
        assert broker.retained(ROOT, login=("homeassistant", "secret")) == {}


def test_a_try_finds_that_the_announcement_would_be_too_large(tmp_path):
    with Broker(tmp_path, "max_packet_size 2500") as broker:
        with pytest.raises(InputError, match=r"at most 2500 bytes, and homeassistant/\S+ needs"):
            tried(broker)
        assert tried(broker, "mqtt.discovery=false")
