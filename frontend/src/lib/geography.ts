import type { Geometry, Position } from "geojson";

/** A ring without jumps at 180°, which a flat map would draw as lines around the world. */
export function unbroken(ring: Position[]): Position[] {
  let previous = ring[0]?.[0] ?? 0;
  const joined = ring.map(([longitude = 0, latitude = 0]): [number, number] => {
    previous = longitude - 360 * Math.round((longitude - previous) / 360);
    return [previous, latitude];
  });
  const [first] = joined;
  // A ring that ends a whole turn from its start goes around the South Pole.
  if (!first || Math.abs(previous - first[0]) < 180) return joined;
  return [...joined, [previous, -90], [first[0], -90], first];
}

function positionsOf(geometry: Geometry): Position[] {
  if (geometry.type === "GeometryCollection") return geometry.geometries.flatMap(positionsOf);
  const numbers = geometry.coordinates.flat(3);
  return Array.from({ length: numbers.length / 2 }, (_, at) => numbers.slice(2 * at, 2 * at + 2));
}

/** West, south, east and north. East exceeds 180 where that makes the box narrower. */
export function boundsOf(geometry: Geometry): [number, number, number, number] {
  const positions = positionsOf(geometry);
  const span = (values: number[]) =>
    [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))] as const;
  const [south, north] = span(positions.map(([, y = 0]) => y));
  const plain = span(positions.map(([x = 0]) => x));
  const turned = span(positions.map(([x = 0]) => (x < 0 ? x + 360 : x)));
  const [west, east] = turned[1] - turned[0] < plain[1] - plain[0] - 1e-6 ? turned : plain;
  return [west, south, east, north];
}

/** A point inside the largest ring, halfway up it, and that ring's area in square degrees. */
export function labelPlace(rings: Position[][]): { at: Position; area: number } {
  const edgesOf = (ring: Position[]) =>
    ring.slice(1).map(([x = 0, y = 0], at) => {
      const [fromX = 0, fromY = 0] = ring[at] ?? [];
      return { x, y, fromX, fromY };
    });
  const measured = rings.map((ring) => {
    const twice = edgesOf(ring).reduce((sum, e) => sum + e.fromX * e.y - e.x * e.fromY, 0);
    return { ring, area: Math.abs(twice) / 2 };
  });
  const { ring, area } = measured.reduce((a, b) => (b.area > a.area ? b : a));
  const [, south, , north] = boundsOf({ type: "LineString", coordinates: ring });
  const middle = (south + north) / 2;
  // A centroid can lie outside a bent country. The middle of its widest crossing cannot.
  const crossings = edgesOf(ring)
    .filter(({ y, fromY }) => y > middle !== fromY > middle)
    .map(({ x, y, fromX, fromY }) => fromX + ((middle - fromY) * (x - fromX)) / (y - fromY))
    .sort((a, b) => a - b);
  let [west, east] = [0, 0];
  for (let at = 0; at < crossings.length; at += 2) {
    const [from = 0, to = 0] = crossings.slice(at, at + 2);
    if (to - from > east - west) [west, east] = [from, to];
  }
  return { at: [(west + east) / 2, middle], area };
}
