"""The core models, written plainly: pixel by pixel, in Python's unbounded integers.

Each takes the planes of the model that it mirrors. Those that use chance take the same lots and keys.
"""

import numpy as np

from edge.background.chance import EVERY_ROW, OFFSETS, Chance, renewals

AROUND = [(dy, dx) for dy in (-1, 0, 1) for dx in (-1, 0, 1) if dy or dx]


def sign(value):
    return (value > 0) - (value < 0)


def clip(value, low, high):
    return min(max(value, low), high)


def draw(key, count):
    """SplitMix64, less its two lowest bits."""
    bits = (key + (count + 1) * 0x9E3779B97F4A7C15) % 2**64
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
    return (bits ^ bits >> 31) >> 2


def pixels(mask):
    return np.argwhere(mask).tolist()


class SigmaDelta:
    def __init__(self, variant="plain", amplification=2, min_spread=15, max_spread=255):
        self.variant, self.n, self.low, self.high = variant, amplification, min_spread, max_spread
        self.frame = 0

    def seed(self, state, picture, where):
        for y, x in pixels(where):
            state[0][0, y, x], state[1][0, y, x] = picture[0, y, x], self.low

    def step(self, state, picture, hold, steps, mask):
        for y, x in np.ndindex(mask.shape):
            i, m, v = int(picture[0, y, x]), int(state[0][0, y, x]), int(state[1][0, y, x])
            for frame in range(self.frame + 1, self.frame + 1 + (0 if hold[y, x] else steps)):
                if self.moves(i, m, v, frame):
                    m += sign(i - m)
                if m != i:
                    v = clip(v + sign(self.n * abs(m - i) - v), self.low, self.high)
            state[0][0, y, x], state[1][0, y, x], mask[y, x] = m, v, 255 * (abs(m - i) >= v)
        self.frame += steps

    def moves(self, i, m, v, frame):
        if self.variant == "zipfian":
            return v > 256 / max(2**p for p in range(9) if frame % 256 % 2**p == 0)
        return self.variant == "plain" or abs(m - i) < v


def renew(samples, picture, hold, mask, chance, odds):
    """ViBe's update. `samples` is (count, channels, rows, columns)."""
    rows, columns = mask.shape
    lots, key = chance.lots(columns), chance.key()
    for y, turn in np.ndindex(rows, 2 * odds.rounds):
        bits = draw(key, y * 2 * odds.rounds + turn)
        dy, dx = AROUND[bits % 8] if turn % 2 else (0, 0)
        sample, row = (bits >> 32) * len(samples) >> 30, clip(y + dy, 0, rows - 1)
        inside = [x for x in range(columns) if 0 <= x + dx < columns]
        for place, x in enumerate(inside if (bits >> 3) % EVERY_ROW < odds.rows else []):
            if lots[(bits >> 19) % OFFSETS + place] < odds.level and not (hold[y, x] or mask[row, x + dx]):
                samples[sample, :, y, x] = picture[:, row, x + dx]


class Vibe:
    def __init__(self, samples=20, radius=20, matches=2, subsampling=16, seed=0):
        self.samples, self.radius, self.matches, self.subsampling = samples, radius, matches, subsampling
        self.chance = Chance(seed)

    def seed(self, state, picture, where):
        (rows, columns), key = where.shape, self.chance.key()
        for y, x in pixels(where):
            for k in range(self.samples):
                dy, dx = (0, 0) if k < self.matches else AROUND[draw(key, y * self.samples + k) % 8]
                state[0][k, y, x] = picture[0, clip(y + dy, 0, rows - 1), clip(x + dx, 0, columns - 1)]

    def step(self, state, picture, hold, steps, mask):
        close = abs(state[0].astype(int) - picture[0]) < self.radius
        mask[:] = 255 * (close.sum(axis=0) < self.matches)
        odds = renewals(self.samples, self.subsampling, steps)
        renew(state[0][:, None], picture[:1], hold, mask, self.chance, odds)
