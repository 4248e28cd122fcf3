"""Counts the AArch64 instructions that the kernels execute for each pixel, from qemu's trace.

    instructions.py frames CLIP      (on any machine) save frames of the simulated room
    instructions.py work CLIP        (emulated) process them, telling on stderr where the kernels lie
    instructions.py span             read that, and print the addresses for qemu's -dfilter
    instructions.py count SPAN       read that again, with the trace mixed in, and print the counts

Time spent in OpenCV and in Python is not counted: see shares.py. The counts are exact, but are not times.
"""

import bisect
import gc
import os
import re
import sys
from collections import Counter, defaultdict

WIDTH, HEIGHT = 320, 240
SETTLING, COUNTED = 40, 20
_MARGIN = 1 << 16


def frames(path):
    import numpy as np

    from edge.capture.simulated import MIDDLE, Person, Scene

    scene = Scene(Person(at=1).walk(MIDDLE).leave(), seconds=(SETTLING + COUNTED) / 10)
    planes = zip(*((frame.y, frame.u, frame.v) for frame in scene), strict=True)
    np.savez(path, *map(np.array, planes))


def on_luma(detector):
    return lambda frame: detector.apply(frame.y)


def work(path):
    import numpy as np

    from edge import create_detector
    from edge.background import CORE_METHODS
    from edge.frame import Frame
    from edge.kernels.cache import KernelCache
    from edge.pipeline.pipeline import Pipeline
    from edge.settings.schema import Settings

    clip = [Frame(*planes, n / 10) for n, planes in enumerate(zip(*np.load(path).values(), strict=True))]
    jobs = {f"{name} alone, grey": on_luma(create_detector(name)) for name in CORE_METHODS}
    jobs["the default pipeline"] = Pipeline(Settings(), every_frame=True).process
    for name, job in jobs.items():
        for number, frame in enumerate(clip):
            if number == SETTLING:
                os.write(2, f"\nPHASE {name}\n".encode())
            job(frame)
        os.write(2, b"\nPHASE\n")
    for kernel in [one._dispatcher for one in gc.get_objects() if type(one) is KernelCache]:
        for compiled in kernel.overloads.values():
            address = compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)
            os.write(2, f"\nKERNEL {address} {kernel.py_func.__module__}.{kernel.__name__}\n".encode())


def span():
    addresses = [int(line.split()[1]) for line in sys.stdin if line.startswith("KERNEL")]
    print(f"{min(addresses) - _MARGIN:#x}..{max(addresses) + _MARGIN:#x}")


def read_trace():
    """The instructions executed in each block in each phase, and each kernel's address."""
    executed, lengths, kernels, phase, block = defaultdict(Counter), Counter(), {}, "", None
    for line in sys.stdin:
        if line.startswith("Trace"):
            address = int(line.split("/")[1], 16)
            executed[phase][address] += lengths[address]
        elif line.startswith("IN:"):
            block = None
        elif listed := re.match(r"0x([0-9a-f]+):", line):
            if block is None:
                block = int(listed[1], 16)
                lengths[block] = 0
            lengths[block] += 1
        elif line.startswith("PHASE"):
            phase = line[6:].strip()
        elif line.startswith("KERNEL"):
            kernels[int(line.split()[1])] = line.split()[2].removeprefix("edge.")
    return executed, kernels


def count(traced):
    executed, kernels = read_trace()
    starts, pixels = sorted(kernels), WIDTH * HEIGHT * COUNTED
    first, last = (int(address, 16) for address in traced.split(".."))
    if unseen := [kernels[start] for start in starts if not first <= start <= last - _MARGIN]:
        sys.exit(f"FAILED: the trace does not reach {', '.join(unseen)}")
    for phase in filter(None, executed):
        shares = Counter()
        for address, instructions in executed[phase].items():
            shares[kernels[starts[max(bisect.bisect(starts, address) - 1, 0)]]] += instructions / pixels
        print(f"{shares.total():6.2f} instructions a pixel: {phase}")
        print(*(f"    {share:6.2f} {name}" for name, share in shares.most_common() if share >= 0.1), sep="\n")


if __name__ == "__main__":
    {"frames": frames, "work": work, "span": span, "count": count}[sys.argv[1]](*sys.argv[2:])
