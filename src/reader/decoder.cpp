// A decoder's life, and the checks before a page is decoded.

#include "reader/decoder.hpp"

#include "reader/output.hpp"

namespace meshbake::reader {
namespace {

void allocate(MbDecoder& d) {
  const MbInfo& info = d.pack->info;
  MbCounts most = {};
  uint64_t plain_bytes = 0;
  for (uint32_t i = 0; i < info.page_count; ++i) {
    const MbCounts& counts = info.pages[i].counts;
    most.meshlets = std::max(most.meshlets, counts.meshlets);
    most.vertices = std::max(most.vertices, counts.vertices);
    most.triangles = std::max(most.triangles, counts.triangles);
    plain_bytes = std::max<uint64_t>(plain_bytes, d.pack->page_details[i].plain_bytes);
  }
  const auto take = [&]<class T>(T*& array, uint64_t count) {
    array = d.arena.take<T>(count).data();
  };
  const uint64_t vertices = most.vertices + 1;
  const uint64_t lane = std::max(vertices, most.meshlets);
  const bool compressed = (info.flags & (MB_PACK_UNCOMPRESSED | MB_PACK_PACKED)) == 0;
  // A segment's walk is over before its values are read, so its edges lie where those will.
  static_assert(sizeof(format::Edge) == sizeof(format::Lane));
  format::Lane* room = nullptr;
  take(room, compressed ? std::max(2 * lane + 2 * vertices, 3 * most.triangles + 1) : 2 * lane);
  if (room == nullptr) return;
  d.lanes = {room, room + lane};
  if ((info.flags & MB_PACK_UNCOMPRESSED) != 0) return;

  take(d.page.meshlets, most.meshlets);
  take(d.page.vertex_indices, 3 * most.triangles + kTopologySlack);
  take(d.page.triangles, 4 * most.triangles + kTopologySlack);
  if (!compressed) return;

  d.arena.charge(kZstdContextBytes);
  take(d.plain, plain_bytes + kStreamPadding);
  take(d.cull, most.meshlets);
  if ((info.flags & MB_PACK_LOD) != 0) take(d.lod, most.meshlets);
  take(d.topology.walker.vertices, vertices);
  take(d.topology.walker.points, vertices);
  take(d.topology.walker.newest, vertices);
  take(d.topology.walker.leaving, vertices);
  d.topology.walker.edges = reinterpret_cast<format::Edge*>(room);
  take(d.topology.marks, vertices);
  take(d.topology.corners, 3 * most.triangles);
  d.cells = room + 2 * lane;
  d.vertex_cells = d.cells + vertices;
}

}  // namespace

MbResult checkPage(const MbPack& pack, uint32_t page, std::span<const uint8_t> bytes) {
  if (page >= pack.info.page_count || bytes.size() > pack.info.pages[page].size) {
    return MB_ERROR_ARGUMENT;
  }
  if (bytes.size() < pack.info.pages[page].size) return MB_ERROR_TRUNCATED;
  return format::crc32(bytes) == pack.page_details[page].crc ? MB_OK : MB_ERROR_CHECKSUM;
}

bool validLod(const MbInfo& info, const PageDetails& details, const MbMeshletLod* lods) {
  for (uint32_t g = details.first_group; g < details.first_group + details.group_count; ++g) {
    const MbGroup& group = info.groups[g];
    for (const MbMeshletLod& lod : std::span(lods + group.first_meshlet, group.meshlet_count)) {
      if (lod.group != g || !validSource(info, group.mesh, lod.source)) return false;
    }
  }
  return true;
}

}  // namespace meshbake::reader

MbResult mbCreateDecoder(const MbPack* pack, MbDecoder** decoder) {
  *decoder = nullptr;
  meshbake::reader::Arena arena(pack->arena.memory());
  MbDecoder* made = arena.take<MbDecoder>(1).data();
  if (made == nullptr) return arena.result();
  *made = {arena, pack, {}, {}, {}, {}, {}, {}, {}, {}, {}};
  meshbake::reader::allocate(*made);
  MbResult result = made->arena.result();
  if (result == MB_OK && made->plain != nullptr) {
    made->zstd = ZSTD_createDCtx();
    if (made->zstd == nullptr) result = MB_ERROR_OUT_OF_MEMORY;
  }
  if (result == MB_OK) {
    *decoder = made;
  } else {
    mbDestroyDecoder(made);
  }
  return result;
}

void mbDestroyDecoder(MbDecoder* decoder) {
  if (decoder == nullptr) return;
  ZSTD_freeDCtx(decoder->zstd);
  decoder->arena.release();
}

MbResult mbDecodePage(MbDecoder* decoder, uint32_t page, const void* bytes, size_t size,
                      const MbPageBuffers* buffers) {
  using namespace meshbake::reader;
  const MbInfo& info = decoder->pack->info;
  if (page >= info.page_count || !canWrite(info, info.pages[page], *buffers)) {
    return MB_ERROR_ARGUMENT;
  }
  const std::span stored(static_cast<const uint8_t*>(bytes), size);
  if ((info.flags & MB_PACK_PACKED) != 0) return decodePackedPage(*decoder, page, stored, *buffers);
  return (info.flags & MB_PACK_UNCOMPRESSED) != 0
             ? decodePlainPage(*decoder, page, stored, *buffers)
             : decodeCompressedPage(*decoder, page, stored, *buffers, nullptr);
}

MbResult mbDecodePacked(MbDecoder* decoder, uint32_t page, const void* bytes, size_t size,
                        void* out, uint32_t* out_bytes) {
  using namespace meshbake::reader;
  const MbInfo& info = decoder->pack->info;
  if (page >= info.page_count || reinterpret_cast<uintptr_t>(out) % 4 != 0)
    return MB_ERROR_ARGUMENT;
  const MbPage& p = info.pages[page];
  const meshbake::format::PackedLayout layout(p.counts, p.attribute_count, info.flags);
  if (layout.pageBytes(0) > p.packed_bytes) return MB_ERROR_ARGUMENT;
  MbResult result = MB_OK;
  uint32_t taken = p.packed_bytes;
  if ((info.flags & MB_PACK_PACKED) != 0) {
    result = mbCheckPacked(decoder->pack, page, bytes, size);
    if (result == MB_OK) std::memcpy(out, bytes, size);
  } else {
    const std::span stored(static_cast<const uint8_t*>(bytes), size);
    PackedOutput packed(layout, p.packed_bytes, static_cast<uint32_t*>(out));
    MbPageBuffers ids_only = {};
    ids_only.triangle_ids = packed.triangleIds();
    result = (info.flags & MB_PACK_UNCOMPRESSED) != 0
                 ? packPlainPage(*decoder->pack, page, stored, packed)
                 : decodeCompressedPage(*decoder, page, stored, ids_only, &packed);
    taken = packed.bytes();
  }
  if (result == MB_OK && out_bytes != nullptr) *out_bytes = taken;
  return result;
}
