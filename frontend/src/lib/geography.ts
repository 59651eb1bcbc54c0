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
