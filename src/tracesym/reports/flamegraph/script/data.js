// The profile's data, decoded from the columns that columns.py wrote.

export const data = JSON.parse(document.getElementById("data").textContent);
export const columns = await unpack();
export const hasBase = data.axis === "sides";

export const ALLOCATOR = 1, KERNEL = 2, OWNER = 3;
export const siteCount = columns.sites.length / 5;

/** A site is a function's line, a process or a thread. Its strings are indexes into `texts`. */
export const sites = Object.fromEntries(["name", "file", "library", "line", "role"].map(
  (field, index) => [field, columns.sites.subarray(index * siteCount, (index + 1) * siteCount)]));

async function unpack() {
  const text = atob(data.columns), packed = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) packed[index] = text.charCodeAt(index);
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  const reader = { bytes: new Uint8Array(await new Response(stream).arrayBuffer()), position: 0 };
  return Object.fromEntries(Object.entries(data.lengths).map(
    ([name, length]) => [name, readVarints(reader, new (name === "values" ? Float64Array : Int32Array)(length))]));
}

function readVarints(reader, column) {
  const { bytes } = reader;
  let { position } = reader;
  for (let index = 0; index < column.length; index++) {
    let byte = bytes[position++];
    const isNegative = byte & 1;
    let value = (byte & 0x7f) >> 1;
    for (let scale = 64; byte > 0x7f; scale *= 128) {
      byte = bytes[position++];
      value += (byte & 0x7f) * scale;
    }
    column[index] = isNegative ? -value - 1 : value;
  }
  reader.position = position;
  return column;
}
