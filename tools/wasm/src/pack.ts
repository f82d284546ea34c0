import type { Directory, Page, Vector3 } from "./directory.js";
import type { DecodedPage, Geometry, VertexArrays } from "./geometry.js";
import { join, nameOf, PageCutter } from "./geometry.js";
import type { Bytes, Module, Take } from "./module.js";
import { asBytes } from "./module.js";

/**
 * How much detail to take, in mesh space: the coarsest that is within `error` of the model, or the
 * coarsest whose error over its distance from the eye, at least `near`, stays within `threshold`.
 */
export type Cut = { error: number } | { eye: Vector3; near: number; threshold: number };

// The sizes of two structs, which decoding.cpp asserts.
const VIEW_BYTES = 28;
const ATTRIBUTE_BUFFER_BYTES = 20;

/** The arguments of setView(). */
function viewOf(cut?: Cut): number[] {
  if (cut === undefined) return [-1, 0, 0, 0, 0]; // Even an error of 0 shows.
  const view =
    "error" in cut ? [cut.error, 0, 0, 0, 0] : [cut.threshold, cut.near, ...(cut.eye ?? [])];
  // Against an infinite limit, not even the coarsest level's error would show.
  if (view[0] > 1e18) view[0] = 1e18;
  const finite = view.length === 5 && view.every((value) => Math.abs(value) <= 1e18);
  if (finite && view[0] >= 0 && ("error" in cut || Math.fround(cut.near) > 0)) return view;
  throw new RangeError("a cut needs an error of 0 or more, or an eye, a near and a threshold");
}

function at<T>(rows: T[], index: number, what: string): T {
  if (Number.isInteger(index) && index in rows) return rows[index];
  throw new RangeError(`there is no ${what} ${index}: the pack has ${rows.length}`);
}

const forgotten = new FinalizationRegistry(([module, pack]: [Module, number]) =>
  module.close(pack),
);

/** An open pack. The arrays that it returns are the caller's, and outlive it. */
export class Pack {
  readonly directory: Directory;
  readonly #module: Module;
  /** The address of its MbPack, or 0 once it is closed. */
  #handle: number;
  #file: Uint8Array;

  /** @internal */
  constructor(module: Module, pack: number, file: Uint8Array) {
    this.#module = module;
    this.#handle = pack;
    this.#file = file;
    forgotten.register(this, [module, pack], this);
    this.directory = module.describe(pack);
  }

  /** Frees its memory now, and not when it is collected. */
  close(): void {
    forgotten.unregister(this);
    this.#module.close(this.#handle);
    this.#handle = 0;
    this.#file = new Uint8Array();
  }

  /** A mesh at full detail, or a cut of its LOD levels. For many, geometries() is quicker. */
  geometry(mesh: number, cut?: Cut): Geometry {
    return this.geometries(cut, [mesh])[0];
  }

  /** The same for several meshes. By default, all but the assembly's, so a mesh's index holds. */
  geometries(cut?: Cut, meshes?: number[]): Geometry[] {
    const { directory } = this;
    const { exports } = this.#module;
    const pack = this.#openHandle();
    meshes ??= [...Array(directory.meshes.length - directory.assemblyInstances.length).keys()];
    const parts = new Map(meshes.map((mesh) => [mesh, [] as Geometry[]]));
    this.#module.withBlocks((take) => {
      const view = take(VIEW_BYTES);
      exports.setView(view, ...viewOf(cut));
      const needed = take(new Uint8Array(directory.pages.length));
      for (const mesh of parts.keys()) {
        at(directory.meshes, mesh, "mesh");
        exports.mbMarkPages(pack, mesh, view, needed);
      }
      const marks = this.#module.bytes(needed, directory.pages.length).slice();
      directory.pages.forEach(({ segments }, index) => {
        if (marks[index] === 0 || !segments.some(({ mesh }) => parts.has(mesh))) return;
        this.#cutPage(index, view, parts);
      });
    });
    const joined = new Map<number, Geometry>();
    for (const [mesh, own] of parts) joined.set(mesh, join(directory.meshes[mesh].attributes, own));
    return meshes.map((mesh) => joined.get(mesh) as Geometry);
  }

  /** A page in the classic layout. `bytes` are its own, if the pack was opened without them. */
  page(index: number, bytes?: Bytes): DecodedPage {
    return this.#module.withBlocks((take) => {
      const { attributes, ...arrays } = this.#decode(take, index, bytes);
      for (const values of Object.values(attributes)) values.array = values.array.slice();
      const copies = Object.entries(arrays).map(([name, words]) => [name, words.slice()]);
      return { attributes, ...(Object.fromEntries(copies) as typeof arrays) };
    });
  }

  /** The same in the packed layout: one block for a storage buffer, which shader.h reads. */
  packedPage(index: number, bytes?: Bytes): Uint32Array<ArrayBuffer> {
    const module = this.#module;
    const page = at(this.directory.pages, index, "page");
    return module.withBlocks((take) => {
      const source = this.#source(take, index, page, bytes);
      const out = take(page.packedBytes);
      const size = take(4);
      module.check(module.exports.mbDecodePacked(...source, out, size), `page ${index}: `);
      return module.words(out, module.words(size, 1)[0] / 4).slice();
    });
  }

  #openHandle(): number {
    if (this.#handle === 0) throw new Error("the pack is closed");
    return this.#handle;
  }

  /** The first arguments of the functions that decode. */
  #source(take: Take, index: number, page: Page, bytes?: Bytes): number[] {
    const decoder = this.#module.decoderOf(this.#openHandle());
    const own = bytes ? asBytes(bytes) : this.#file.subarray(page.offset, page.offset + page.size);
    return [decoder, index, take(own), own.length];
  }

  /** The arrays are views of the module's memory. */
  #decode(take: Take, index: number, bytes?: Bytes): DecodedPage {
    const module = this.#module;
    const page = at(this.directory.pages, index, "page");
    const { counts } = page;
    const source = this.#source(take, index, page, bytes);
    const working = take(ATTRIBUTE_BUFFER_BYTES * page.attributes.length);
    let floats = take(
      page.attributes.reduce((sum, a) => sum + 4 * a.itemSize, 0) * counts.vertices,
    );
    // In the order of decodePage()'s arguments.
    const lengths = {
      meshlets: 4 * counts.meshlets,
      cull: 4 * counts.meshlets,
      lod: this.directory.hasLod ? 2 * counts.meshlets : 0,
      vertexIndices: counts.vertexIndices,
      triangles: counts.triangleBytes / 4,
      indices: 3 * counts.triangles,
      triangleIds: this.directory.hasTriangleIds ? counts.triangles : 0,
    };
    const blocks = Object.values(lengths).map((length) => take(4 * length));
    module.check(
      module.exports.decodePage(this.#handle, ...source, working, floats, ...blocks),
      `page ${index}: `,
    );
    const attributes: VertexArrays = {};
    for (const attribute of page.attributes) {
      const array = module.floats(floats, attribute.itemSize * counts.vertices);
      attributes[nameOf(attribute)] = { array, itemSize: attribute.itemSize };
      floats += array.byteLength;
    }
    const views = Object.entries(lengths).map(([name, n], i) => [name, module.words(blocks[i], n)]);
    return { attributes, ...(Object.fromEntries(views) as Omit<DecodedPage, "attributes">) };
  }

  /** Adds what the page has of the view's cut to the parts of the meshes that have a list. */
  #cutPage(index: number, view: number, parts: Map<number, Geometry[]>): void {
    const module = this.#module;
    const { counts, segments } = this.directory.pages[index];
    module.withBlocks((take) => {
      const chosen = take(new Uint8Array(counts.meshlets).fill(1));
      const page = this.#decode(take, index);
      const lod = page.lod.byteOffset;
      module.exports.chooseMeshlets(this.#handle, view, lod, page.lod.length / 2, chosen);
      const cutter = new PageCutter(page, module.bytes(chosen, counts.meshlets));
      for (const segment of segments) parts.get(segment.mesh)?.push(cutter.cut(segment));
    });
  }
}
