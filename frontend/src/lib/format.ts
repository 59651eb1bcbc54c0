const significant = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

export const count = (value: number) => value.toLocaleString("en");
export const rounded = (value: number) => significant.format(value);
export const score = (value: number | null | undefined) => value?.toFixed(3) ?? "–";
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
