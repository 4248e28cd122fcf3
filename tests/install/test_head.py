"""What `doctor` and `setup` say of the head."""

import pytest

from edge.capture.simulated import DrivenHead
from edge.install.head import check_head
from edge.settings.head import Head
from tests.support.command import invoke
from tests.support.ptz import ptz_camera


@pytest.mark.parametrize(
    ("driver", "device", "remedy"),
    [("pca9685", "dev/i2c-1", "do_i2c"), ("pwm", "sys/class/pwm/pwmchip0/export", "pwm-2chan")],
)
def test_an_interface_that_is_off_is_found(machine, driver, device, remedy):
    (finding,) = check_head(None, Head(driver=driver))
    assert finding.verdict == "failed" and remedy in finding.remedy
    machine(device, "")
    assert [finding.verdict for finding in check_head(None, Head(driver=driver))] == ["ok"]


def test_a_cameras_login_is_tried_without_moving_it():
    with ptz_camera(DrivenHead()) as ptz:
        for url, verdict in (ptz.url, "ok"), (ptz.url.replace("s3cret", "wrong"), "failed"):
            assert [finding.verdict for finding in check_head(None, Head(driver="onvif", url=url))] == [
                verdict
            ]
        assert not ptz.orders


def test_setup_checks_the_head(machine):
    machine("dev/i2c-1", "")
    assert "may open /dev/i2c-1" in invoke("setup", "--source", "simulated", "--set", "head.driver=pimoroni")
