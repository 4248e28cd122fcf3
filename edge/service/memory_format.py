"""The pipeline's memory as a file: numpy's .npz, with the time at which it was taken."""

import time
import zipfile
from typing import BinaryIO, NamedTuple

import numpy as np

from edge.pipeline.pipeline import Memory
from edge.runtime.clock import boot_id

FORMAT = 1
PREFIX = "memory/"


class Clocks(NamedTuple):
    wall: float
    monotonic: float

    @classmethod
    def now(cls) -> "Clocks":
        return cls(time.time(), time.monotonic())


def write_memory(file: BinaryIO, memory: Memory, taken: Clocks | None) -> None:
    """With no time, the same memory always gives the same bytes."""
    arrays = {PREFIX + name: array for name, array in memory.items()}
    boot, clocks = (boot_id(), taken) if taken else ("", Clocks(0, 0))
    arrays |= {"format": np.array(FORMAT), "boot": np.array(boot), "clocks": np.array(clocks)}
    # np.savez_compressed has no level to set, and takes three times as long for a tenth less.
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w") as entry:
                np.save(entry, array, allow_pickle=False)


def read_memory(file: BinaryIO) -> tuple[Memory, float]:
    """The memory, and its age in seconds."""
    with np.load(file, allow_pickle=False) as stored:
        if stored["format"] != FORMAT:
            raise ValueError(f"its format is {stored['format']}, not {FORMAT}")
        memory = {name.removeprefix(PREFIX): stored[name] for name in stored if name.startswith(PREFIX)}
        return memory, _age_s(Clocks(*stored["clocks"].tolist()), str(stored["boot"]))


def _age_s(taken: Clocks, boot: str) -> float:
    """Within one boot the monotonic clock tells, and unlike the wall clock it is never stepped."""
    now = Clocks.now()
    return max(0.0, now.monotonic - taken.monotonic if boot and boot == boot_id() else now.wall - taken.wall)
