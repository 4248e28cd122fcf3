"""The classic methods as their equations read: slow, in floating point, and with no code of theirs.

Each takes the first picture and a list of (picture, held, steps), and yields each frame's foreground and
the background after it. Pictures are (channels, rows, columns) of floats, and masks are boolean.
"""

import math

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def compound(rate, steps):
    return 1 - (1 - rate) ** steps


def has_turn(now, steps, period):
    return any(frame % period == 0 for frame in range(now, now + steps))


def around(plane, side, mode="edge"):
    """Each pixel's square of neighbours, on the last axis."""
    return sliding_window_view(np.pad(plane, side // 2, mode), (side, side)).reshape(*plane.shape, -1)


class Store:
    def __init__(self, first, size, interval):
        self.samples, self.interval, self.frame, self.oldest = np.array([first] * size), interval, 0, 0

    def offer(self, values, where, steps):
        for _ in range(steps):
            if self.frame % self.interval == 0:
                self.samples[self.oldest] = np.where(where, values, self.samples[self.oldest])
                self.oldest = (self.oldest + 1) % len(self.samples)
            self.frame += 1

    def median(self):
        return np.sort(self.samples, axis=0)[len(self.samples) // 2]


class Patience:
    def __init__(self, shape, limit):
        self.waited, self.limit = np.zeros(shape), limit

    def spent(self, moving, held, steps):
        if steps:
            self.waited = np.where(held, self.waited, (self.waited + steps) * moving)
        late = self.waited > self.limit
        self.waited[late] = 0
        return late


def frame_difference(first, frames, threshold):
    previous = first[0]
    for (luma, _, _), held, steps in frames:
        moving = abs(luma - previous) > threshold
        previous = np.where(held | (steps == 0), previous, luma)
        yield moving, previous


def running_average(first, frames, alpha, threshold, window=32, absorb_after=math.inf, max_flips=math.inf):
    average, labels = first[0], np.zeros((window, *first[0].shape), bool)
    for (luma, _, _), held, steps in frames:
        moving = abs(luma - average) > threshold
        for _ in range(steps):
            average = np.where(held, average, alpha * luma + (1 - alpha) * average)
            labels = np.where(held, labels, [*labels[1:], moving])
        average = np.where(~held & (steps > 0) & (labels.sum(axis=0) > absorb_after), luma, average)
        yield moving & ((labels[1:] != labels[:-1]).sum(axis=0) <= max_flips), average


def single_gaussian(first, frames, alpha, deviations, min_deviation, patience):
    mean, variance = first, np.full(first[0].shape, min_deviation**2)
    waiting = Patience(variance.shape, patience)
    for picture, held, steps in frames:
        squared = ((picture - mean) ** 2).sum(axis=0)
        moving = squared > deviations**2 * variance
        rate = compound(alpha, steps) * ~(held | moving)
        late = waiting.spent(moving, held, steps)
        mean = np.where(late, picture, (1 - rate) * mean + rate * picture)
        variance = np.maximum(((1 - rate) * variance + rate * squared) * ~late, min_deviation**2)
        yield moving, mean


def kalman(first, frames, gain, foreground_gain, threshold):
    system = np.array([[1, 0.7], [0, 0.7]])
    state = np.array([first[0], 0 * first[0]])
    for (luma, _, _), held, steps in frames:
        for step in range(max(steps, 1)):
            predicted = np.tensordot(system, state, 1)
            error = luma - predicted[0]
            if step == 0:
                moving = abs(error) > threshold
            corrected = predicted + np.where(abs(error) > threshold, foreground_gain, gain) * error
            corrected[0] = corrected[0].clip(0, 255)
            state = np.where(held | (steps == 0), state, corrected)
        yield moving, state[0]


def gaussian_mixture(first, frames, **options):
    mixtures = [[[1.0, value, options["new_deviation"] ** 2]] for value in first[0].flat]
    for (luma, _, _), held, steps in frames:
        moving = [
            _mixture_pixel(mixture, value, 0 if still else steps, **options)
            for mixture, value, still in zip(mixtures, luma.flat, held.flat, strict=True)
        ]
        yield np.reshape(moving, luma.shape), np.reshape([max(m)[1] for m in mixtures], luma.shape)


def _mixture_pixel(
    mixture, value, steps, components, alpha, rate, background_share, deviations,
    new_deviation, min_deviation, new_weight,
):  # fmt: skip
    """`mixture` is a list of [weight, mean, variance]."""
    mixture.sort(key=lambda c: -c[0] / math.sqrt(c[2]))
    k = next((k for k, c in enumerate(mixture) if abs(value - c[1]) <= deviations * math.sqrt(c[2])), None)
    moving = k is None or sum(c[0] for c in mixture[:k]) > background_share
    if not steps:
        return moving
    alpha = compound(alpha, steps)
    for number, component in enumerate(mixture):
        component[0] = (1 - alpha) * component[0] + alpha * (number == k)
    if k is None:
        mixture[components - 1 :] = [[new_weight, value, new_deviation**2]]
    else:
        weight, mean, variance = mixture[k]
        density = math.exp(-((value - mean) ** 2) / variance / 2) / math.sqrt(2 * math.pi * variance)
        rho = alpha * density if rate == "density" else alpha / weight
        mean = (1 - rho) * mean + rho * value
        variance = (1 - rho) * variance + rho * (value - mean) ** 2
        mixture[k] = [weight, mean, min(max(variance, min_deviation**2), 64**2)]
    total = sum(c[0] for c in mixture)
    for component in mixture:
        component[0] /= total
    return moving


def kde(first, frames, threshold, min_deviation, short_samples, short_interval, long_samples, long_interval):
    short, long = Store(first[0], short_samples, short_interval), Store(first[0], long_samples, long_interval)
    previous, change = first[0], 0 * first[0]
    for (luma, _, _), held, steps in frames:
        sigma = np.maximum(change / (0.68 * math.sqrt(2)), min_deviation)
        by_short, by_long = (
            np.exp(-(((luma - store.samples) / sigma) ** 2) / 2).mean(axis=0) / sigma / math.sqrt(2 * math.pi)
            < threshold
            for store in (short, long)
        )
        moving = by_short & around(by_short & by_long, 3).any(axis=-1)
        change = change + (np.minimum(abs(luma - previous), 31) - change).clip(-steps / 8, steps / 8) * ~held
        previous = np.where(held | (steps == 0), previous, luma)
        short.offer(luma, ~held & ~moving, steps)
        long.offer(luma, ~held, steps)
        yield moving, short.median()


def sacon(first, frames, samples, interval, radius, consensus, patience):
    store, waiting = Store(first[0], samples, interval), Patience(first[0].shape, patience)
    for (luma, _, _), held, steps in frames:
        moving = (abs(luma - store.samples) <= radius).sum(axis=0) <= consensus * samples
        store.offer(luma, ~held & ~moving, steps)
        store.samples = np.where(waiting.spent(moving, held, steps), luma, store.samples)
        yield moving, store.median()


def w4(first, frames, period, margin, patience):
    low, high, previous = first[0].copy(), first[0].copy(), first[0].copy()
    change, waiting, now = np.full_like(low, margin), Patience(low.shape, patience), 0
    gathered = {pixel: [] for pixel in np.ndindex(low.shape)}
    for (luma, _, _), held, steps in frames:
        moving = (abs(low - luma) > change) | (abs(high - luma) > change)
        objects = around(around(moving, 3).all(axis=-1), 5).any(axis=-1)
        ended, now = has_turn(now, steps, period), now + steps
        late = waiting.spent(moving, held, steps)
        for p, pairs in gathered.items():
            if steps and not (objects[p] or held[p]):
                pairs.append((luma[p], abs(luma[p] - previous[p])))
                previous[p] = luma[p]
            if ended and pairs and not held[p]:
                values, changes = zip(*pairs, strict=True)
                low[p], high[p] = min(values), max(values)
                change[p] = max(*changes, high[p] - low[p] + margin)
                pairs.clear()
            if late[p]:
                low[p], high[p], previous[p], change[p] = luma[p], luma[p], luma[p], margin
                pairs.clear()
        yield moving, (low + high) // 2


def lots(first, frames, alpha, threshold, min_area, old_after):
    primary = secondary = old = newer = first[0]
    noise, share, wary, now = 0 * old, 0, 0, 0
    for (luma, _, _), held, steps in frames:
        gap = np.ceil(np.minimum(abs(luma - primary), abs(luma - old)))
        low = threshold + np.floor(noise + 0.5)
        before, share = share, (gap > low)[~held].mean()
        wary = 25 if share - before > 0.3 else max(wary - steps, 0)
        low += threshold * (wary > 0)
        count, regions = cv2.connectedComponents((gap > low).astype(np.uint8))
        moving = np.zeros_like(held)
        for r in (regions == number for number in range(1, count)):
            explained = any(_is_scaling(luma[r], known[r], low[r]) for known in (primary, secondary))
            moving[r] = r.sum() >= min_area and (gap > 2 * low)[r].any() and not explained
        fast, slow = compound(alpha, steps) * ~held, compound(alpha / 4, steps) * ~held
        primary = primary + np.where(moving, slow, fast) * (luma - primary)
        noise = noise + fast * ~moving * (gap - noise)
        secondary = secondary + np.where(abs(luma - secondary) > low, fast > 0, fast) * (luma - secondary)
        if has_turn(now, steps, old_after):
            old, newer = np.where(held, old, newer), np.where(held, newer, luma)
        now += steps
        yield moving, primary


def _is_scaling(seen, known, low):
    scale = np.clip(seen.sum() / max(known.sum(), 1e-9), 3 / 4, 4 / 3)
    return (abs(seen - scale * known) > low).mean() < 1 / 64


def halevy(first, frames, alpha, threshold, reach):
    def smooth(luma):
        return np.floor(around(luma, 5) @ np.outer([1, 4, 6, 4, 1], [1, 4, 6, 4, 1]).ravel() / 256 + 0.5)

    average = smooth(first[0])
    for (luma, _, _), held, steps in frames:
        disturbance = np.ceil(abs(smooth(luma) - average))
        peak = around(disturbance, 2 * reach + 1).max(axis=-1)
        average = average + compound(alpha, steps) * ~held * (smooth(luma) - average)
        yield (disturbance > threshold) & (disturbance > peak / 2), average


def temporal_median(first, frames, samples, interval, noise, factor):
    to_rgb = np.array([[1, 0, 1.402], [1, -0.344, -0.714], [1, 1.772, 0]])
    store = Store(first, samples, interval)
    for picture, held, steps in frames:
        moving = abs(np.tensordot(to_rgb, picture - store.median(), 1)).sum(axis=0) > factor * noise
        store.offer(picture, ~held, steps)
        yield moving, store.median()


def linear_filter(values, order, min_deviation):
    """The mean, the terms and the tolerance that fit a series, by solving the Yule-Walker equations."""
    centred = values - np.mean(values)
    r = np.correlate(centred, centred, "full")[len(values) - 1 :][: order + 1] / len(values)
    r[0] += min_deviation**2
    terms = np.linalg.solve(r[abs(np.subtract.outer(range(order), range(order)))], r[1:])
    return math.floor(np.mean(values) + 0.5), terms, round(4 * math.sqrt(r[0] - terms @ r[1:]))


def wallflower(first, frames, order, history, min_deviation, refit_interval, patience):
    """Without the back-up model. A held pixel's series goes round, so that its oldest value is its newest."""

    def start(value):
        fit = value, np.zeros(order), 4 * min_deviation
        return {"fit": fit, "B": [value] * history, "I": [value] * order, "age": 0}

    def predict(pixel, series):
        mean, terms, _ = pixel["fit"]
        return min(
            max(math.floor(mean + terms @ (np.array(pixel[series][::-1][:order]) - mean) + 0.5), 0), 255
        )

    pixels, waiting, now = [start(value) for value in first[0].flat], Patience(first[0].size, patience), 0
    for (luma, _, _), held, steps in frames:
        moving, now = np.zeros(luma.size, bool), now + (steps > 0)
        part = now % refit_interval
        refitted = range(part * luma.size // refit_interval, (part + 1) * luma.size // refit_interval)
        for x, (p, value, still) in enumerate(zip(pixels, luma.flat, held.flat, strict=True)):
            expected = predict(p, "B")
            moving[x] = not (abs(value - expected) < p["fit"][2] > abs(value - predict(p, "I")))
            if steps:
                kept = expected if moving[x] and p["age"] >= history else value
                p["B"] = [*p["B"][1:], p["B"][0] if still else kept]
                p["I"] = [*p["I"][1:], p["I"][0] if still else value]
                p["age"] += not still
                if x in refitted and p["age"] >= history and not still:
                    p["fit"] = linear_filter(np.array(p["B"]), order, min_deviation)
        for x in np.flatnonzero(waiting.spent(moving, held.ravel(), steps)):
            pixels[x] = start(luma.flat[x])
        yield moving.reshape(luma.shape), np.reshape([p["fit"][0] for p in pixels], luma.shape)
