import os
import shutil
import subprocess
import sys

import pytest

from edge.kernels import cache as kernel_cache
from edge.pipeline.pipeline import warm_up
from edge.settings.schema import Settings

PROGRAM = """
from edge.kernels.reduce import _expand_range as kernel
from edge.service.kernels import warm_up
from edge.settings.schema import Settings

warm_up(Settings())
print(len(kernel.stats.cache_hits), len(kernel.stats.cache_misses))
"""


@pytest.fixture
def load(tmp_path):
    """Loads the kernels with one of them missing. Tells how often that was read, and compiled."""
    warm_up(Settings())
    for folder in filter(os.path.isdir, reversed(kernel_cache.folders())):
        missing = shutil.ignore_patterns("*._expand_range-*")
        shutil.copytree(folder, tmp_path / "kernels", ignore=missing, dirs_exist_ok=True)
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "CACHE_DIRECTORY": str(tmp_path)}
    return lambda prelude="": subprocess.check_output(
        [sys.executable, "-c", prelude + PROGRAM], env=env
    ).split()


def test_the_daemon_itself_compiles_nothing(load):
    assert load() == [b"1", b"0"]


def test_it_does_if_no_other_process_can(load):
    assert load("import sys; sys.executable = '/nowhere'") == [b"0", b"1"]
