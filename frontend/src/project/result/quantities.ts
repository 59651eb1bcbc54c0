import type { Schemas } from "../../api/client";
import { rounded } from "../../lib/format";

type Summary = Schemas["Summary"] | null | undefined;

export const hasClasses = (summary: Summary) => !!summary?.quantity?.classes?.length;
export const hasAmounts = (summary: Summary) => !!summary?.quantity && !hasClasses(summary);

/** What the range, the threshold and the AUC are about. */
export function eventOf(summary: Summary): string {
  const { classes, rarest = 0, above } = summary?.quantity?.response ?? {};
  if (classes?.length) return `the rarest class, ${classes[rarest]}`;
  return above == null ? "presence" : `more than ${rounded(above)}`;
}
