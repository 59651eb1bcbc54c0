const significant = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

export const count = (value: number) => value.toLocaleString("en");
export const rounded = (value: number) => significant.format(value);
export const score = (value: number | null | undefined) => value?.toFixed(3) ?? "–";
export const amount = (value: number | null | undefined) => (value == null ? "–" : rounded(value));
export const counted = (value: number, noun: string) =>
  `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

export function bytes(size: number): string {
  if (size >= 1e12) return `${rounded(size / 1e12)} TB`;
  return size >= 1e9 ? `${rounded(size / 1e9)} GB` : `${Math.ceil(size / 1e6)} MB`;
}

export function duration(seconds: number): string {
  if (seconds < 90) return `${Math.max(1, Math.round(seconds))} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

export function when(instant: string): string {
  return new Date(instant).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

export function day(instant: string | null): string {
  return instant
    ? new Date(instant).toLocaleDateString(undefined, { dateStyle: "medium" })
    : "never";
}

/** A share that is neither none nor all is never rounded to either. */
export function percent(share: number): string {
  if (share > 0 && share < 0.01) return "<1%";
  return share > 0.99 && share < 1 ? ">99%" : `${Math.round(100 * share)}%`;
}

/** Goes with every km²: how much of it lies outside the area of applicability. */
export const extrapolated = (share: number | null | undefined) =>
  share == null ? "" : `${percent(share)} extrapolated`;

/** Ends a line of counts with the rows that were lost, by reason. */
export function leftOut(reasons: Record<string, number>): string {
  const lost = Object.entries(reasons).map(([reason, rows]) => `${reason} (${count(rows)})`);
  return lost.length ? `. Left out: ${lost.join(", ")}.` : "";
}

export const byName = (a: string, b: string) => a.localeCompare(b, "en", { numeric: true });
