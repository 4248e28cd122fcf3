// Plane geometry. A point is [x, y], in fractions of the picture.

export const clamp = (value, least = 0, most = 1) => Math.max(least, Math.min(value, most));

export const middles = (corners) =>
  corners.map(([x, y], index) => {
    const [nextX, nextY] = corners[(index + 1) % corners.length];
    return [(x + nextX) / 2, (y + nextY) / 2];
  });

export function contains(corners, [x, y]) {
  let inside = false;
  corners.forEach(([ax, ay], index) => {
    const [bx, by] = corners.at(index - 1);
    if (ay > y !== by > y && x < ax + ((y - ay) * (bx - ax)) / (by - ay)) inside = !inside;
  });
  return inside;
}

// How far a point is from the nearest side. Give both in pixels.
export function distance(corners, [x, y]) {
  const apart = corners.map(([ax, ay], index) => {
    const [bx, by] = corners.at(index - 1);
    const [dx, dy] = [bx - ax, by - ay];
    const along = clamp(((x - ax) * dx + (y - ay) * dy) / (dx * dx + dy * dy) || 0);
    return Math.hypot(ax + along * dx - x, ay + along * dy - y);
  });
  return Math.min(...apart);
}

export function size(corners) {
  const twice = corners.reduce((sum, [x, y], index) => {
    const [lastX, lastY] = corners.at(index - 1);
    return sum + lastX * y - x * lastY;
  }, 0);
  return Math.abs(twice) / 2;
}

export const rectangle = ([ax, ay], [bx, by]) => [[ax, ay], [bx, ay], [bx, by], [ax, by]];

// Moved from one point towards another, but no further out of the picture than it already is.
export function moved(corners, from, to) {
  const [dx, dy] = [0, 1].map((axis) => {
    const values = corners.map((corner) => corner[axis]);
    return clamp(to[axis] - from[axis], Math.min(0, -Math.min(...values)), Math.max(0, 1 - Math.max(...values)));
  });
  return corners.map(([x, y]) => [x + dx, y + dy]);
}
