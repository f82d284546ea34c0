#pragma once

#include <zstd.h>

#include "reader/pack.hpp"
#include "reader/packed_output.hpp"
#include "reader/topology_reader.hpp"

/// Working memory, sized for the pack's largest page and segment.
struct MbDecoder {
  meshbake::reader::Arena arena;
  const MbPack* pack;
  std::array<meshbake::format::Lane*, 2> lanes;  ///< Per vertex or meshlet, with one entry more.
  meshbake::reader::PageTopology page;           ///< Not for uncompressed packs.

  // The rest is for compressed packs.
  ZSTD_DCtx* zstd;
  uint8_t* plain;
  MbCullRecord* cull;
  MbMeshletLod* lod;
  meshbake::reader::TopologyMemory topology;
  meshbake::format::Lane* cells;
  meshbake::format::Lane* vertex_cells;
};

namespace meshbake::reader {

/// Checks a page's number, size and checksum.
MbResult checkPage(const MbPack& pack, uint32_t page, std::span<const uint8_t> bytes);

/// Whether `source` is none, or a group of the mesh.
inline bool validSource(const MbInfo& info, uint32_t mesh, uint32_t source) {
  const bool of_assembly = mesh >= info.mesh_count - info.assembly_instance_count;
  if (source >= info.group_count) return source == MB_NONE && !of_assembly;
  return source >= info.group_count - info.cell_count ? of_assembly
                                                      : info.groups[source].mesh == mesh;
}

/// Whether the stored records of a page's meshlets are those of its groups.
bool validLod(const MbInfo& info, const PageDetails& details, const MbMeshletLod* lods);

// From each way to store a page, to the classic layout and to the packed one.

MbResult decodeCompressedPage(MbDecoder& decoder, uint32_t page, std::span<const uint8_t> bytes,
                              const MbPageBuffers& buffers, PackedOutput* packed);
MbResult decodePackedPage(MbDecoder& decoder, uint32_t page, std::span<const uint8_t> bytes,
                          const MbPageBuffers& buffers);
MbResult packPlainPage(const MbPack& pack, uint32_t page, std::span<const uint8_t> bytes,
                       PackedOutput& packed);
MbResult decodePlainPage(MbDecoder& decoder, uint32_t page, std::span<const uint8_t> bytes,
                         const MbPageBuffers& buffers);

}  // namespace meshbake::reader
