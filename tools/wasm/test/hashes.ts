// The hashes that check_reader.cpp prints, as far as the package gives their arrays.

import type { Geometry, Reader } from "meshbake-reader";

/** The positions of each triangle's corners. */
export function cornersOf({ attributes, indices }: Geometry): Float32Array {
  const positions = attributes.position.array;
  const corners = new Float32Array(3 * indices.length);
  indices.forEach((v, i) => corners.set(positions.subarray(3 * v, 3 * v + 3), 3 * i));
  return corners;
}

/** A line for each part: its name and its hash. */
export function hashesOf(reader: Reader, file: Uint8Array): string[] {
  const hashes = new Map<string, number>();
  const add = (part: string, { buffer, byteOffset, byteLength }: ArrayBufferView) => {
    let hash = hashes.get(part) ?? 0x811c9dc5;
    for (const byte of new Uint8Array(buffer, byteOffset, byteLength)) {
      hash = Math.imul(hash ^ byte, 0x01000193) >>> 0;
    }
    hashes.set(part, hash);
  };
  const pack = reader.open(file);
  const { pages, meshes, instances, nodes, skins } = pack.directory;
  for (const index of pages.keys()) {
    const { attributes, ...arrays } = pack.page(index);
    for (const [part, words] of Object.entries(arrays)) add(part, words);
    for (const { array } of Object.values(attributes)) add("floats", array);
    add("packed", pack.packedPage(index));
  }
  const matrices = [
    ...instances.map((instance) => instance.matrix),
    ...nodes.map((node) => node.world),
    ...skins.flatMap((skin) => skin.joints.map((joint) => joint.inverseBind)),
  ];
  add("matrices", new Float64Array(matrices.flat()));
  meshes.forEach((mesh, index) => {
    add("cut", cornersOf(pack.geometry(index, { eye: mesh.boxMax, near: 1e-3, threshold: 0.02 })));
  });
  pack.close();
  return [...hashes].map(([part, hash]) => `${part} ${hash.toString(16).padStart(8, "0")}`).sort();
}
