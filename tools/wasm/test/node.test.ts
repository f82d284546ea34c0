import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

import { type Geometry, HEADER_BYTES, loadReader, PackError } from "meshbake-reader";

import { hashesOf } from "./hashes.js";
import { names, nativeHashes, read } from "./packs.js";

const reader = await loadReader();

function triangleCount(geometries: Geometry[]): number {
  return geometries.reduce((sum, { indices }) => sum + indices.length / 3, 0);
}

for (const name of names) {
  await test(`${name} decodes as with the native reader`, () => {
    assert.deepEqual(hashesOf(reader, read(name)), nativeHashes(name));
  });
}

await test("a mesh's geometry has the attributes that its pages give its triangles", () => {
  const corner = ({ attributes, indices }: Geometry, i: number) =>
    Object.entries(attributes).map(([name, { array, itemSize }]) => [
      name,
      ...array.subarray(indices[i] * itemSize, (indices[i] + 1) * itemSize),
    ]);
  for (const name of ["sample.mlpk", "1.0-wide.mlpk", "1.0-lossless.mlpk"]) {
    const pack = reader.open(read(name));
    const geometries = pack.geometries();
    const done = geometries.map(() => 0);
    pack.directory.pages.forEach(({ segments }, index) => {
      const page = pack.page(index);
      let at = 0;
      for (const { mesh, firstMeshlet, meshletCount } of segments) {
        for (let m = firstMeshlet; m < firstMeshlet + meshletCount; ++m) {
          assert.deepEqual(corner(geometries[mesh], done[mesh]), corner(page, at));
          at += 3 * page.meshlets[4 * m + 1];
          done[mesh] += 3 * page.meshlets[4 * m + 1];
        }
      }
    });
    assert.equal(triangleCount(geometries), pack.directory.sourceTriangles);
  }
});

await test("full detail is the model's triangles, and a larger error gives fewer", () => {
  const pack = reader.open(read("lod.mlpk"));
  const full = pack.geometries();
  assert.equal(triangleCount(full), pack.directory.sourceTriangles);
  for (const { indices, triangleIds } of full) {
    assert.equal(new Set(triangleIds).size, indices.length / 3);
    assert.ok(!triangleIds.includes(2 ** 32 - 1));
  }
  const [fine, coarsest] = [0.01, Infinity].map((e) =>
    triangleCount(pack.geometries({ error: e })),
  );
  assert.ok(triangleCount(full) > fine && fine > coarsest && coarsest > 0);
  assert.deepEqual(pack.geometries(undefined, [1, 0, 1]), [full[1], full[0], full[1]]);
});

await test("the directory has the scene", () => {
  const { instances, materials, meshes } = reader.open(read("sample.mlpk")).directory;
  assert.ok(instances.length > 0);
  for (const { mesh, material, skin, hidden } of instances) {
    assert.equal(meshes[mesh].attributes[0].semantic, "position");
    assert.equal(materials[material].baseColor.length, 4);
    assert.notEqual(materials[material].name, "");
    assert.deepEqual([skin, hidden], [null, false]);
  }
  const skinned = reader.open(read("skinned.mlpk"));
  const posed = skinned.directory.instances.find(({ skin }) => skin !== null);
  assert.equal(posed && skinned.geometry(posed.mesh).attributes.weights.itemSize, 4);
});

await test("a pack streams: its directory first, and then any page", () => {
  const file = read("lod.mlpk");
  const end = reader.directoryEnd(file.subarray(0, HEADER_BYTES));
  const pack = reader.openDirectory(file.subarray(0, end));
  const index = pack.directory.pages.length - 1;
  const { offset, size } = pack.directory.pages[index];
  const bytes = file.subarray(offset, offset + size);
  assert.deepEqual(pack.page(index, bytes), reader.open(file).page(index));
  assert.deepEqual(pack.packedPage(index, bytes), reader.open(file).packedPage(index));
  assert.throws(() => pack.page(index), { code: "truncated" });
});

await test("every changed or missing byte is a PackError", () => {
  const file = read("1.0-slivers.mlpk");
  for (let at = 0; at < file.length; ++at) {
    assert.throws(() => reader.open(file.subarray(0, at)), PackError);
    file[at] ^= 0x10;
    assert.throws(() => reader.open(file).geometries(), PackError);
    file[at] ^= 0x10;
  }
  file[file.length - 20] ^= 1;
  assert.throws(() => reader.open(file).packedPage(0), {
    code: "checksum",
    message: "page 0: the pack is damaged: a checksum does not match",
  });
  assert.throws(() => reader.open(Buffer.from("<html>".repeat(20))), { code: "not-a-pack" });
});

await test("misuse is named", () => {
  const pack = reader.open(read("lod.mlpk"));
  assert.throws(() => reader.open("model.mlpk" as never), TypeError);
  for (const index of [-1, 0.5, 1e6]) {
    assert.throws(() => pack.geometry(index), /there is no mesh/);
    assert.throws(() => pack.page(index), /there is no page/);
  }
  for (const cut of [
    { error: -1 },
    { error: NaN },
    { eye: [0, 0, 0], near: 0, threshold: 1 },
    {},
  ]) {
    assert.throws(() => pack.geometry(0, cut as never), RangeError);
  }
  pack.close();
  pack.close();
  assert.throws(() => pack.geometry(0), /closed/);
  assert.throws(() => pack.packedPage(0), /closed/);
});

await test("memory does not grow, whether packs are closed, damaged or forgotten", async () => {
  setFlagsFromString("--expose-gc");
  const collect = runInNewContext("gc") as () => void;
  const own = await loadReader();
  const file = read("skinned.mlpk");
  const damaged = Buffer.from(file);
  damaged[damaged.length - 20] ^= 1;
  const rounds = async (count: number) => {
    for (let round = 0; round < count; ++round) {
      for (let i = 0; i < 20; ++i) {
        const pack = own.open(damaged);
        assert.throws(() => pack.page(pack.directory.pages.length - 1), PackError);
        pack.geometries();
        pack.close();
        own.open(file).packedPage(0);
      }
      collect();
      await setTimeout(1);
    }
    return own.memoryBytes;
  };
  const warm = await rounds(3);
  assert.ok((await rounds(20)) <= 1.5 * warm); // A pack may be collected a round late.
});
