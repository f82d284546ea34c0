#pragma once

#include <span>

#include "meshbake/array.hpp"
#include "meshbake/shader.h"

namespace meshbake {

using MeshletDesc = MbMeshletDesc;

struct Meshlets {
  Array<MeshletDesc> descs;
  Array<uint32_t> vertex_indices;
  Array<uint8_t> primitive_indices;  ///< Three per triangle; each meshlet padded to 4 bytes.

  [[nodiscard]] size_t size() const { return descs.size(); }
  [[nodiscard]] size_t triangleCount() const {
    size_t count = 0;
    for (const MeshletDesc& desc : descs) count += desc.primCount;
    return count;
  }
  [[nodiscard]] std::span<const uint32_t> vertices(size_t meshlet) const {
    return {vertex_indices.data() + descs[meshlet].vertexBegin, descs[meshlet].vertexCount};
  }
  [[nodiscard]] std::span<const uint8_t> corners(size_t meshlet) const {
    return {primitive_indices.data() + descs[meshlet].primBegin,
            size_t{3} * descs[meshlet].primCount};
  }

  void add(std::span<const uint32_t> new_vertices, std::span<const uint8_t> new_corners) {
    descs.push_back({static_cast<uint32_t>(new_vertices.size()),
                     static_cast<uint32_t>(new_corners.size() / 3),
                     static_cast<uint32_t>(vertex_indices.size()),
                     static_cast<uint32_t>(primitive_indices.size())});
    append(vertex_indices, new_vertices);
    append(primitive_indices, new_corners);
    primitive_indices.resize((primitive_indices.size() + 3) / 4 * 4, 0);
  }

 private:
  template <class T>
  static void append(Array<T>& array, std::span<const T> more) {
    const size_t size = array.size();
    array.resize(size + more.size());
    std::copy(more.begin(), more.end(), array.data() + size);
  }
};

}  // namespace meshbake
