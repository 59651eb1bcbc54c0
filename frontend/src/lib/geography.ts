import type { Position } from "geojson";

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
