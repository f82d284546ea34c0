#pragma once

#include <algorithm>
#include <cstring>

#include "compiler/hints.hpp"
#include "mesh/patch.hpp"
#include "mesh/vertex_layout.hpp"

namespace meshbake {

/// Builds a Patch, giving equal vertices one number.
class Welder {
 public:
  /// With `signed_zeros`, positions at 0 and -0 stay apart.
  Welder(size_t most_vertices, const VertexLayout& layout, bool signed_zeros);

  /// What add() looks a vertex's point up by. Found ahead, it has the table's entry on its way.
  [[nodiscard]] uint64_t keyOf(glm::vec3 source, const int32_t* words) const {
    uint64_t hash = hashPosition(source);
    if (patch_.tagged) hash = mixHash(hash, static_cast<uint32_t>(words[patch_.stride - 1]));
    MESHBAKE_PREFETCH(&point_table_[hash >> shift_]);
    return hash;
  }

  /// Returns the vertex's number. `decode()` gives its decoded position, if that is needed.
  template <class Decode>
  uint32_t add(glm::vec3 source, const int32_t* words, const Decode& decode) {
    const uint32_t known = vertex_count_;
    const uint32_t vertex = add(keyOf(source, words), source, words);
    if (vertex < known) return vertex;
    const uint32_t first = first_vertex_[patch_.point_of[vertex]];
    patch_.positions[vertex] = first == vertex ? decode() : patch_.positions[first];
    return vertex;
  }
  /// The same, but it leaves Patch::positions to the caller.
  uint32_t add(uint64_t hash, glm::vec3 source, const int32_t* words) {
    source += zero_;
    const uint32_t last = patch_.stride - 1;

    uint32_t& point = find(point_table_, hash, [&](uint32_t p) {
      // NOLINTNEXTLINE(bugprone-*)
      return std::memcmp(&patch_.sources[p], &source, sizeof source) == 0 &&
             (!patch_.tagged || patch_.wordsOf(first_vertex_[p])[last] == words[last]);
    });
    if (point == MB_NONE) {
      point = point_count_++;
      patch_.sources[point] = source;
      return first_vertex_[point] = append(point, words);
    }
    const uint32_t first = first_vertex_[point];
    if (hasWords(first, words)) return first;

    // Only the further vertices of a point are hashed by their attributes.
    uint64_t full_hash = hash;
    for (uint32_t k = 0; k < patch_.stride; ++k) {
      full_hash = mixHash(full_hash, static_cast<uint32_t>(words[k]));
    }
    uint32_t& vertex = find(vertex_table_, full_hash, [&](uint32_t v) {
      return patch_.point_of[v] == point && hasWords(v, words);
    });
    if (vertex == MB_NONE) vertex = append(point, words);
    return vertex;
  }

  /// So far. Its arrays are longer than what has been added.
  [[nodiscard]] const Patch& patch() const { return patch_; }

  Patch finish();

 private:
  template <class Matches>
  uint32_t& find(Array<uint32_t>& table, uint64_t hash, const Matches& matches) const {
    size_t slot = hash >> shift_;
    while (table[slot] != MB_NONE && !matches(table[slot])) slot = (slot + 1) & (table.size() - 1);
    return table[slot];
  }

  [[nodiscard]] bool hasWords(uint32_t vertex, const int32_t* words) const {
    const int32_t* own = patch_.wordsOf(vertex).data();
    int32_t difference = 0;
    for (uint32_t k = 0; k < patch_.stride; ++k) difference |= own[k] ^ words[k];
    return difference == 0;
  }

  uint32_t append(uint32_t point, const int32_t* words) {
    patch_.point_of[vertex_count_] = point;
    std::copy_n(words, patch_.stride, patch_.words.data() + size_t{vertex_count_} * patch_.stride);
    return vertex_count_++;
  }

  Patch patch_;
  float zero_;  ///< Adding 0 turns -0 into 0; adding -0 changes nothing.
  int shift_;
  Array<uint32_t> point_table_, vertex_table_, first_vertex_;
  uint32_t point_count_ = 0;
  uint32_t vertex_count_ = 0;
};

}  // namespace meshbake
