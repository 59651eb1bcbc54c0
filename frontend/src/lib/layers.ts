import { byName } from "./format";

/** `ndvi@2015-06` is a time slice of `ndvi`. */
export const variableOf = (name: string) =>
  name.replace(/(?<=.)@(-?\d+(-\d\d?){0,2}|\d+ ?BP)$/i, "");

export const variablesIn = (layers: { name: string }[]) =>
  [...new Set(layers.map(({ name }) => variableOf(name)))].sort(byName);

/** A simulated species' truth is kept apart as a scenario too, but is none to project to. */
export const isScenario = (name: string | null): name is string =>
  !!name && name !== "Simulated truth";

export const scenariosIn = (layers: { scenario: string | null }[]) =>
  [...new Set(layers.map(({ scenario }) => scenario))].filter(isScenario).sort(byName);
