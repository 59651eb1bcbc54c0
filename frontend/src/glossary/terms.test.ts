import { expect, test } from "vitest";
import { withTerms } from "./terms";

const marked = (text: string) =>
  withTerms(text).flatMap(({ words, term }) => (term ? [[words, term]] : []));

test("a term is marked at its first mention, and no text is lost", () => {
  const text = "AUC 0.9 on 40 held-out presences; the AUC of <b>Auckland</b> presences";
  expect(
    withTerms(text)
      .map(({ words }) => words)
      .join(""),
  ).toBe(text);
  expect(marked(text)).toEqual([
    ["AUC", "AUC"],
    ["held-out", "held-out records"],
    ["presences", "presence"],
  ]);
});

test("a phrase wins over a word within it, and a verdict is no area", () => {
  expect(marked("The probability of presence is not suitable for this")).toEqual([
    ["probability of presence", "probability of presence"],
  ]);
});
