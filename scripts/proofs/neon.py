"""Compiles every kernel that the core methods need for the boards' cores, and reads the assembly.

The kernels, and their argument types, are whichever `warm_up` calls. numba's own LLVM holds the AArch64
back end on every machine, so a child process points numba at it, compiles, and runs nothing.

A loop's figure is its instructions divided by the elements that one trip takes: a count, not a time.
For a `sweep` it covers every branch of the body, although most trips take only the shortest.
"""

import gc
import itertools
import os
import pickle
import re
import subprocess
import sys
from collections import defaultdict

WIDTH = 32
"""As in `edge.kernels.vectors`, which must not be imported before numba is aimed."""
CORES = ("cortex-a53", "cortex-a72", "cortex-a76")
SCALAR = {
    "background.hybrid_ghosts._is_ghost": "walks the outline of a blob",
    "light.exposure._rank": "a running sum over a histogram",
    "light.gain._reachable": "a flood fill over patches",
    "light.reference.catch_up": "a table look-up for each pixel, only once the camera has turned",
    "pantilt.pose.lucas_kanade._miss": "sums over a few dozen points",
    "pantilt.pose.lucas_kanade._solve": "four equations",
    "pantilt.pose.lucas_kanade.least_share": "sums over a few dozen points",
    "tracking.actions._fill_in": "visits only the cells of blobs",
    "tracking.actions._mark": "visits only the cells of blobs",
    "tracking.blobs._sum_up": "visits only the cells of blobs",
    "tracking.cells._note_returns": "a few comparisons for each cell",
    "tracking.template._bid": "visits only the cells of a group",
    "tracking.template._compare": "counts the cells of one track by their labels",
    "tracking.template._recolour": "visits only the cells of one track",
}
"""Kernels that have no row of independent pixels to vectorise, and why."""
_VECTOR_LOOP = re.compile(
    r"^(\.LBB\w+): +// %(vector\.body[\w.]*)\n(.*?^\t(?:b\.\w+|cbn?z\s+\w+,)\s+\1$)", re.M | re.S
)
_INNER_LOOP = re.compile(r"^\.LBB\w+: +// %([\w.]+)\n(?: +//.*\n)*? +// =>\s*This Inner Loop", re.M)
_BLOCK = re.compile(r"^(?:\.LBB(\w+)|// %bb\.\d+):(?: +// %(\S+))?\n((?: +//.*\n)*)((?:\t.*\n)*)", re.M)
_NEON = r"\bq\d+\b|\.(16b|8h|4s|2d)\b"
_STEP = r"%index\.next[\w.]* = add [^\n]*, (\d+)"


def default_kernels():
    from edge.background import CORE_METHODS
    from edge.kernels.cache import KernelCache
    from edge.pipeline.pipeline import warm_up
    from edge.settings.load import load_settings

    for method in CORE_METHODS:
        warm_up(load_settings(None, [f"detector.method={method}"]))
    used = [one._dispatcher for one in gc.get_objects() if type(one) is KernelCache]
    return [(kernel, kernel.signatures) for kernel in used if kernel.signatures]


def aim_numba_at_aarch64():
    import llvmlite.binding as llvm

    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    llvm.get_process_triple = llvm.get_default_triple = lambda: "aarch64-unknown-linux-gnu"
    llvm.Target.from_default_triple = lambda: llvm.Target.from_triple(llvm.get_process_triple())
    from numba.core import codegen

    codegen.JITCodeLibrary._finalize_specific = lambda self: None
    # numba tells functions apart by their addresses, so even these, which are never called, must differ.
    addresses = itertools.count(1)
    codegen.JITCodeLibrary.get_pointer_to_function = lambda self, _: (
        self._ensure_finalized() or next(addresses)
    )
    codegen.JITCPUCodegen.set_env = lambda self, name, environment: None


def _length(assembly):
    return len(re.findall(r"^\t[a-z]", assembly, re.M))


def sweeps_of(function, assembly):
    """The loops that load whole vectors of `edge.kernels.vectors`: the code of each, by its first block."""
    blocks = re.findall(r"^([\w.]+):(.*?)(?=^\S)", function, re.M | re.S)
    loading = {name for name, code in blocks if f"load <{WIDTH} x i" in code and "memcpy" not in code}
    names, loops = {}, defaultdict(list)
    for label, name, remarks, code in _BLOCK.findall(assembly):
        if "Loop Header" in remarks:
            names[label] = name
            loops[label].append((name, code))
        elif inside := re.search(r"Header=BB(\w+)", remarks):
            loops[inside[1]].append((name, code))
    return {
        names[label]: "".join(code for _, code in parts)
        for label, parts in loops.items()
        if any(name in loading for name, _ in parts)
    }


def loops_of(library):
    """Instructions an element in each 16-byte NEON loop, and how many inner loops LLVM left scalar."""
    library.codegen._tm.set_asm_verbosity(True)
    code, costs, scalar = library.get_llvm_str(), [], 0
    marks = re.findall(r'^(!\d+) = !\{!"llvm.loop.isvectorized"', code, re.M)
    for name, assembly in re.findall(r"^(_ZN4edge\w+):(.*?)^\.Lfunc_end", library.get_asm_str(), re.M | re.S):
        function = re.search(rf"^define [^\n]*@{name}\(.*?^}}", code, re.M | re.S)[0]
        for block, body in (loop.group(2, 3) for loop in _VECTOR_LOOP.finditer(assembly)):
            step = re.search(rf"^{re.escape(block)}:.*?{_STEP}", function, re.M | re.S)
            if re.search(_NEON, body):
                costs.append(_length(body) / int(step[1]))
        sweeps = sweeps_of(function, assembly)
        costs += [_length(body) / WIDTH for body in sweeps.values() if re.search(_NEON, body)]
        # The loops that finish a vector loop's row carry its mark too.
        handled = {
            target
            for targets, loop in re.findall(r"^  br (.*), !llvm.loop (!\d+)", function, re.M)
            if set(marks) & set(re.findall(r"!\d+", re.search(rf"^{loop} = (.*)", code, re.M)[1]))
            for target in re.findall(r"label %([\w.]+)", targets)
        }
        scalar += sum(block not in {*handled, *sweeps} for block in _INNER_LOOP.findall(assembly))
    return costs, scalar


def child():
    aim_numba_at_aarch64()
    found = {}
    for kernel, signatures in pickle.load(sys.stdin.buffer):
        name = f"{kernel.py_func.__module__.removeprefix('edge.')}.{kernel.py_func.__name__}"
        for signature in signatures:
            kernel.compile(signature)
        # Of a kernel's variants, the one with the fewest vector loops speaks for it.
        found[name] = min(
            (loops_of(kernel.overloads[one].library) for one in signatures), key=lambda x: len(x[0])
        )
    pickle.dump(found, sys.stdout.buffer)


def main():
    from numba.core.serialize import dumps

    kernels, cores, columns = dumps(default_kernels()), sys.argv[1:] or CORES, []
    for core in cores:
        env = os.environ | {"NUMBA_CPU_NAME": core, "NUMBA_CPU_FEATURES": ""}
        answer = subprocess.check_output([sys.executable, __file__, "--child"], input=kernels, env=env)
        columns.append(pickle.loads(answer))
    print(f"Instructions an element in each NEON loop [inner loops left scalar]: {' | '.join(cores)}")
    unexplained = []
    for name in sorted(columns[0]):
        results = [found[name] for found in columns]
        cells = ["".join(f"{cost:.2f} " for cost in costs) + f"[{scalar}]" for costs, scalar in results]
        print(f"{name:42}", " | ".join(cells), SCALAR.get(name, ""))
        if not all(costs for costs, _ in results) and name not in SCALAR:
            unexplained.append(name)
    if unexplained:
        sys.exit(f"FAILED: no NEON loop in {', '.join(unexplained)}")


if __name__ == "__main__":
    child() if sys.argv[1:] == ["--child"] else main()
