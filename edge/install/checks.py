"""What `edgewatch doctor` looks at."""

import os
import platform
import re
import struct
import time
from collections.abc import Iterator
from importlib import import_module, metadata
from typing import Literal, NamedTuple

from edge.errors import InputError
from edge.install import access, board
from edge.install.service import Service, command
from edge.install.trials import try_broker, try_camera
from edge.settings.catalog import secret_files
from edge.settings.schema import Settings


class Finding(NamedTuple):
    check: str
    verdict: Literal["ok", "warning", "failed"]
    detail: str
    remedy: str = ""


Findings = Iterator[Finding]
REINSTALL = "Run packaging/install again or, in a virtual environment, `pip install --upgrade .`"
_MODULES = {"opencv-python-headless": "cv2", "paho-mqtt": "paho.mqtt.client"}
_COOL = "Fit a heat sink or a fan, or open the case."
_THROTTLING = {
    0: ("under-voltage", "Use the official power supply, and give servos their own."),
    1: ("a capped frequency", _COOL),
    2: ("throttling", f"Check the power supply. {_COOL}"),
    3: ("the soft temperature limit", _COOL),
}
"""By bit of the firmware's word. Sixteen bits higher, the same has happened since boot."""
_HOT_C = 80
_FIRST_PICTURE_S = 75
"""Longer than any profile lets a camera take, its first key frame included."""
_LEAST_MEMORY_MB = 350


def check_board() -> Findings:
    memory = re.search(r"MemTotal:\s*(\d+)", board.read("proc/meminfo"))
    megabytes = int(memory[1]) // 1024 if memory else 0
    detail = f"{board.model() or platform.machine()}, {os.cpu_count()} cores, {megabytes} MB"
    if 0 < megabytes < _LEAST_MEMORY_MB:
        yield Finding("board", "warning", detail, "Memory is tight: remove any gpu_mem line from config.txt.")
    else:
        yield Finding("board", "ok", detail)


def check_system() -> Findings:
    # A Pi often runs 32-bit programs on a 64-bit kernel, so the kernel's word for it will not do.
    bits = struct.calcsize("P") * 8
    name = re.search(r'PRETTY_NAME="(.*)"', board.read("etc/os-release"))
    detail = f"{name[1] if name else platform.system()}, {bits}-bit Python {platform.python_version()}"
    if bits == 64:
        yield Finding("system", "ok", detail)
    else:
        yield Finding("system", "failed", detail, "Write the 64-bit Pi OS to the card: numba needs it.")


def check_libraries() -> Findings:
    good = []
    for requirement in metadata.requires("edgewatch") or ():
        if not (wanted := re.fullmatch(r"([\w-]+)(?:<[\d.]+,)?>=([\d.]+)", requirement)):
            continue
        name, least = wanted.groups()
        try:
            import_module(_MODULES.get(name, name))
            version = metadata.version(name)
        except Exception as error:  # A library built for another numpy raises almost anything.
            yield Finding("libraries", "failed", f"{name} does not load: {error}", REINSTALL)
            continue
        if _numbers(version) < _numbers(least):
            yield Finding(
                "libraries", "failed", f"{name} is {version}, and must be {least} or later", REINSTALL
            )
        else:
            good.append(f"{name} {version}")
    yield Finding("libraries", "ok", ", ".join(good))


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]


def check_vectors() -> Findings:
    from edge.install.vectors import vector_bytes

    width, processor = vector_bytes()
    if width >= 16:
        yield Finding("vectors", "ok", f"kernels take {width} pixels an instruction on {processor}")
    else:
        culprits = " ".join(sorted(name for name in os.environ if name.startswith("NUMBA_")))
        remedy = f"Unset {culprits}." if culprits else REINSTALL
        yield Finding(
            "vectors", "failed", "kernels are not vectorised, so they are many times slower", remedy
        )


def check_permissions(service: Service | None, settings: Settings | None) -> Findings:
    problems = list(access.barred_devices(service))
    if service and settings:
        files = service.config, *secret_files(settings), *access.footage(settings.source.url)
        problems += access.barred_files(service, [*files, *access.named_network(settings)])
    yield from (Finding("permissions", "failed", *problem) for problem in problems)
    if not problems:
        yield Finding("permissions", "ok", f"{access.user(service)} has the access it needs")


def check_camera(service: Service | None, settings: Settings) -> Findings:
    remedy = f"See docs/troubleshooting.md, or name another camera with `{command('setup', service)}`."
    if service and service.running:
        # The service holds the camera, so its word stands in for a try.
        status = _settled_status(service)
        if status.startswith(("No camera", "Waiting")):
            yield Finding("camera", "failed", status, remedy)
        else:
            yield Finding("camera", "ok", "the service gets pictures from it")
        return
    try:
        yield Finding("camera", "ok", try_camera(settings, service))
    except InputError as error:
        yield Finding("camera", "failed", str(error), remedy)


def _settled_status(service: Service) -> str:
    """Just after `setup`, the service is still waiting for its first picture."""
    deadline = time.monotonic() + _FIRST_PICTURE_S
    while (status := service.facts()["StatusText"]).startswith("Waiting") and time.monotonic() < deadline:
        time.sleep(0.5)
    return status


def check_broker(service: Service | None, settings: Settings) -> Findings:
    setup = command("setup", service)
    if not settings.mqtt.broker:
        yield Finding("broker", "warning", "none is set, so events are only logged", f"Run `{setup}`.")
        return
    try:
        yield Finding("broker", "ok", try_broker(settings))
    except InputError as error:
        remedy = (
            f"Check that it runs, listens on the network and allows this device. `{setup}` changes the login."
        )
        yield Finding("broker", "failed", str(error), remedy)


def check_throttling() -> Findings:
    word = re.search(r"=0x([0-9a-f]+)", board.output("vcgencmd", "get_throttled"))
    flags = int(word[1], 16) if word else 0
    problems = [
        Finding("throttling", "warning", f"{what} {'now' if flags >> bit & 1 else 'since boot'}", remedy)
        for bit, (what, remedy) in _THROTTLING.items()
        if flags >> bit & 0x10001
    ]
    reading = board.read("sys/class/thermal/thermal_zone0/temp")
    celsius = int(reading) / 1000 if reading.isdigit() else None
    if celsius and celsius >= _HOT_C:
        problems.append(Finding("throttling", "warning", f"the processor is at {celsius:.0f} °C", _COOL))
    known = [text for text in (word and "none since boot", celsius and f"{celsius:.0f} °C") if text]
    yield from problems or [
        Finding("throttling", "ok", ", ".join(known) or "this machine does not report it")
    ]


def check_service(service: Service | None) -> Findings:
    if not service:
        first = "" if Service().installed else "`sudo packaging/install`, then "
        remedy = f"For one that starts at boot, run {first}`sudo edgewatch setup`."
        yield Finding("service", "warning", "no service runs these settings", remedy)
        return
    facts, unit = service.facts(), service.unit
    read_log = f"See why with `sudo journalctl -u {unit} -e`."
    start = f"Run `sudo systemctl enable --now {unit}`."
    if not service.config.exists():
        yield Finding("service", "failed", f"{unit} is not set up", f"Run `{command('setup', service)}`.")
    elif facts["ActiveState"] == "inactive":
        yield Finding("service", "failed", f"{unit} is stopped", start)
    elif facts["ActiveState"] not in ("active", "reloading"):
        yield Finding("service", "failed", f"{unit} is {facts['ActiveState']} ({facts['Result']})", read_log)
    elif facts["UnitFileState"] != "enabled":
        yield Finding("service", "warning", f"{unit} runs, but will not start at boot", start)
    elif facts["NRestarts"] != "0":
        yield Finding("service", "warning", f"{unit} has had to restart {facts['NRestarts']} times", read_log)
    else:
        yield Finding("service", "ok", f"{unit} runs: {facts['StatusText']}")
