// The package, for browsers and bundlers.

import { Reader } from "./reader.js";

export type * from "./directory.js";
export type { DecodedPage, Geometry, VertexArray, VertexArrays } from "./geometry.js";
export { type Bytes, type ErrorCode, PackError } from "./module.js";
export type { Cut, Pack } from "./pack.js";
export { HEADER_BYTES, Reader } from "./reader.js";

/** Loads reader.wasm from beside this file. */
export async function loadReader(): Promise<Reader> {
  const response = await fetch(new URL("reader.wasm", import.meta.url));
  if (!response.ok) throw new Error(`cannot load ${response.url}: status ${response.status}`);
  return Reader.from(await response.arrayBuffer());
}
