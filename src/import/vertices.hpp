#pragma once

// Making indexed vertices out of triangle corners.

#include <algorithm>
#include <atomic>
#include <span>
#include <vector>

#include "base/gather.hpp"
#include "base/parallel.hpp"
#include "meshbake/scene.hpp"
#include "meshbake/threads.hpp"

namespace meshbake::import {

/// How many corners or vertices one parallel task takes.
inline constexpr size_t kBlockItems = size_t{1} << 15;

/// The mesh's attribute, or null.
template <class AnyMesh>
auto* findAttribute(AnyMesh& mesh, MbSemantic semantic, uint32_t index = 0) {
  const auto found = std::ranges::find_if(mesh.attributes, [&](const Attribute& attribute) {
    return attribute.semantic == semantic && attribute.index == index;
  });
  return found == mesh.attributes.end() ? nullptr : &*found;
}

/// The least and the greatest of some indices.
struct IndexRange {
  uint32_t least = UINT32_MAX;
  uint32_t greatest = 0;

  [[nodiscard]] size_t size() const { return least > greatest ? 0 : size_t{greatest} - least + 1; }
};
IndexRange rangeOf(std::span<const uint32_t> indices);

bool areBelow(std::span<const uint32_t> indices, size_t limit);

/// Refuses an index that is not below `vertex_count`.
void checkIndices(std::span<const uint32_t> indices, size_t vertex_count);

/// 0, 1, 2 and so on.
Array<uint32_t> countingIndices(size_t count);

/// Gives corners that are the `same` one vertex, in order of first use: fills `indices` with each
/// corner's vertex and returns each vertex's first corner.
///
/// The first corner to fall in a slot owns it, and later ones are compared with that one only. So
/// the work is linear and parallel, and the result does not depend on the threads; the price is
/// that some duplicates stay, for bake() to weld. slot_of(corner) is below `slot_count`.
template <class SlotOf, class Same>
Array<uint32_t> mergeCorners(std::span<uint32_t> indices, size_t slot_count, const SlotOf& slot_of,
                             const Same& same) {
  const size_t count = indices.size();
  Array<uint32_t> owners(slot_count);
  if (count <= kBlockItems || threadCount() == 1) {
    for (auto corner = static_cast<uint32_t>(count); corner-- > 0;)
      owners[slot_of(corner)] = corner;
  } else {
    parallelBlocks(slot_count, 16 * kBlockItems, [&](size_t begin, size_t end) {
      std::fill(owners.data() + begin, owners.data() + end, MB_NONE);
    });
    parallelBlocks(count, kBlockItems, [&](size_t begin, size_t end) {
      for (auto corner = static_cast<uint32_t>(begin); corner < end; ++corner) {
        const std::atomic_ref<uint32_t> owner(owners[slot_of(corner)]);
        uint32_t seen = owner.load(std::memory_order_relaxed);
        while (corner < seen &&
               !owner.compare_exchange_weak(seen, corner, std::memory_order_relaxed)) {
        }
      }
    });
  }
  parallelBlocks(count, kBlockItems, [&](size_t begin, size_t end) {
    for (auto corner = static_cast<uint32_t>(begin); corner < end; ++corner) {
      const uint32_t owner = owners[slot_of(corner)];
      indices[corner] = same(owner, corner) ? owner : corner;
    }
  });
  owners = Array<uint32_t>();
  return numberVertices(indices);
}

/// Renumbers `indices` from 0, leaving no gaps, and returns the old number of each new one.
Array<uint32_t> compactIndices(std::span<uint32_t> indices);

/// Gives the mesh `attribute`, whose values are per corner, splitting vertices where they differ.
void setCornerAttribute(Mesh& mesh, Attribute attribute);

}  // namespace meshbake::import
