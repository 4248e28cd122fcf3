"""The passes of `edge.background.hybrid`. All arithmetic is on bytes, and saturates.

Passes that read neighbours take (rows, columns). The others take planes flattened to one row, which
spares them the cost of starting a loop for every row. Each does only the `band` that it is given.
"""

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
from edge.kernels.planes import Band
from edge.kernels.vectors import Span, anywhere, beside, filled, load, store, sweep, sweep_once

FIRST_TRUST = 4
FIRST_UNREST = 16
"""One frame does not show how noisy a pixel is, so it starts with the benefit of the doubt."""
YOUNG = 64
"""Below this trust, a pixel is in a hurry to learn its unrest and grain."""
STEADY = 10
"""A change between frames of fewer levels than this is no movement."""

Rows = tuple[Bytes, Bytes, Bytes]
State = tuple[Bytes, Bytes, Bytes, Bytes, Bytes]
"""What seeding sets: usual, samples, last, unrest and trust."""


@inline
def _twice(value: Byte) -> Byte:
    return plus(value, value)


@inline
def _shaded(luma: Byte, usual: Byte) -> Byte:
    """Not 0 where more than an eighth of the light is gone."""
    return minus(minus(usual, luma), shifted(usual, 3))


@inline
def _fading(contrast: Byte, luma: Byte, usual: Byte) -> Byte:
    """How much contrast a shadow that took `usual` down to `luma` would take with it: 0, 1/4 or 1/2."""
    quarter = both(shifted(contrast, 2), below(0, _shaded(luma, usual)))
    return choose(below(shifted(usual, 2), minus(usual, luma)), shifted(contrast, 1), quarter)


@inline
def _slope_change(before: Byte, after: Byte, usual_before: Byte, usual_after: Byte) -> Byte:
    """Half of |(after - before) - (usual_after - usual_before)|, without leaving unsigned bytes."""
    return distance(mean(after, usual_before), mean(before, usual_after))


@sweep
def _compare_slopes(at: Span, now: Rows, then: Rows, out: Bytes) -> None:
    middle, right = beside(at, 1), beside(at, 2)
    was_left, was_right = load(then[1], at), load(then[1], right)
    was_up, was_down = load(then[0], middle), load(then[2], middle)
    across = _slope_change(load(now[1], at), load(now[1], right), was_left, was_right)
    change = plus(across, _slope_change(load(now[0], middle), load(now[2], middle), was_up, was_down))
    luma, usual = load(now[1], middle), load(then[1], middle)
    if anywhere(_shaded(luma, usual)):
        slope = mean(distance(was_left, was_right), distance(was_up, was_down))
        change = minus(change, _fading(slope, luma, usual))
    store(out, middle, change)


@row_kernel
def compare_texture(luma: Bytes, usual: Bytes, texture: Bytes, band: Band) -> None:
    """Write how far the slopes of `luma` are from those of `usual`, less what a shadow explains."""
    rows, columns = luma.shape
    for y in range(band[0], band[1]):
        above, under, out = max(y - 1, 0), min(y + 1, rows - 1), texture[y]
        out[0] = out[columns - 1] = 0
        now, then = (luma[above], luma[y], luma[under]), (usual[above], usual[y], usual[under])
        _compare_slopes(columns - 2, now, then, out)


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


@inline
def _colour(planes: Bytes, first: int, at: Span) -> tuple[Byte, Byte, Byte]:
    return load(planes[first], at), load(planes[first + 1], at), load(planes[first + 2], at)


@sweep
def _score(
    at: Span,
    first: int,
    usual: Bytes,
    samples: Bytes,
    unrest: Bytes,
    grain: Bytes,
    trust: Bytes,
    colours: Bytes,
    texture: Bytes,
    radius: int,
    scores: Bytes,
) -> None:
    """A run that is near its usual colours is done at once. Others try shade, and then each sample."""
    at = beside(at, first)
    (y, u, v), (y0, u0, v0) = _colour(colours, 0, at), _colour(usual, 0, at)
    restless, grainy = load(unrest, at), load(grain, at)
    rough = _twice(minus(load(texture, at), plus(_twice(restless), plus(grainy, shifted(grainy, 1)))))
    # Noise, and any error in the light's gain, both grow with brightness.
    bar = plus(radius, plus(shifted(y0, 4), shifted(restless, 1)))
    lowest, near = _lowest_bar(bar), _colour_distance(y, u, v, y0, u0, v0, restless)
    if not anywhere(minus(plus(near, rough), lowest)):
        store(scores, at, filled(0))
        return
    near = least(near, _shadow_distance(y, u, v, y0, u0, v0))
    for k in range(len(samples) // 3):
        if not anywhere(minus(plus(near, rough), lowest)):
            break
        y0, u0, v0 = _colour(samples, 3 * k, at)
        near = least(near, _colour_distance(y, u, v, y0, u0, v0, restless))
    far = plus(near, rough)
    points = plus(both(1, below(lowest, far)), both(1, below(bar, far)))
    points = plus(points, both(1, below(plus(bar, shifted(bar, 1)), far)))
    store(scores, at, both(points, below(0, load(trust, at))))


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
    scores: Bytes,
    band: Band,
) -> None:
    """Write a point for each of 3/4, 1 and 3/2 of the pixel's radius that its distance exceeds.

    The distance is that to the nearest colour, plus twice the texture that unrest and grain leave
    unexplained. Ground that was never seeded scores nothing.
    """
    _score(band[1] - band[0], band[0], usual, samples, unrest, grain, trust, colours, texture, radius, scores)


@sweep_once
def _follow_texture(
    at: Span, first: int, grain: Bytes, trust: Bytes, texture: Bytes, hold: Bytes, mask: Bytes, slow: int
) -> None:
    at = beside(at, first)
    stride = least(either(minus(YOUNG, load(trust, at)), slow), 1)
    if anywhere(stride):
        stride = unless(stride, either(load(hold, at), load(mask, at)))
        store(grain, at, towards(load(grain, at), load(texture, at), stride))


@sweep_once
def _follow_colours(
    at: Span, first: int, usual: Bytes, colours: Bytes, hold: Bytes, mask: Bytes, stride: int
) -> None:
    at = beside(at, first)
    free = unless(stride, either(load(hold, at), load(mask, at)))
    kept, seen = _colour(usual, 0, at), _colour(colours, 0, at)
    for channel in range(3):
        store(usual[channel], at, towards(kept[channel], seen[channel], free))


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
    band: Band,
) -> None:
    """On free background, move `usual` towards the colours and `grain` towards the texture."""
    count, first = band[1] - band[0], band[0]
    _follow_texture(count, first, grain, trust, texture, hold, mask, slow_stride)
    if colour_stride:
        _follow_colours(count, first, usual, colours, hold, mask, colour_stride)


@inline
def _hue(u: Byte, v: Byte) -> Byte:
    """U and V in one byte. Noise in red or blue moves them opposite ways, so V is turned over."""
    return mean(u, minus(255, v))


@inline
def _put(into: Bytes, at: Span, values: Byte, where: Byte) -> None:
    store(into, at, choose(where, values, load(into, at)))


@inline
def _start_again(at: Span, state: State, colours: Bytes, where: Byte) -> None:
    if not anywhere(where):
        return
    (usual, samples, last, unrest, trust), colour = state, _colour(colours, 0, at)
    store(unrest, at, most(load(unrest, at), both(FIRST_UNREST, where)))
    _put(trust, at, FIRST_TRUST, where)
    _put(last[0], at, colour[0], where)
    _put(last[1], at, _hue(colour[1], colour[2]), where)
    for channel in range(3):
        _put(usual[channel], at, colour[channel], where)
    for k in range(len(samples) // 3):
        for channel in range(3):
            _put(samples[3 * k + channel], at, colour[channel], where)


@sweep
def _seed(at: Span, state: State, colours: Bytes, where: Bytes) -> None:
    _start_again(at, state, colours, load(where, at))


@row_kernel
def seed(state: State, colours: Bytes, where: Bytes) -> None:
    """Take `colours` as the only background of the pixels in `where`, with little trust."""
    _seed(where.size, state, colours, where)


@sweep_once
def _age(
    at: Span, first: int, state: State, colours: Bytes, hold: Bytes, mask: Bytes, steps: int, slow: int
) -> None:
    at = beside(at, first)
    (_, _, last, unrest, trust), (y, u, v) = state, _colour(colours, 0, at)
    hue, had, moving, held = _hue(u, v), load(trust, at), load(mask, at), load(hold, at)
    # Noise in dim light is mostly in colour, which counts four times over in a distance.
    tint = _twice(_twice(minus(distance(hue, load(last[1], at)), 1)))
    change, restless = most(distance(y, load(last[0], at)), tint), load(unrest, at)
    store(last[0], at, y)
    store(last[1], at, hue)
    left = plus(had, _twice(steps))
    if not anywhere(either(either(moving, held), minus(YOUNG, had))):
        store(unrest, at, towards(restless, change, 1))
        store(trust, at, left)
        return
    # A median over frames, so its stride does not grow with the time between them.
    stride = choose(below(had, YOUNG), 4, choose(moving, least(slow, 1), 1))
    store(unrest, at, towards(restless, change, stride))
    lost = both(steps, both(below(change, STEADY), below(had, 255)))
    left = choose(either(held, below(had, 1)), had, choose(moving, minus(had, lost), left))
    store(trust, at, left)
    _start_again(at, state, colours, unless(below(left, 1), held))


@row_kernel
def age(
    state: State, colours: Bytes, hold: Bytes, mask: Bytes, steps: int, slow_stride: int, band: Band
) -> None:
    """Update `last`, `unrest` and `trust`, and seed again where trust has run out.

    On foreground, unrest moves by `slow_stride`, so that steady traffic does not hide itself.
    """
    _age(band[1] - band[0], band[0], state, colours, hold, mask, steps, slow_stride)
