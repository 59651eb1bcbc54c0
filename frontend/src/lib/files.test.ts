import { unzipSync } from "fflate";
import { expect, test } from "vitest";
import { withCompanions } from "./files";

test("a shapefile's parts become one zip, and other files stay as they are", async () => {
  const names = ["Park.SHP", "park.dbf", "park.csv", "bio1.tif", "other.prj"];
  const files = await withCompanions(names.map((name) => new File([name], name)));
  expect(files.map(({ name }) => name)).toEqual(["Park.zip", "park.csv", "bio1.tif", "other.prj"]);
  const members = unzipSync(new Uint8Array(await (files[0] as File).arrayBuffer()));
  expect(Object.keys(members)).toEqual(["Park.SHP", "park.dbf"]);
});
