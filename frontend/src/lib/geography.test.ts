import { expect, test } from "vitest";
import { unbroken } from "./geography";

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
