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


def byte(value):
    return clip(value, 0, 255)


def half(a, b):
    return (a + b + 1) // 2


def towards(value, goal, stride):
    return value + clip(goal - value, -stride, stride)


def hue(u, v):
    return half(u, 255 - v)


def fading(contrast, luma, usual):
    darker = usual - luma
    return contrast // 2 if darker > usual // 4 else contrast // 4 if darker > usual // 8 else 0


class Hybrid:
    """Leaves out the search for ghosts, which is not done pixel by pixel."""

    def __init__(self, samples=4, radius=14, subsampling=16, seed=0):
        self.samples, self.radius, self.subsampling = samples, radius, subsampling
        self.chance, self.clock = Chance(seed), 0

    def seed(self, state, picture, where):
        usual, samples, last, unrest, _, trust = state
        for y, x in pixels(where):
            colour = picture[:, y, x].tolist()
            usual[:, y, x], samples[:, y, x] = colour, colour * self.samples
            last[:, y, x] = colour[0], hue(*colour[1:])
            unrest[0, y, x], trust[0, y, x] = max(unrest[0, y, x], 16), 4

    def step(self, state, picture, hold, steps, mask):
        everywhere, points = list(np.ndindex(mask.shape)), np.zeros(mask.shape, int)
        now, then = picture[0].tolist(), state[0][0].tolist()
        texture = {(y, x): self.texture(now, then, y, x) for y, x in everywhere}
        for y, x in everywhere:
            own = [plane[:, y, x].tolist() for plane in state]
            points[y, x] = self.points(own, picture[:, y, x].tolist(), texture[y, x])
        padded = np.pad(points, 2, "edge")
        for y, x in everywhere:
            mask[y, x] = 255 * (padded[y : y + 5, x : x + 5].sum() >= 42)
        if not steps:
            return
        for y, x in everywhere:
            own = [plane[:, y, x].tolist() for plane in state]
            self.learn(own, picture[:, y, x].tolist(), texture[y, x], mask[y, x], hold[y, x], steps)
            for plane, values in zip(state, own, strict=True):
                plane[:, y, x] = values
        self.clock += steps
        self.seed(state, picture, (state[5][0] == 0) & (hold == 0))
        odds = renewals(self.samples, self.subsampling, steps)
        renew(state[1].reshape(self.samples, *picture.shape), picture, hold, mask, self.chance, odds)

    def texture(self, now, then, y, x):
        if x in (0, len(now[0]) - 1):
            return 0
        pairs = ((y, x - 1), (y, x + 1)), ((max(y - 1, 0), x), (min(y + 1, len(now) - 1), x))
        change = sum(
            abs(half(now[c][d], then[a][b]) - half(now[a][b], then[c][d])) for (a, b), (c, d) in pairs
        )
        slope = half(*(abs(then[a][b] - then[c][d]) for (a, b), (c, d) in pairs))
        return byte(byte(change) - fading(slope, now[y][x], then[y][x]))

    def points(self, own, colour, texture):
        usual, samples, _, [unrest], [grain], [trust] = own
        (y, u, v), (y0, u0, v0) = colour, usual
        known = np.reshape(usual + samples, (-1, 3)).tolist()
        lit = min(max(abs(y - a) - unrest // 2, 0) + 2 * (abs(u - b) + abs(v - c)) for a, b, c in known)
        shade = clip(y0 - y, 0, y - y // 4)
        tint = byte(abs(u - u0) + abs(v - v0)) - fading(byte(abs(u0 - 128) + abs(v0 - 128)), y, y0)
        shaded = max(y - y0, 0) + half(shade // 2, shade // 4) + 2 * max(y0 - y - shade, 0) + 2 * max(tint, 0)
        far = byte(min(lit, shaded) + 2 * max(texture - 2 * unrest - grain - grain // 2, 0))
        radius = byte(self.radius + y0 // 16 + unrest // 2)
        return sum(far > bar for bar in (radius - radius // 4, radius, radius + radius // 2)) if trust else 0

    def learn(self, own, colour, texture, moving, held, steps):
        usual, _, last, unrest, grain, trust = own
        young, ticks = trust[0] < 64, range(self.clock + 1, self.clock + steps + 1)
        slow = int(any(tick % 8 == 0 for tick in ticks))
        if not (moving or held):
            stride = sum(tick % 4 == 0 for tick in ticks)
            usual[:] = [towards(old, new, stride) for old, new in zip(usual, colour, strict=True)]
            grain[0] = towards(grain[0], texture, 1 if young else slow)
        change = byte(max(abs(colour[0] - last[0]), 4 * (abs(hue(*colour[1:]) - last[1]) - 1)))
        last[:] = colour[0], hue(*colour[1:])
        unrest[0] = towards(unrest[0], change, 4 if young else slow if moving else 1)
        if not held and 0 < trust[0] < 255:
            trust[0] = byte(trust[0] - steps * (change < 10) if moving else trust[0] + 2 * steps)
