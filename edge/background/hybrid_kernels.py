"""The passes of `edge.background.hybrid`. All arithmetic is on bytes, and saturates.

Passes that read neighbours take (rows, columns). The others take planes flattened to one row, which
spares them the cost of starting a loop for every row.
"""

import numpy as np

from edge.frame import Bytes
from edge.kernels.jit import inline, row_kernel
from edge.kernels.lanes import (
    Byte,
    below,
    both,
    choose,
    distance,
    either,
    least,
    mean,
    minus,
    most,
    plus,
    shifted,
    towards,
    unless,
)

RUN = 1024
"""Pixels that are scored together. A run that matches its usual colours reads no samples."""
FIRST_TRUST = 4
FIRST_UNREST = 16
"""One frame does not show how noisy a pixel is, so it starts with the benefit of the doubt."""
YOUNG = 64
"""Below this trust, a pixel is in a hurry to learn its unrest and grain."""
STEADY = 10
"""A change between frames of fewer levels than this is no movement."""


@inline
def _twice(value: Byte) -> Byte:
    return plus(value, value)


@inline
def _fading(contrast: Byte, luma: Byte, usual: Byte) -> Byte:
    """How much contrast a shadow that took `usual` down to `luma` would take with it: 0, 1/4 or 1/2."""
    darker = minus(usual, luma)
    quarter = both(shifted(contrast, 2), below(shifted(usual, 3), darker))
    return choose(below(shifted(usual, 2), darker), shifted(contrast, 1), quarter)


@inline
def _slope_change(before: Byte, after: Byte, usual_before: Byte, usual_after: Byte) -> Byte:
    """Half of |(after - before) - (usual_after - usual_before)|, without leaving unsigned bytes."""
    return distance(mean(after, usual_before), mean(before, usual_after))


@row_kernel
def compare_texture(luma: Bytes, usual: Bytes, texture: Bytes) -> None:
    """Write how far the slopes of `luma` are from those of `usual`, less what a shadow explains."""
    rows, columns = luma.shape
    for y in range(rows):
        above, under = max(y - 1, 0), min(y + 1, rows - 1)
        up, down, row = luma[above, 1:], luma[under, 1:], luma[y]
        was_up, was_down, was = usual[above, 1:], usual[under, 1:], usual[y]
        out = texture[y]
        out[0] = out[columns - 1] = 0
        for x in range(columns - 2):
            across = _slope_change(row[x], row[x + 2], was[x], was[x + 2])
            along = _slope_change(up[x], down[x], was_up[x], was_down[x])
            slope = mean(distance(was[x], was[x + 2]), distance(was_up[x], was_down[x]))
            out[x + 1] = minus(plus(across, along), _fading(slope, row[x + 1], was[x + 1]))


@inline
def _colour_distance(y: Byte, u: Byte, v: Byte, y0: Byte, u0: Byte, v0: Byte, unrest: Byte) -> Byte:
    # Ripples and leaves change in brightness far more than in hue.
    return plus(minus(distance(y, y0), shifted(unrest, 1)), _twice(plus(distance(u, u0), distance(v, v0))))


@inline
def _shadow_distance(y: Byte, u: Byte, v: Byte, y0: Byte, u0: Byte, v0: Byte) -> Byte:
    """The distance if this is the usual colour in shade. Darkening is cheap, down to 4/7 of the light."""
    darker, reach = minus(y0, y), minus(y, shifted(y, 2))
    shade = least(darker, reach)
    brightness = plus(
        plus(minus(y, y0), mean(shifted(shade, 1), shifted(shade, 2))), _twice(minus(darker, reach))
    )
    saturation = plus(distance(u0, 128), distance(v0, 128))
    hue = minus(plus(distance(u, u0), distance(v, v0)), _fading(saturation, y, y0))
    return plus(brightness, _twice(hue))


@inline
def _lowest_bar(radius: Byte) -> Byte:
    return minus(radius, shifted(radius, 2))


@row_kernel
def score(
    usual: Bytes,
    samples: Bytes,
    unrest: Bytes,
    grain: Bytes,
    trust: Bytes,
    colours: Bytes,
    texture: Bytes,
    radius: int,
    scratch: Bytes,
    scores: Bytes,
) -> None:
    """Write a point for each of 3/4, 1 and 3/2 of the pixel's radius that its distance exceeds.

    The distance is that to the nearest colour, plus twice the texture that unrest and grain leave
    unexplained. Ground that was never seeded scores nothing. `scratch` is (3, RUN).
    """
    nearest, rough, radii = scratch[0], scratch[1], scratch[2]
    for start in range(0, scores.size, RUN):
        run = slice(start, start + RUN)
        y, u, v = colours[0, run], colours[1, run], colours[2, run]
        y0, u0, v0 = usual[0, run], usual[1, run], usual[2, run]
        restless, grainy, trusted, textured, out = (
            unrest[run],
            grain[run],
            trust[run],
            texture[run],
            scores[run],
        )
        for x in range(out.size):
            explained = plus(_twice(restless[x]), plus(grainy[x], shifted(grainy[x], 1)))
            rough[x] = _twice(minus(textured[x], explained))
            # Noise, and any error in the light's gain, both grow with brightness.
            radii[x] = plus(radius, plus(shifted(y0[x], 4), shifted(restless[x], 1)))
        doubt = np.uint8(0)
        for x in range(out.size):
            lit = _colour_distance(y[x], u[x], v[x], y0[x], u0[x], v0[x], restless[x])
            near = least(lit, _shadow_distance(y[x], u[x], v[x], y0[x], u0[x], v0[x]))
            nearest[x], doubt = near, either(doubt, minus(plus(near, rough[x]), _lowest_bar(radii[x])))
        for k in range(0, len(samples), 3):
            if not doubt:
                break
            y0, u0, v0, doubt = samples[k, run], samples[k + 1, run], samples[k + 2, run], np.uint8(0)
            for x in range(out.size):
                near = least(nearest[x], _colour_distance(y[x], u[x], v[x], y0[x], u0[x], v0[x], restless[x]))
                nearest[x], doubt = near, either(doubt, minus(plus(near, rough[x]), _lowest_bar(radii[x])))
        for x in range(out.size):
            far, bar = plus(nearest[x], rough[x]), radii[x]
            points = plus(both(1, below(_lowest_bar(bar), far)), both(1, below(bar, far)))
            points = plus(points, both(1, below(plus(bar, shifted(bar, 1)), far)))
            out[x] = both(points, below(0, trusted[x]))


@row_kernel
def follow(
    usual: Bytes,
    grain: Bytes,
    trust: Bytes,
    colours: Bytes,
    texture: Bytes,
    hold: Bytes,
    mask: Bytes,
    colour_stride: int,
    slow_stride: int,
) -> None:
    """On free background, move `usual` towards the colours and `grain` towards the texture."""
    for x in range(mask.size):
        stride = most(least(slow_stride, 1), both(1, below(trust[x], YOUNG)))
        grain[x] = towards(grain[x], texture[x], unless(stride, either(hold[x], mask[x])))
    for channel in range(3 if colour_stride else 0):
        kept, seen = usual[channel], colours[channel]
        for x in range(mask.size):
            kept[x] = towards(kept[x], seen[x], unless(colour_stride, either(hold[x], mask[x])))


@inline
def _hue(u: Byte, v: Byte) -> Byte:
    """U and V in one byte. Noise in red or blue moves them opposite ways, so V is turned over."""
    return mean(u, minus(255, v))


@row_kernel
def age(
    last: Bytes,
    unrest: Bytes,
    trust: Bytes,
    colours: Bytes,
    hold: Bytes,
    mask: Bytes,
    steps: int,
    slow_stride: int,
    outlasted: Bytes,
) -> bool:
    """Update `last`, `unrest` and `trust`. Write where trust ran out, and return whether it did anywhere.

    On foreground, unrest moves by `slow_stride`, so that steady traffic does not hide itself.
    """
    y, u, v, last_y, last_hue, found = colours[0], colours[1], colours[2], last[0], last[1], np.uint8(0)
    for x in range(mask.size):
        value, hue, had, moving, held = y[x], _hue(u[x], v[x]), trust[x], mask[x], hold[x]
        # Noise in dim light is mostly in colour, which counts four times over in a distance.
        change = most(distance(value, last_y[x]), _twice(_twice(minus(distance(hue, last_hue[x]), 1))))
        # A median over frames, so its stride does not grow with the time between them.
        stride = choose(below(had, YOUNG), 4, choose(moving, least(slow_stride, 1), 1))
        restless = towards(unrest[x], change, stride)
        lost = both(steps, both(below(change, STEADY), below(had, 255)))
        left = choose(
            either(held, below(had, 1)), had, choose(moving, minus(had, lost), plus(had, _twice(steps)))
        )
        gone = unless(below(left, 1), held)
        last_y[x], last_hue[x], unrest[x], trust[x], outlasted[x] = value, hue, restless, left, gone
        found = either(found, gone)
    return bool(found)


@inline
def _put(into: Bytes, values: Bytes, where: Bytes) -> None:
    for x in range(where.size):
        into[x] = choose(where[x], values[x], into[x])


@row_kernel
def seed(
    usual: Bytes, samples: Bytes, last: Bytes, unrest: Bytes, trust: Bytes, colours: Bytes, where: Bytes
) -> None:
    """Take `colours` as the only background of the pixels in `where`, with little trust."""
    for start in range(0, where.size, RUN):
        run = slice(start, start + RUN)
        chosen, restless, trusted, wanted = where[run], unrest[run], trust[run], np.uint8(0)
        for x in range(chosen.size):
            wanted = either(wanted, chosen[x])
            restless[x] = most(restless[x], both(FIRST_UNREST, chosen[x]))
            trusted[x] = choose(chosen[x], FIRST_TRUST, trusted[x])
        if wanted:
            _put(last[0, run], colours[0, run], chosen)
            hues, u, v = last[1, run], colours[1, run], colours[2, run]
            for x in range(chosen.size):
                hues[x] = choose(chosen[x], _hue(u[x], v[x]), hues[x])
            for k in range(3 + len(samples)):
                _put(usual[k, run] if k < 3 else samples[k - 3, run], colours[k % 3, run], chosen)
