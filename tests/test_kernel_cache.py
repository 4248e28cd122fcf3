"""Each `start` imports a small package afresh, as a new process would."""

import importlib
import re
import sys
from pathlib import Path

import numba
import numpy as np
import pytest

from edge.kernels import cache

FILES = {
    "limits": "STEP = 1",
    "deep": "from edge.kernels.jit import inline\n@inline\ndef scale(x):\n    return x * 10",
    "helper": "import deep\nfrom edge.kernels.jit import inline\n"
    "@inline\ndef helped(x):\n    return deep.scale(x)",
    "lane": """
from numba.extending import intrinsic
@intrinsic
def join(_, a, b):
    return a(a, a), lambda context, code, signature, values: code.add(*values)
""",
    "main": """
import numpy as np
from edge.kernels.jit import kernel
from helper import helped
from lane import join
from limits import STEP
def unrelated():
    return "one"
@kernel
def answer(x):
    return join(helped(x), STEP)
@kernel
def median(values):
    return np.sort(values)[len(values) // 2]
@kernel
def twice_the_median(values):
    return 2 * median(values)
def make(amount):
    @kernel
    def add(x):
        return x + amount
    return add
""",
}


@pytest.fixture
def place(tmp_path, monkeypatch):
    for name, text in FILES.items():
        (tmp_path / f"{name}.py").write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "shared"))
    monkeypatch.setenv("CACHE_DIRECTORY", str(tmp_path / "own"))
    cache._warn_of_slow_start.cache_clear()
    yield tmp_path
    forget()


def forget():
    for name in FILES:
        sys.modules.pop(name, None)


def load():
    forget()
    return importlib.import_module("main")


def start():
    """The kernel's answer, and whether it had to be compiled."""
    answer = load().answer
    return answer(2), bool(answer.stats.cache_misses)


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def test_a_second_start_compiles_nothing_even_if_python_around_it_changed(place):
    assert start() == (21, True)
    edit(place / "main.py", '"one"', '"another"\n\n')
    assert start() == (21, False)


@pytest.mark.parametrize(
    ("file", "old", "new", "answer"),
    [
        ("main", "helped(x)", "helped(x + 1)", 31),
        ("limits", "1", "2", 22),
        ("deep", "10", "20", 41),
        ("lane", "code.add", "code.sub", 19),
    ],
)
def test_old_code_never_runs_and_takes_no_room(place, file, old, new, answer):
    start()
    edit(place / f"{file}.py", old, new)
    assert start() == (answer, True)
    assert start() == (answer, False)
    assert len(list(place.glob("shared/kernels/*"))) == 1


def test_code_that_is_replaced_under_a_running_process_is_not_taken_for_the_new(place):
    running = load()
    edit(place / "deep.py", "10", "20")
    assert running.answer(2) == 21
    assert start() == (41, True)


def test_a_stored_kernel_can_be_compiled_into_a_new_caller(place):
    values = np.array([5, 1, 3])
    assert load().median(values) == 3
    for compiled in (True, False):
        main = load()
        assert (main.median(values), main.twice_the_median(values)) == (3, 6)
        assert not main.median.stats.cache_misses
        assert bool(main.twice_the_median.stats.cache_misses) == compiled


def test_a_stored_kernel_keeps_no_parsed_bitcode(place):
    start()
    answer = load().answer
    assert answer(2) == 21
    assert [compiled.library._shared_module for compiled in answer.overloads.values()] == [None]


def test_variants_of_one_function_are_kept_apart(place):
    for compiled in (True, False):
        one, two = map(load().make, (1, 2))
        assert (one(1), two(1), one(0.5)) == (2, 3, 1.5)
        assert bool(one.stats.cache_misses) == bool(two.stats.cache_misses) == compiled


@pytest.mark.parametrize(
    "damage", [lambda _: b"", lambda data: data[:2000], lambda data: data[:900] + bytes(99) + data[999:]]
)
def test_a_damaged_file_heals(place, damage):
    start()
    (file,) = place.glob("shared/kernels/*")
    file.write_bytes(damage(file.read_bytes()))
    assert start() == (21, True)
    assert start() == (21, False)


def test_a_folder_that_cannot_be_written_gives_way_to_the_next(place):
    (place / "shared").touch()
    assert start() == (21, True)
    assert start() == (21, False)


def test_kernels_run_with_nowhere_to_write(place, caplog):
    (place / "shared").touch()
    (place / "own").touch()
    assert start() == (21, True)
    assert "compiled at every start" in caplog.text


def test_an_untested_numba_is_left_as_it_is_and_compiles_at_every_start(place, monkeypatch, caplog):
    monkeypatch.setattr(numba, "__version__", "0.610.0")
    with cache.stored_only():
        assert start() == start() == (21, True)
    assert not isinstance(load().answer._cache, cache.KernelCache)
    assert caplog.text.count("not been tested with numba 0.610.0") == 1


@pytest.mark.parametrize(
    "part",
    [
        "numba.core.compiler.CompileResult._reduce",
        "numba.core.compiler.CompileResult._rebuild",
        "numba.core.codegen.CPUCodegen.magic_tuple",
    ],
)
def test_a_private_part_of_numba_that_has_moved_costs_only_time(place, monkeypatch, caplog, part):
    monkeypatch.delattr(part)
    assert start() == start() == (21, True)
    assert "compiled at every start" in caplog.text


def test_row_kernels_do_without_numbas_private_option(place, monkeypatch):
    edit(place / "main.py", "import kernel", "import row_kernel as kernel")
    assert load().answer.targetoptions["_nrt"] is False
    monkeypatch.setattr("numba.core.cpu.CPUTargetOptions", numba.core.options.TargetOptions)
    assert "_nrt" not in load().answer.targetoptions
    assert start() == (21, True)


def test_only_tested_releases_of_numba_can_be_installed():
    project = (Path(__file__).parents[1] / "pyproject.toml").read_text()
    least, beyond = map(int, re.search(r'"numba>=0\.(\d+),<0\.(\d+)"', project).groups())
    assert tuple(f"0.{minor}." for minor in range(least, beyond)) == cache.TESTED_NUMBA
    assert numba.__version__.startswith(cache.TESTED_NUMBA)
