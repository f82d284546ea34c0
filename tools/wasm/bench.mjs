// Prints the table of docs/platforms.md for the packs that are named. See `dev` beside this file.

import { readFileSync } from "node:fs";
import { basename } from "node:path";

import { loadReader } from "../../build-wasm/package/dist/src/node.js";

function leastMilliseconds(work) {
  let least = Infinity;
  for (let pass = 0; pass < 30; ++pass) {
    const start = performance.now();
    work();
    least = Math.min(least, performance.now() - start);
  }
  return least.toFixed(1);
}

const reader = await loadReader();
console.log("| Milliseconds to decode | Triangles | `page` | `packedPage` | `geometries` |");
console.log("| --- | --: | --: | --: | --: |");
for (const path of process.argv.slice(2)) {
  const pack = reader.open(readFileSync(path));
  const { pages, sourceTriangles } = pack.directory;
  const times = [
    () => pages.forEach((_, index) => pack.page(index)),
    () => pages.forEach((_, index) => pack.packedPage(index)),
    () => pack.geometries(),
  ].map(leastMilliseconds);
  const cells = [basename(path, ".mlpk"), sourceTriangles.toLocaleString("en"), ...times];
  console.log(`| ${cells.join(" | ")} |`);
}
