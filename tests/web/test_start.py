"""The page as the commands start it, or do not."""

import json
import re
import socket
import subprocess
import sys
from functools import partial

from tests.support.broker import Broker, free_port
from tests.support.daemon import ROOT, Running, run_daemon
from tests.support.page import Site
from tests.support.waiting import until

IMPORTED = """
import sys
from edge.service.serve import create_outputs
from edge.settings.schema import Settings
create_outputs(Settings())
optional = ("aiohttp", "edge.outputs.web", "edge.outputs.recording")
print([name for name in sys.modules if name.startswith(optional)])
"""


def test_by_default_none_of_it_is_imported():
    assert subprocess.check_output([sys.executable, "-c", IMPORTED], text=True).strip() == "[]"


def test_two_demos_each_print_an_address_that_works_and_give_it_to_home_assistant(tmp_path):
    def demo(name):
        return Running(tmp_path, "demo", "--broker", broker.url, "--set", f"device.id={name}")

    with Broker(tmp_path) as broker, demo("one") as one, demo("other") as other:
        listener, ports = broker.listen(ROOT), set()
        for name, running in (("one", one), ("other", other)):
            running.wait_for_log("The page is at")
            address = re.search(r"http://127.0.0.1:(\d+)/", running.log)
            ports.add(int(address[1]))
            announced = partial(listener.last, f"homeassistant/device/{name}/config")
            until(announced, "the discovery")
            assert json.loads(announced())["device"]["configuration_url"] == address[0]
        assert [Site(port, None).get("/").status for port in ports] == [200, 200]


def test_a_reload_to_a_port_that_is_taken_changes_nothing(tmp_path):
    site, config = Site(free_port(), None), tmp_path / "config.toml"
    config.write_text(f"[web]\nenabled = true\nport = {site.port}\n")
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        run_daemon(tmp_path, "simulated", None, config=config) as daemon,
    ):
        daemon.wait_for_log("Watching")
        config.write_text(f"[web]\nenabled = true\nport = {taken.getsockname()[1]}\n")
        daemon.reload()
        daemon.wait_for_log("the old settings stay in force: web.port")
        assert site.get("/").status == 200


def test_a_reload_puts_a_new_password_in_force_on_the_same_port(tmp_path):
    site, config = Site(free_port(), None), tmp_path / "config.toml"
    config.write_text(f"[web]\nenabled = true\nport = {site.port}\n")
    with run_daemon(tmp_path, "simulated", None, config=config) as daemon:
        daemon.wait_for_log("Watching")
        with site.stream() as viewer:
            assert viewer.recv(12).endswith(b"200")
            config.write_text(config.read_text() + 'password = "sesame"\n')
            daemon.reload()
            daemon.wait_for_log("Watching", times=2)
            while viewer.recv(1 << 16):
                pass
        assert site.get("/still.jpg").status == 401
        assert daemon.stop() == 0
    assert "Traceback" not in daemon.log
