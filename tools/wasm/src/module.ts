// The WebAssembly instance: its functions, its memory and its errors.

import type { Directory } from "./directory.js";

type Call = (...numbers: number[]) => number;

interface Exports {
  memory: WebAssembly.Memory;
  malloc: Call;
  free: Call;
  mbResultText: Call;
  mbDirectoryEnd: Call;
  mbOpenDirectory: Call;
  mbClose: Call;
  mbCreateDecoder: Call;
  mbDestroyDecoder: Call;
  mbDecodePacked: Call;
  mbMarkPages: Call;
  describePack: Call;
  decodePage: Call;
  setView: Call;
  chooseMeshlets: Call;
}

/** The errors of MbResult, in its order. */
const CODES = [
  "not-a-pack",
  "newer-version",
  "truncated",
  "checksum",
  "malformed",
  "budget",
  "out-of-memory",
  "argument",
] as const;

export type ErrorCode = (typeof CODES)[number];

/** Why a pack, or a page of it, cannot be read. */
export class PackError extends Error {
  override readonly name = "PackError";

  constructor(
    readonly code: ErrorCode,
    message: string,
  ) {
    super(message);
  }
}

export type Bytes = ArrayBuffer | ArrayBufferView;

export function asBytes(bytes: Bytes): Uint8Array {
  if (ArrayBuffer.isView(bytes)) {
    return new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  }
  if (typeof bytes?.byteLength === "number") return new Uint8Array(bytes);
  throw new TypeError("expected the bytes of a pack, as an ArrayBuffer or a typed array");
}

/** Gives the address of a new block: of that many bytes, or with a copy of these. */
export type Take = (content: number | Uint8Array) => number;

export class Module {
  /** Set by create(). */
  exports!: Exports;
  readonly #utf8 = new TextDecoder("utf-8", { ignoreBOM: true });
  /** The keys of directory.cpp, by their addresses. */
  readonly #keys = new Map<number, string>();
  /** The objects and lists that directory.cpp has begun. */
  #unfinished: (Record<string, unknown> | unknown[])[] = [];
  /** The whole memory; see #view(). */
  #memory = new DataView(new ArrayBuffer(0));
  /** A decoder is far larger than most directories, so only the pack used last has one. */
  #decoder = { address: 0, pack: 0 };

  static async create(code: WebAssembly.Module): Promise<Module> {
    const module = new Module();
    const instance = await WebAssembly.instantiate(code, { env: module.#imports() });
    module.exports = instance.exports as unknown as Exports;
    return module;
  }

  /** Like any view of the memory, this is void after the next call that allocates. */
  bytes(address: number, count: number): Uint8Array<ArrayBuffer> {
    return new Uint8Array(this.exports.memory.buffer, address, count);
  }

  words(address: number, count: number): Uint32Array<ArrayBuffer> {
    return new Uint32Array(this.exports.memory.buffer, address, count);
  }

  floats(address: number, count: number): Float32Array<ArrayBuffer> {
    return new Float32Array(this.exports.memory.buffer, address, count);
  }

  /** Throws unless the MbResult is MB_OK. */
  check(result: number, place = ""): void {
    if (result === 0) return;
    throw new PackError(CODES[result - 1], place + this.#text(this.exports.mbResultText(result)));
  }

  /** Runs `use`, and then frees the blocks that it took. */
  withBlocks<T>(use: (take: Take) => T): T {
    const blocks: number[] = [];
    try {
      return use((content) => {
        const size = typeof content === "number" ? content : content.length;
        const block = size < 2 ** 32 ? this.exports.malloc(size) >>> 0 : 0;
        if (block === 0) throw new PackError("out-of-memory", "out of memory");
        blocks.push(block);
        if (typeof content !== "number") this.bytes(block, size).set(content);
        return block;
      });
    } finally {
      for (const block of blocks) this.exports.free(block);
    }
  }

  decoderOf(pack: number): number {
    if (this.#decoder.pack !== pack) {
      this.#dropDecoder();
      this.withBlocks((take) => {
        const out = take(4);
        this.check(this.exports.mbCreateDecoder(pack, out));
        this.#decoder = { address: this.words(out, 1)[0], pack };
      });
    }
    return this.#decoder.address;
  }

  close(pack: number): void {
    if (this.#decoder.pack === pack) this.#dropDecoder();
    this.exports.mbClose(pack);
  }

  describe(pack: number): Directory {
    this.#unfinished = [{}];
    this.exports.describePack(pack);
    return this.#unfinished.pop() as unknown as Directory;
  }

  #dropDecoder(): void {
    this.exports.mbDestroyDecoder(this.#decoder.address);
    this.#decoder = { address: 0, pack: 0 };
  }

  /** A view costs more than most values, so one serves until the memory grows. */
  #view(): DataView {
    if (this.#memory.buffer.byteLength === 0)
      this.#memory = new DataView(this.exports.memory.buffer);
    return this.#memory;
  }

  #text(address: number): string {
    const memory = this.#view();
    const begin = address >>> 0;
    let end = begin;
    while (memory.getUint8(end) !== 0) ++end;
    return end === begin
      ? ""
      : this.#utf8.decode(new Uint8Array(memory.buffer, begin, end - begin));
  }

  #doubles(address: number, count: number): number[] {
    const memory = this.#view();
    const values = new Array<number>(count);
    for (let i = 0; i < count; ++i) values[i] = memory.getFloat64((address >>> 0) + 8 * i, true);
    return values;
  }

  #imports(): WebAssembly.ModuleImports {
    const put = (key: number, value: unknown) => {
      const parent = this.#unfinished[this.#unfinished.length - 1];
      if (Array.isArray(parent)) return void parent.push(value);
      let name = this.#keys.get(key);
      if (name === undefined) this.#keys.set(key, (name = this.#text(key)));
      parent[name] = value;
    };
    const begin = (key: number, value: Record<string, unknown> | unknown[]) => {
      put(key, value);
      this.#unfinished.push(value);
    };
    return {
      putNumber: put,
      putDoubles: (key: number, at: number, count: number) => put(key, this.#doubles(at, count)),
      putBoolean: (key: number, value: number) => put(key, value !== 0),
      putText: (key: number, value: number) => put(key, this.#text(value)),
      putNull: (key: number) => put(key, null),
      beginObject: (key: number) => begin(key, {}),
      beginList: (key: number) => begin(key, []),
      endValue: () => void this.#unfinished.pop(),
    };
  }
}
