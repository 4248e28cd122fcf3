"""Per-pixel kernels use no floating point, and their loops are vector loops of narrow integers."""

import importlib

import numba
import numpy as np
import pytest

from edge import create_detector
from edge.background import CORE_METHODS
from edge.pipeline.pipeline import warm_up
from edge.settings.load import load_settings
from tests.support.compiled import byte_loops, floating_point, llvm_of

# Each kernel, below `edge`, and how many loops over pixels it has. `_called` must reach it.
KERNELS = {
    "background.colour.split": 1,
    "background.sigma_delta.step": 1,
    "background.vibe.seed": 2,
    "background.vibe.classify": 2,
    "background.vibe.renew": 2,
    "kernels.reduce._expand_range": 1,
    "light.gain.compensate": 1,
    "light.reference.take": 1,
    "light.reference.creep": 2,
    "tracking.cells._note_movement": 1,
    "tracking.cells._note_foreground": 1,
    "background.hybrid_kernels.compare_texture": 1,
    "background.hybrid_kernels.score": 1,
    "kernels.majority.vote": 2,
    "background.hybrid_kernels.follow": 2,
    "background.hybrid_kernels.age": 1,
    "background.hybrid_kernels.seed": 2,
}


@pytest.fixture(scope="module")
def _called():
    create_detector().apply(np.zeros((8, 8, 3), np.uint8))
    for method in CORE_METHODS:
        warm_up(load_settings(None, [f"detector.method={method}"]))


@pytest.mark.usefixtures("_called")
@pytest.mark.parametrize("name", KERNELS)
def test_a_kernel_is_integer_vector_code(name):
    module, _, function = name.rpartition(".")
    llvm = llvm_of(getattr(importlib.import_module(f"edge.{module}"), function))
    assert floating_point(llvm) == []
    assert len(byte_loops(llvm)) >= KERNELS[name]


def _floating(row):
    for x in range(row.size):
        row[x] = row[x] * 0.3


def _serial(row):
    for x in range(1, row.size):
        row[x] = max(row[x], row[x - 1])


def _widened(row):
    for x in range(row.size):
        row[x] = min(row[x] * row.size >> 20, 255)


@pytest.mark.parametrize("function", [_floating, _serial, _widened])
def test_slow_code_is_noticed(function):
    kernel = numba.njit(function)
    kernel(np.zeros(4, np.uint8))
    llvm = llvm_of(kernel)
    assert bool(floating_point(llvm)) == (function is _floating)
    assert function is _floating or byte_loops(llvm) == []
