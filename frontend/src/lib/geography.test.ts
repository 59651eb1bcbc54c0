import { expect, test } from "vitest";
import { labelPlace, unbroken } from "./geography";

const longitudes = (ring) => ring.map(([longitude]) => longitude);
const ringAt = (...values) => values.map((longitude) => [longitude, -70]);

test("an island across 180° stays small", () => {
  expect(longitudes(unbroken(ringAt(179, -179, -178, 179)))).toEqual([179, 181, 182, 179]);
});

test("a ring around the pole is closed through it", () => {
  expect(unbroken(ringAt(-180, -60, 60, -180)).slice(3, 6)).toEqual([
    [180, -70],
    [180, -90],
    [-180, -90],
  ]);
});

test("a label lies in the wider arm of a U, and not on a smaller island", () => {
  // prettier-ignore
  const bent = [[0, 0], [10, 0], [10, 10], [7, 10], [7, 2], [1, 2], [1, 10], [0, 10], [0, 0]];
  // prettier-ignore
  const island = [[20, 0], [22, 0], [22, 2], [20, 0]];
  expect(labelPlace([island, bent])).toEqual({ at: [8.5, 5], area: 52 });
});
