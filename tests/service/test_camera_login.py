"""The real command, at a camera that wants a password or has a certificate."""

import pytest

from edge.errors import InputError
from edge.install.trials import try_camera
from edge.settings.load import load_settings
from tests.support.broker import Broker
from tests.support.cameras import MjpegCamera
from tests.support.certificates import certify
from tests.support.daemon import ROOT, run_daemon


def test_a_reload_takes_a_corrected_password_file_and_no_secret_is_told(tmp_path):
    (file := tmp_path / "password").write_text("hunter1\n")
    with Broker(tmp_path) as broker, MjpegCamera("hunter2", fps=5) as camera:
        camera.certificate = certify(tmp_path, "camera")
        listener = broker.listen(ROOT)
        url = camera.url_with("{password}") + "?user=admin&pw=hunter3"
        with run_daemon(tmp_path, url, broker.url, f"source.password_file={file}") as daemon:
            daemon.wait_for_log("refused the user name or password")
            listener.wait("camera", "lost")
            daemon.wait_for_log("in 5 minutes or at a reload")
            daemon.reload()
            daemon.wait_for_log("in 10 minutes or at a reload")
            file.write_text("hunter2\n")
            daemon.reload()
            listener.wait("camera", "ok")
        assert listener.last_json("config")["source"]["url"] == camera.url_with("***") + "?***"
        camera.certificate = certify(tmp_path, "impostor")
        given = [f"source.url={camera.url}", f"state.directory={tmp_path / 'state'}"]
        with pytest.raises(InputError, match="certificate has changed"):
            try_camera(load_settings(None, given), None)
    assert "hunter" not in daemon.log + daemon.out + "".join(message.text for message in listener.messages)
