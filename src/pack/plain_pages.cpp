#include "pack/plain_pages.hpp"

#include <stdexcept>

#include "base/parallel.hpp"
#include "format/format.hpp"
#include "meshbake/reader.hpp"

namespace meshbake {
namespace {

void expectOk(MbResult result) {
  if (result == MB_ERROR_OUT_OF_MEMORY) throw std::bad_alloc();
  if (result != MB_OK) throw std::logic_error(mbResultText(result));
}

Array<uint8_t> makePlainPage(const Pack& pack, Decoder& decoder, uint32_t index,
                             std::span<const uint8_t> file) {
  const MbPage& page = pack.pages()[index];
  const format::PlainLayout layout = format::plainLayout(
      page.counts, (pack.info().flags & MB_PACK_LOD) != 0, pack.attributes(page));
  Array<uint8_t> bytes(layout.end, 0);
  std::vector<MbAttributeBuffer> attributes;
  size_t offset = layout.attributes;
  for (const MbAttribute& a : pack.attributes(page)) {
    const uint32_t stride = format::storedBytes(a);
    attributes.push_back({a.semantic, a.index,
                          a.compact_bytes != 0 ? MB_FORMAT_COMPACT : MB_FORMAT_FLOAT, stride,
                          &bytes[offset]});
    offset += format::padTo(page.counts.vertices * stride, 16);
  }
  MbPageBuffers buffers = {};
  buffers.meshlets = reinterpret_cast<MbMeshletDesc*>(bytes.data());
  buffers.cull = reinterpret_cast<MbCullRecord*>(&bytes[layout.cull]);
  buffers.lod = reinterpret_cast<MbMeshletLod*>(&bytes[layout.lod]);
  buffers.vertex_indices = &bytes[layout.vertex_indices];
  buffers.vertex_index_bytes = 2;
  buffers.triangles = &bytes[layout.triangles];
  buffers.attributes = attributes.data();
  buffers.attribute_count = static_cast<uint32_t>(attributes.size());
  expectOk(decoder.decode(index, file.subspan(page.offset, page.size), buffers));
  return bytes;
}

}  // namespace

std::vector<Array<uint8_t>> makePlainPages(std::span<const uint8_t> compressed_pack) {
  const MbMemory unlimited = {SIZE_MAX, nullptr, nullptr, nullptr};
  Pack pack;
  expectOk(pack.open(compressed_pack, &unlimited));
  std::vector<Array<uint8_t>> pages(pack.pages().size());
  parallelBlocks(pages.size(), 8, [&](size_t begin, size_t end) {
    Decoder decoder(pack);
    for (size_t i = begin; i < end; ++i) {
      pages[i] = makePlainPage(pack, decoder, static_cast<uint32_t>(i), compressed_pack);
    }
  });
  return pages;
}

}  // namespace meshbake
