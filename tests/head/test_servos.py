"""What the servo drivers write, against the PCA9685's register map and Pimoroni's protocol."""

import pytest

from edge.head.contract import HeadError
from edge.head.drivers import i2c, opener, pwm, servos
from edge.settings.head import Head


@pytest.fixture
def clock(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(servos, "time", type("Clock", (), {"monotonic": lambda: now[0]}))
    return now


@pytest.fixture
def bus(tmp_path, monkeypatch):
    """Gives the bytes written since it was last called, in hex. It notes each ioctl in `calls`."""
    monkeypatch.setattr(i2c, "DEVICES", tmp_path)
    (tmp_path / "i2c-1").touch()
    with (tmp_path / "i2c-1").open("rb") as file:

        def written():
            return file.read().hex(" ")

        written.calls = []
        monkeypatch.setattr(i2c.fcntl, "ioctl", lambda _, *call: written.calls.append(call))
        yield written


def run(driver, clock, efforts, seconds):
    for _ in range(round(seconds / driver.repeat_s)):
        driver.move(efforts)
        clock[0] += driver.repeat_s
    driver.stop()


def test_pimoronis_hat(bus, clock):
    driver = opener(Head(driver="pimoroni"))(None)
    assert bus.calls == [(0x0703, 0x15)]
    assert bus() == "01 aa 05 03 aa 05 00 03"  # 1450 µs each, and only then power.
    run(driver, clock, (1, -1), 2)
    assert bus().endswith("01 15 09 03 3f 02")  # They end at 2325 and 575 µs.
    driver.rest()
    assert bus() == "00 00"
    driver.close()


def test_a_pca9685(bus, clock):
    driver = opener(Head(driver="pca9685", channels=(1, 15), i2c_address=0x41))((1500, 1000))
    assert bus.calls == [(0x0703, 0x41)]
    # Asleep, prescale 121 for 50 Hz, awake with auto-increment, and then 307 and 205 steps of 4.88 µs.
    assert bus() == "00 10 fe 79 00 20 0a 00 00 33 01 42 00 00 cd 00"
    run(driver, clock, (0.5, 0), 0.5)
    assert driver.position == pytest.approx((1800, 1000)) and bus()
    driver.rest()
    assert bus() == "0a 00 00 00 10 42 00 00 00 10"  # Bit 4 of OFF_H is "full off".
    driver.close()


def test_hardware_pwm(tmp_path, monkeypatch, clock):
    monkeypatch.setattr(pwm, "CHIPS", tmp_path)
    outputs = [tmp_path / f"pwmchip0/pwm{channel}" for channel in (2, 3)]
    for output in outputs:
        output.mkdir(parents=True)
        for name in "period", "duty_cycle", "enable":
            (output / name).write_text("0\n")

    def read(name):
        return [int((output / name).read_text()) for output in outputs]

    driver = opener(Head(driver="pwm", channels=(2, 3)))(None)
    run(driver, clock, (0.25, 0), 1)
    assert (read("period"), read("enable")) == ([20_000_000] * 2, [1, 1])
    assert read("duty_cycle") == [1_750_000, 1_450_000]
    driver.rest()
    assert read("duty_cycle") == [0, 0]


@pytest.mark.parametrize(("driver", "remedy"), [("pimoroni", "do_i2c"), ("pwm", "dtoverlay=pwm-2chan")])
def test_a_missing_device_is_named_with_its_remedy(tmp_path, monkeypatch, driver, remedy):
    monkeypatch.setattr(i2c, "DEVICES", tmp_path)
    monkeypatch.setattr(pwm, "CHIPS", tmp_path)
    with pytest.raises(HeadError, match=remedy):
        opener(Head(driver=driver))(None)
