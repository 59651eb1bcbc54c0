const SAMPLES_PER_PIXEL = 277;

async function tiffBands(file: File): Promise<number> {
  const read = async (start: number, length: number) =>
    new DataView(await file.slice(start, start + length).arrayBuffer());
  const head = await read(0, 16);
  const little = head.getUint8(0) === "I".charCodeAt(0);
  const big = head.getUint16(2, little) === 43;
  const first = big ? Number(head.getBigUint64(8, little)) : head.getUint32(4, little);
  const [skip, size, value] = big ? [8, 20, 12] : [2, 12, 8];
  const tags = await read(first + skip, 64 * size);
  // Tags are in rising order, and one band need not be stated.
  for (let at = 0; tags.getUint16(at, little) <= SAMPLES_PER_PIXEL; at += size) {
    if (tags.getUint16(at, little) === SAMPLES_PER_PIXEL) return tags.getUint16(at + value, little);
  }
  return 1;
}

/** Whether a file surely holds several layers, judged without uploading it. */
export async function hasSeveralBands(file: File): Promise<boolean> {
  return /\.tiff?$/i.test(file.name) && (await tiffBands(file).catch(() => 1)) > 1;
}
