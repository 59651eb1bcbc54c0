/** `ndvi@2015-06` is a time slice of `ndvi`. */
export const variableOf = (name: string) =>
  name.replace(/(?<=.)@(-?\d+(-\d\d?){0,2}|\d+ ?BP)$/i, "");

export const variablesIn = (layers: { name: string }[]) =>
  [...new Set(layers.map(({ name }) => variableOf(name)))].sort((a, b) =>
    a.localeCompare(b, "en", { numeric: true }),
  );
