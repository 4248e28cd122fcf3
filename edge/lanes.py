"""Byte arithmetic for kernels, written so that it stays 8 bits wide.

numba widens small integers to 64 bits, and a vector then holds an eighth as many pixels. Each helper
here takes and gives values from 0 to 255, and becomes one to three instructions on x86 and on NEON.
Masks are bytes too, 0 or 255, so `&`, `|` and `~` combine them.
"""

from typing import Any

import numpy as np

from edge.jit import inline

Byte = Any
"""An integer of any type. Only its low 8 bits count."""


@inline
def least(a: Byte, b: Byte) -> Byte:
    return min(np.uint8(a), np.uint8(b))


@inline
def most(a: Byte, b: Byte) -> Byte:
    return max(np.uint8(a), np.uint8(b))


@inline
def distance(a: Byte, b: Byte) -> Byte:
    return np.uint8(most(a, b) - least(a, b))


@inline
def plus(a: Byte, b: Byte) -> Byte:
    """a + b, stopping at 255."""
    return np.uint8(least(a, ~np.uint8(b)) + np.uint8(b))


@inline
def minus(a: Byte, b: Byte) -> Byte:
    """a - b, stopping at 0."""
    return np.uint8(most(a, b) - np.uint8(b))


@inline
def mean(a: Byte, b: Byte) -> Byte:
    """Halfway between a and b, rounded up."""
    return np.uint8(np.uint16(np.uint16(np.uint8(a)) + np.uint16(np.uint8(b)) + np.uint16(1)) >> np.uint16(1))


@inline
def towards(value: Byte, goal: Byte, stride: Byte) -> Byte:
    """Move `value` by at most `stride` levels towards `goal`."""
    return least(most(goal, minus(value, stride)), plus(value, stride))


@inline
def below(a: Byte, b: Byte) -> Byte:
    """The mask of a < b."""
    return np.uint8(255) if np.uint8(a) < np.uint8(b) else np.uint8(0)


@inline
def choose(mask: Byte, a: Byte, b: Byte) -> Byte:
    """a where the mask is 255, and b where it is 0."""
    return np.uint8((a & mask) | (b & ~mask))


@inline
def scramble(key: int, count: int) -> int:
    """62 random bits, the same on every machine: output `count` of SplitMix64 started at `key`.

    Too wide for a vector loop. Kernels draw once a row.
    """
    bits = np.uint64(key) + np.uint64(count + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return int(np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(2)))
