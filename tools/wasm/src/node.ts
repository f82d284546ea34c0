// The package for Node, whose fetch() reads no files.

import { readFile } from "node:fs/promises";

import { Reader } from "./reader.js";

export * from "./index.js";

export async function loadReader(): Promise<Reader> {
  return Reader.from(await readFile(new URL("reader.wasm", import.meta.url)));
}
