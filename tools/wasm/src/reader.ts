import type { Bytes } from "./module.js";
import { asBytes, Module, PackError } from "./module.js";
import { Pack } from "./pack.js";

/** The start of a file that Reader.directoryEnd() needs. */
export const HEADER_BYTES = 40;

/** Opens packs. One serves any number of them. */
export class Reader {
  readonly #module: Module;

  private constructor(module: Module) {
    this.#module = module;
  }

  /** From reader.wasm, for those who load that file themselves. */
  static async from(wasm: BufferSource | WebAssembly.Module): Promise<Reader> {
    const code = wasm instanceof WebAssembly.Module ? wasm : await WebAssembly.compile(wasm);
    return new Reader(await Module.create(code));
  }

  /** The size of the module's memory, which is reused but never shrinks. */
  get memoryBytes(): number {
    return this.#module.exports.memory.buffer.byteLength;
  }

  /** Opens a whole file. The pack reads its pages from `file`, so leave that unchanged. */
  open(file: Bytes): Pack {
    const pack = this.openDirectory(file);
    const { fileBytes } = pack.directory;
    if (file.byteLength === fileBytes) return pack;
    pack.close();
    const sizes = `it has ${file.byteLength} bytes, and should have ${fileBytes}`;
    throw file.byteLength < fileBytes
      ? new PackError("truncated", `the pack is truncated: ${sizes}`)
      : new PackError("malformed", `the pack is malformed: ${sizes}`);
  }

  /** From the first HEADER_BYTES of a file, how many bytes openDirectory() needs. */
  directoryEnd(start: Bytes): number {
    const module = this.#module;
    const header = asBytes(start).subarray(0, HEADER_BYTES);
    return module.withBlocks((take) => {
      const end = take(8);
      module.check(module.exports.mbDirectoryEnd(take(header), header.length, end));
      const [low, high] = module.words(end, 2);
      return low + high * 2 ** 32;
    });
  }

  /** Opens the start of a file, for streaming. Give each later page's bytes to the call for it. */
  openDirectory(start: Bytes): Pack {
    const module = this.#module;
    const bytes = asBytes(start);
    const directory = bytes.subarray(0, this.directoryEnd(bytes));
    return module.withBlocks((take) => {
      const pack = take(4);
      module.check(module.exports.mbOpenDirectory(take(directory), directory.length, 0, pack));
      return new Pack(module, module.words(pack, 1)[0], bytes);
    });
  }
}
