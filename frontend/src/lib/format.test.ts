import { expect, test } from "vitest";
import { percent } from "./format";

test("a share is shown as none or all only when it is", () => {
  expect([0, 0.001, 0.5, 0.999, 1].map(percent)).toEqual(["0%", "<1%", "50%", ">99%", "100%"]);
});
