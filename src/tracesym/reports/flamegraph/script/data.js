// The profile's data, decoded from the columns that columns.py wrote.

export const data = JSON.parse(document.getElementById("data").textContent);
export const columns = await unpack();
export const variances = new Float64Array(await inflated(data.variances));
export const hasBase = data.axis === "sides", hasDumps = data.axis === "dumps", hasTime = data.axis === "time";

export const ALLOCATOR = 1, KERNEL = 2, OWNER = 3;
export const siteCount = columns.sites.length / 5;

/** A site is a function's line, a process or a thread. Its strings are indexes into `texts`. */
export const sites = Object.fromEntries(["name", "file", "library", "line", "role"].map(
  (field, index) => [field, columns.sites.subarray(index * siteCount, (index + 1) * siteCount)]));

/** Let the browser paint and take input between two long pieces of work. */
export function pause() {
  return new Promise((resume) => setTimeout(resume));
}

async function inflated(base64) {
  const text = atob(base64), packed = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) packed[index] = text.charCodeAt(index);
  return new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"))).arrayBuffer();
}

async function unpack() {
  const reader = { bytes: new Uint8Array(await inflated(data.columns)), position: 0 }, unpacked = {};
  for (const [name, length] of Object.entries(data.lengths)) {
    unpacked[name] = readVarints(reader, new (name === "values" ? Float64Array : Int32Array)(length));
    await pause();
  }
  return unpacked;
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
