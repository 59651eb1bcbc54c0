const COMPANIONS: Record<string, string[]> = {
  shp: ["shx", "dbf", "prj", "cpg", "sbn", "sbx", "qix", "qmd"],
  grd: ["gri"],
  asc: ["prj"],
  tif: ["tfw", "prj"],
};

function split({ name }: File): [string, string] {
  const dot = name.lastIndexOf(".");
  return [name.slice(0, dot).toLowerCase(), name.slice(dot + 1).toLowerCase()];
}

/** Files that only make sense together, such as a shapefile's, become one zip. */
export async function withCompanions(files: File[]): Promise<File[]> {
  const groups = files.map((file) => {
    const [stem, ending] = split(file);
    const belongs = ([own, other]: [string, string]) =>
      own === stem && COMPANIONS[ending]?.includes(other);
    return { file, companions: files.filter((other) => belongs(split(other))) };
  });
  const main = groups.filter(
    ({ file }) => !groups.some(({ companions }) => companions.includes(file)),
  );
  return Promise.all(
    main.map(async ({ file, companions }) => {
      if (!companions.length) return file;
      const { zipSync } = await import("fflate");
      const members = await Promise.all(
        [file, ...companions].map(
          async (one) => [one.name, new Uint8Array(await one.arrayBuffer())] as const,
        ),
      );
      const zip = zipSync(Object.fromEntries(members), { level: 0 }) as Uint8Array<ArrayBuffer>;
      return new File([zip], file.name.replace(/[^.]+$/, "zip"));
    }),
  );
}

export function save(content: Blob, download: string) {
  const href = URL.createObjectURL(content);
  Object.assign(document.createElement("a"), { href, download }).click();
  URL.revokeObjectURL(href);
}
