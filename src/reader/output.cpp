#include "reader/output.hpp"

#include "format/cpu.hpp"

namespace meshbake::reader {
namespace {

using format::Lane;
using format::wordOf;

template <class Index>
void writeVertexIndices(const MbCounts& counts, const MbPageView& view, const MbPageBuffers& to) {
  auto* out = static_cast<Index*>(to.vertex_indices);
  const uint32_t base = to.base_vertex;
  const uint64_t count = counts.vertex_indices;
  for (uint64_t i = 0; i < count; ++i) out[i] = static_cast<Index>(view.vertex_indices[i] + base);
}

uint32_t pairOf(uint32_t low, uint32_t high) {
  return (low & 0xFFFF) | high << 16;
}

/// writeVertices(), in vectors if the values lie side by side. `words` should hold values only.
template <class Words>
void writeFast(uint8_t* out, size_t stride, size_t count, const Words& words) {
  if (stride != sizeof(words(0))) return writeVertices(out, stride, count, words);
  format::runFastest([=] { writeVertices(out, sizeof(words(0)), count, words); });
}

template <class Value>
void writeComponents(uint32_t components, const Lane* first, const Lane* second, uint32_t count,
                     size_t stride, uint8_t* out, const Value& value) {
  if (components == 2) {
    writeFast(out, stride, count, [=](size_t i) {
      return std::array{value(wordOf(first + i, 0)), value(wordOf(first + i, 1))};
    });
  } else if (components == 3) {
    writeVertices(out, stride, count, [&](uint32_t i) {
      return std::array{value(first[i][0]), value(first[i][1]), value(first[i][2])};
    });
  } else {
    writeVertices(out, stride, count, [&](uint32_t i) {
      return std::array{value(first[i][0]), value(first[i][1]), value(second[i][0]),
                        value(second[i][1])};
    });
  }
}

}  // namespace

bool canWrite(const MbInfo& info, const MbPage& page, const MbPageBuffers& buffers) {
  const MbCounts& counts = page.counts;
  const bool short_indices = buffers.vertex_indices != nullptr && buffers.vertex_index_bytes == 2;
  if (buffers.triangle_format > MB_TRIANGLES_WORDS || buffers.base_triangle_byte % 4 != 0 ||
      (buffers.vertex_indices != nullptr && !short_indices && buffers.vertex_index_bytes != 4) ||
      buffers.base_vertex + counts.vertices > uint64_t{1} << (short_indices ? 16 : 32) ||
      buffers.base_vertex_index + counts.vertex_indices > UINT32_MAX ||
      buffers.base_triangle_byte + 4 * counts.triangles > UINT32_MAX) {
    return false;
  }
  bool fits = true;
  for (const MbAttribute& a :
       std::span(info.attributes + page.first_attribute, page.attribute_count)) {
    forEachBuffer(buffers, a, 0, [&](const MbAttributeBuffer& buffer, uint8_t*) {
      const uint32_t bytes = buffer.format == MB_FORMAT_FLOAT
                                 ? 4 * mbComponentCount(static_cast<MbSemantic>(a.semantic))
                                 : a.compact_bytes;
      fits = fits && buffer.format <= MB_FORMAT_COMPACT && bytes != 0 && buffer.stride >= bytes;
    });
  }
  return fits;
}

void writeMeshlets(const MbCounts& counts, const MbPageView& view, const MbPageBuffers& buffers) {
  if (buffers.cull != nullptr) std::copy_n(view.cull, counts.meshlets, buffers.cull);
  if (buffers.lod != nullptr && view.lod != nullptr) {
    std::copy_n(view.lod, counts.meshlets, buffers.lod);
  }
  if (buffers.triangle_ids != nullptr && view.triangle_ids != nullptr) {
    std::copy_n(view.triangle_ids, counts.triangles, buffers.triangle_ids);
  }
  if (buffers.vertex_indices != nullptr) {
    (buffers.vertex_index_bytes == 2 ? writeVertexIndices<uint16_t>
                                     : writeVertexIndices<uint32_t>)(counts, view, buffers);
  }
  const bool as_words = buffers.triangle_format == MB_TRIANGLES_WORDS;
  if (buffers.triangles != nullptr && !as_words) {
    std::memcpy(buffers.triangles, view.triangles, counts.triangle_bytes);
  }
  uint32_t first_triangle = 0;
  for (uint64_t m = 0; m < counts.meshlets; ++m) {
    const MbMeshletDesc desc = view.meshlets[m];
    const uint8_t* local = view.triangles + desc.primBegin;
    if (buffers.meshlets != nullptr) {
      buffers.meshlets[m] = {
          desc.vertexCount, desc.primCount, desc.vertexBegin + buffers.base_vertex_index,
          (as_words ? 4 * first_triangle : desc.primBegin) + buffers.base_triangle_byte};
    }
    if (buffers.triangles != nullptr && as_words) {
      uint32_t* out = static_cast<uint32_t*>(buffers.triangles) + first_triangle;
      for (size_t t = 0; t < desc.primCount; ++t) {
        out[t] = local[3 * t] | local[3 * t + 1] << 10 | local[3 * t + 2] << 20;
      }
    }
    if (buffers.indices != nullptr) {
      uint32_t* out = buffers.indices + size_t{3} * first_triangle;
      const uint16_t* vertices = view.vertex_indices + desc.vertexBegin;
      const uint32_t base = buffers.base_vertex;
      for (uint32_t i = 0; i < 3 * desc.primCount; ++i) out[i] = vertices[local[i]] + base;
    }
    first_triangle += desc.primCount;
  }
}

void writePositions(const MbMesh& mesh, const format::Connectivity& c, Positions positions,
                    Lane* room, const MbAttributeBuffer& buffer, uint8_t* out) {
  const size_t stride = buffer.stride;
  if (buffer.format == MB_FORMAT_COMPACT) {
    writeFast(out, stride, c.vertex_count,
              [cells = positions.vertex_cells + 1, origin = positions.cells[0]](size_t i) {
                const auto word = [&](size_t k) { return wordOf(cells + i, k) - origin[k]; };
                return format::compactPosition(word(0), word(1), word(2));
              });
    return;
  }
  format::runFastest([=, step = mesh.position_step, words = size_t{4} * (c.point_count + 1)] {
    auto* const bytes = reinterpret_cast<uint8_t*>(room);
    for (size_t k = 0; k < words; ++k) {
      float value = gridValue(wordOf(positions.cells, k), step);
      if (positions.offsets != nullptr) {
        value = format::fromOrderedBits(
            static_cast<int32_t>(format::orderedBits(value) + wordOf(positions.offsets, k)));
      }
      std::memcpy(bytes + k * sizeof value, &value, sizeof value);
    }
  });
  const format::Links* const vertices = c.vertices + 1;
  for (size_t i = 0, count = c.vertex_count; i < count; ++i) {
    std::memcpy(out + i * stride, &room[vertices[i].point], sizeof(MbFloat3));
  }
}

void writeAttribute(const MbAttribute& attribute, const MbMesh& mesh, const Lane* first,
                    const Lane* second, uint32_t count, const MbAttributeBuffer& buffer,
                    uint8_t* out) {
  const uint32_t words = format::wordCount(attribute);
  const size_t stride = buffer.stride;
  const float step = attribute.semantic == MB_MORPH_POSITION ? mesh.position_step : attribute.step;
  const auto direction = [first, step](size_t i) {
    return mbOctahedralToVector(gridValue(wordOf(first + i, 0), step),
                                gridValue(wordOf(first + i, 1), step));
  };
  if (buffer.format == MB_FORMAT_COMPACT && words == 2) {
    writeFast(out, stride, count,
              [=](size_t i) { return pairOf(wordOf(first + i, 0), wordOf(first + i, 1)); });
  } else if (buffer.format == MB_FORMAT_COMPACT) {
    writeVertices(out, stride, count, [&](uint32_t i) {
      return std::array{pairOf(first[i][0], first[i][1]),
                        words == 3 ? pairOf(first[i][2], 0) : pairOf(second[i][0], second[i][1])};
    });
  } else if (attribute.encoding == MB_ENCODING_GRID) {
    writeComponents(words, first, second, count, stride, out,
                    [step](uint32_t word) { return gridValue(word, step); });
  } else if (attribute.encoding == MB_ENCODING_FLOAT) {
    writeComponents(words, first, second, count, stride, out,
                    [](uint32_t word) { return format::flipNegative(static_cast<int32_t>(word)); });
  } else if (words == 2) {
    writeFast(out, stride, count, direction);
  } else {
    writeVertices(out, stride, count, [&](uint32_t i) {
      const MbFloat3 tangent = direction(i);
      return std::array{tangent.x, tangent.y, tangent.z, gridValue(first[i][2], 1)};
    });
  }
}

}  // namespace meshbake::reader
