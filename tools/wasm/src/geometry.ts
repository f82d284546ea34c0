// Gathers meshlets from decoded pages into ordinary indexed meshes.

import type { Attribute, Segment } from "./directory.js";

/** The arguments of three.js's BufferAttribute. */
export interface VertexArray {
  array: Float32Array<ArrayBuffer>;
  itemSize: number;
}

/** By semantic, with the index after it unless that is 0: `position`, `normal`, `uv`, `uv1`. */
export type VertexArrays = Record<string, VertexArray>;

export interface Geometry {
  attributes: VertexArrays;
  /** Three per triangle. Front faces are counter-clockwise. */
  indices: Uint32Array<ArrayBuffer>;
  /** Per triangle, its index in the model's primitive, or 2^32 - 1 above level 0. */
  triangleIds: Uint32Array<ArrayBuffer>;
}

/** A page in the classic layout. `lod` and `triangleIds` are empty unless the pack has them. */
export interface DecodedPage extends Geometry {
  /** Four words each: vertexCount, primCount, vertexBegin and primBegin, which counts bytes. */
  meshlets: Uint32Array<ArrayBuffer>;
  /** Four words per meshlet: an MbCullRecord. */
  cull: Uint32Array<ArrayBuffer>;
  /** Two words per meshlet: its group, and its source group or 2^32 - 1. */
  lod: Uint32Array<ArrayBuffer>;
  vertexIndices: Uint32Array<ArrayBuffer>;
  /** Three bytes per triangle, with each meshlet padded to a whole word. */
  triangles: Uint32Array<ArrayBuffer>;
}

export function nameOf({ semantic, index }: Attribute): string {
  return index === 0 ? semantic : `${semantic}${index}`;
}

function gather({ array, itemSize }: VertexArray, vertices: Uint32Array): VertexArray {
  const out = new Float32Array(vertices.length * itemSize);
  for (let v = 0, at = 0; v < vertices.length; ++v) {
    const first = vertices[v] * itemSize;
    for (let k = 0; k < itemSize; ++k) out[at++] = array[first + k];
  }
  return { array: out, itemSize };
}

/** Copies segments out of a page, with the meshlets that are chosen and the vertices they use. */
export class PageCutter {
  /** Per meshlet, and once more for the end. */
  readonly #firstTriangles: Uint32Array;
  /** Per vertex of the page, its new index plus 1, or 0 if it has none. */
  readonly #places: Uint32Array;
  readonly #used: Uint32Array;

  constructor(
    readonly page: DecodedPage,
    readonly chosen: Uint8Array,
  ) {
    this.#firstTriangles = new Uint32Array(chosen.length + 1);
    for (let m = 0; m < chosen.length; ++m) {
      this.#firstTriangles[m + 1] = this.#firstTriangles[m] + page.meshlets[4 * m + 1];
    }
    this.#places = new Uint32Array(page.attributes.position.array.length / 3);
    this.#used = new Uint32Array(this.#places.length);
  }

  cut(segment: Segment): Geometry {
    const indices = this.#ofTriangles(segment, this.page.indices, 3);
    const places = this.#places;
    const used = this.#used;
    let count = 0;
    for (let i = 0; i < indices.length; ++i) {
      const vertex = indices[i];
      if (places[vertex] === 0) {
        used[count] = vertex;
        places[vertex] = ++count;
      }
      indices[i] = places[vertex] - 1;
    }
    for (let v = 0; v < count; ++v) places[used[v]] = 0;
    const attributes: VertexArrays = {};
    for (const [name, values] of Object.entries(this.page.attributes)) {
      attributes[name] = gather(values, used.subarray(0, count));
    }
    const triangleIds = this.#ofTriangles(segment, this.page.triangleIds, 1);
    return { attributes, indices, triangleIds };
  }

  /** The chosen meshlets' part of an array that has `width` words per triangle. */
  #ofTriangles({ firstMeshlet, meshletCount }: Segment, words: Uint32Array, width: number) {
    const firsts = this.#firstTriangles;
    const end = firstMeshlet + meshletCount;
    const runs: Uint32Array[] = [];
    for (let m = firstMeshlet; m < end; ++m) {
      const begin = m;
      while (m < end && this.chosen[m] !== 0) ++m;
      if (m > begin) runs.push(words.subarray(width * firsts[begin], width * firsts[m]));
    }
    return concatenate(Uint32Array, runs);
  }
}

function concatenate<T extends Uint32Array | Float32Array>(
  Type: new (length: number) => T,
  parts: ArrayLike<number>[],
): T {
  const out = new Type(parts.reduce((sum, part) => sum + part.length, 0));
  let at = 0;
  for (const part of parts) {
    out.set(part, at);
    at += part.length;
  }
  return out;
}

/** One geometry from a mesh's parts, which are used up. */
export function join(layout: Attribute[], parts: Geometry[]): Geometry {
  if (parts.length === 1) return parts[0];
  let base = 0;
  for (const { indices, attributes } of parts) {
    for (let i = 0; i < indices.length; ++i) indices[i] += base;
    base += attributes.position.array.length / 3;
  }
  const attributes: VertexArrays = {};
  for (const attribute of layout) {
    const name = nameOf(attribute);
    const arrays = parts.map((part) => part.attributes[name].array);
    attributes[name] = { array: concatenate(Float32Array, arrays), itemSize: attribute.itemSize };
  }
  const all = (key: "indices" | "triangleIds") => parts.map((part) => part[key]);
  return {
    attributes,
    indices: concatenate(Uint32Array, all("indices")),
    triangleIds: concatenate(Uint32Array, all("triangleIds")),
  };
}
