"""A limit on how often something may happen."""


class TokenBucket:
    """A token bucket: `burst` at once, and `per_s` from then on."""

    def __init__(self, burst: int, per_s: float) -> None:
        self._burst, self._per_s = burst, per_s
        self._left, self._counted = float(burst), -float("inf")

    def take(self, now: float, cost: int = 1) -> bool:
        self._left = min(self._burst, self._left + (now - self._counted) * self._per_s)
        self._counted = now
        if self._left < cost:
            return False
        self._left -= cost
        return True
