"""A constant-velocity Kalman filter for a point in the picture."""

from dataclasses import dataclass

# In pixels and seconds. A blob's centre jumps as limbs join and leave it; people turn within a second.
_CENTRE_VARIANCE = 4.0**2
_ACCELERATION_VARIANCE = 80.0**2
_FIRST_SPEED_VARIANCE = 100.0**2


@dataclass(slots=True)
class Kalman:
    """Both axes have the same noise, so they share one covariance."""

    x: float
    y: float
    vx: float = 0
    vy: float = 0
    _position: float = _CENTRE_VARIANCE
    _cross: float = 0
    _speed: float = _FIRST_SPEED_VARIANCE

    def predict(self, dt: float) -> None:
        self.x += self.vx * dt
        self.y += self.vy * dt
        self._position += dt * (2 * self._cross + dt * self._speed) + _ACCELERATION_VARIANCE * dt**4 / 4
        self._cross += dt * self._speed + _ACCELERATION_VARIANCE * dt**3 / 2
        self._speed += _ACCELERATION_VARIANCE * dt**2

    def correct(self, x: float, y: float) -> None:
        total = self._position + _CENTRE_VARIANCE
        to_position, to_speed = self._position / total, self._cross / total
        off_x, off_y = x - self.x, y - self.y
        self.x, self.y = self.x + to_position * off_x, self.y + to_position * off_y
        self.vx, self.vy = self.vx + to_speed * off_x, self.vy + to_speed * off_y
        self._speed -= to_speed * self._cross
        self._position *= 1 - to_position
        self._cross *= 1 - to_position
