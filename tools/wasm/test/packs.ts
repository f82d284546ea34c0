// The packs that tests/portable/run has baked, and what the native reader made of them.

import { readdirSync, readFileSync } from "node:fs";

export const folder = process.env.MESHBAKE_PACKS as string;
export const names = readdirSync(folder).filter((name) => name.endsWith(".mlpk"));

export function read(name: string): Buffer {
  return readFileSync(`${folder}/${name}`);
}

export function nativeHashes(name: string): string[] {
  return read("expected.txt")
    .toString()
    .split("\n")
    .filter((line) => line.startsWith(`./${name} `) && !/ (compact|damaged|tables) /.test(line))
    .map((line) => line.slice(line.indexOf(" ") + 1))
    .sort();
}
