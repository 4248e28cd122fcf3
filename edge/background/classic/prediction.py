"""Wallflower's linear prediction, for many pixels side by side so that every loop is a vector loop.

A series is a ring of planes, in which frame n is plane n % depth. `frame` is the next frame's number.
"""

import numpy as np
from numpy.typing import NDArray

from edge.background.classic.common import RUN
from edge.frame import Bytes
from edge.kernels.jit import inline, kernel, row_kernel

Terms = NDArray[np.int16]
Floats = NDArray[np.float32]

DEVIATIONS = 4
_POINT = 12
"""Fractional bits of a term."""
_FIT_RUN = 256


def predict(mean: Bytes, terms: Terms, series: Bytes, frame: int) -> Bytes:
    """mean + the sum over k of terms[k] (series[frame - 1 - k] - mean), within 0 to 255."""
    out = np.empty_like(mean)
    _predict(mean, terms, series, frame, np.empty(RUN, np.int32), out)
    return out


@row_kernel
def _predict(
    means: Bytes, terms: Terms, series: Bytes, frame: int, sums: NDArray[np.int32], out: Bytes
) -> None:
    for start in range(0, out.size, RUN):
        mean, predicted = means[start : start + RUN], out[start:]
        for x in range(mean.size):
            sums[x] = (np.int32(mean[x]) << _POINT) + 2 ** (_POINT - 1)
        for k in range(len(terms)):
            term, past = terms[k, start:], series[(frame - 1 - k) % len(series), start:]
            for x in range(mean.size):
                sums[x] += term[x] * (np.int32(past[x]) - np.int32(mean[x]))
        for x in range(mean.size):
            predicted[x] = min(max(sums[x] >> _POINT, 0), 255)


@inline
def _add_product(total: Floats, a: Floats, b: Floats, count: int) -> None:
    for x in range(count):
        total[x] += a[x] * b[x]


@row_kernel
def _covariances(
    series: Bytes, start: int, count: int, frame: int, values: Floats, mean: Floats, r: Floats
) -> None:
    """Write each pixel's `mean`, and its covariances `r` at lags 0 to order, times the series' length."""
    length = len(series)
    for x in range(count):
        mean[x] = 0
    for n in range(length):
        past, value = series[(frame + n) % length, start:], values[n]
        for x in range(count):
            value[x] = past[x]
            mean[x] += value[x]
    for x in range(count):
        mean[x] /= np.float32(length)
    for n in range(length):
        for x in range(count):
            values[n, x] -= mean[x]
    for lag in range(len(r)):
        for x in range(count):
            r[lag, x] = 0
        for n in range(lag, length):
            _add_product(r[lag], values[n], values[n - lag], count)


@row_kernel
def _levinson(r: Floats, a: Floats, before: Floats, count: int) -> None:
    """Solve for the terms `a` by Levinson and Durbin's recursion. r[0] turns into the fit's error.

    Signs are the usual ones: the prediction is minus the sum of a[k] times the value k + 1 frames ago.
    """
    error = r[0]
    for m in range(len(a)):
        last = a[m]
        for x in range(count):
            last[x] = r[m + 1, x]
        for k in range(m):
            _add_product(last, a[k], r[m - k], count)
            for x in range(count):
                before[k, x] = a[k, x]
        for x in range(count):
            last[x] = -last[x] / error[x]
            error[x] -= error[x] * last[x] * last[x]
        for k in range(m):
            _add_product(a[k], last, before[m - 1 - k], count)


@kernel
def fit(
    means: Bytes,
    tolerances: Bytes,
    terms: Terms,
    series: Bytes,
    ready: NDArray[np.bool_],
    first: int,
    last: int,
    frame: int,
    floor: float,
) -> None:
    """Refit the pixels from `first` up to `last` that are `ready`. `floor` is a deviation added to each."""
    order, length = len(terms), len(series)
    values, r = np.empty((length, _FIT_RUN), np.float32), np.empty((order + 1, _FIT_RUN), np.float32)
    a, mean = np.empty((order, _FIT_RUN), np.float32), np.empty(_FIT_RUN, np.float32)
    for start in range(first, last, _FIT_RUN):
        count, chosen = min(_FIT_RUN, last - start), ready[start:]
        _covariances(series, start, count, frame, values, mean, r)
        for x in range(count):
            r[0, x] += floor * floor * length
        _levinson(r, a, values, count)
        for k in range(order):
            term = terms[k, start:]
            for x in range(count):
                scaled = min(max(a[k, x] * np.float32(-(2**_POINT)), np.float32(-32767)), np.float32(32767))
                term[x] = np.int16(np.rint(scaled)) if chosen[x] else term[x]
        for x in range(count):
            if chosen[x]:
                means[start + x] = int(mean[x] + 0.5)
                tolerances[start + x] = min(int(DEVIATIONS * np.sqrt(r[0, x] / length) + 0.5), 255)
