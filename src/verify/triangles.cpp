// Compares the triangles of one mesh with the source's.
//
// Each source vertex has one position that it may decode to, so triangles are compared as
// multisets, by hashes of their corners. If the sums of the hashes agree with every attribute
// rounded to its step, all is well. Otherwise triangles with equal positions are paired off under
// the attributes' tolerances, which finds what is wrong, or that only a rounding differs.

#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/parallel.hpp"
#include "unpack/geometry.hpp"
#include "verify/checks.hpp"
#include "verify/compared_attribute.hpp"
#include "verify/decoded_positions.hpp"
#include "verify/pairing.hpp"

namespace meshbake {
namespace {

using Corners = std::array<uint32_t, 3>;

/// The same for every rotation of the corners, but not for their mirror image.
uint64_t hashTriangle(const Array<uint64_t>& keys, const Corners& corners) {
  const uint64_t a = keys[corners[0]];
  const uint64_t b = keys[corners[1]];
  const uint64_t c = keys[corners[2]];
  return foldHash(0, a * std::rotl(b, 21) + b * std::rotl(c, 21) + c * std::rotl(a, 21));
}

/// A triangle of either side, ordered so that candidates for a pair lie together.
struct Entry {
  uint64_t place;    ///< The hash of its positions.
  uint32_t rounded;  ///< The hash of its positions and rounded attributes.
  uint32_t is_source;
  Corners corners;

  bool operator<(const Entry& other) const {
    return std::tie(place, is_source, rounded, corners) <
           std::tie(other.place, other.is_source, other.rounded, other.corners);
  }
};

class TriangleChecker {
 public:
  TriangleChecker(Checks& checks, uint32_t index, const Mesh& source,
                  const DecodedPositions& positions)
      : checks_(checks),
        index_(index),
        source_(source),
        mesh_(checks.pack.meshes()[index]),
        placed_(checks.unpacked.meshes[index]),
        decoded_(checks.unpacked.positions.data() + placed_.first_vertex, placed_.vertex_count),
        positions_(positions),
        attributes_(compareAttributes(checks, index, source)) {}

  void check() {
    for (const bool is_source : {false, true}) hashVertices(is_source);
    std::atomic<uint64_t> balance = 0;
    for (const bool is_source : {false, true}) {
      parallelFor(blockCount(is_source), [&](size_t block) {
        uint64_t sum = 0;
        forEachTriangle(is_source, block, [&](const Corners& corners) {
          sum += hashTriangle(rounded_[is_source], corners);
          if (is_source && any_too_far_) checkError(corners);
        });
        balance += is_source ? sum : 0 - sum;
      });
    }
    if (balance != 0) pairTriangles();
    if (!checks_.unpacked.triangle_ids.empty()) checkIds();
  }

 private:
  [[nodiscard]] MbFloat3 sourcePosition(size_t vertex) const {
    const float* p = &source_.positions[3 * vertex];
    return {p[0], p[1], p[2]};
  }

  void hashVertices(bool is_source) {
    const size_t count = is_source ? source_.vertexCount() : decoded_.size();
    Array<uint64_t>& places = places_[is_source];
    Array<uint64_t>& rounded = rounded_[is_source];
    places.resize(count);
    rounded.resize(count);
    parallelBlocks(count, kCheckBlock, [&](size_t begin, size_t end) {
      for (size_t v = begin; v < end; ++v) {
        const MbFloat3 p = is_source ? positions_.expected(sourcePosition(v)) : decoded_[v];
        if (is_source && !withinError(sourcePosition(v), p)) any_too_far_ = true;
        rounded[v] = places[v] = hashPoint(p);
      }
      for (const ComparedAttribute& a : attributes_) {
        a.foldRounded(is_source, begin, std::span(rounded).subspan(begin, end - begin));
      }
    });
  }

  [[nodiscard]] bool withinError(MbFloat3 a, MbFloat3 b) const {
    return glm::distance(toDouble(a), toDouble(b)) <= mesh_.position_error;
  }

  /// By triangle, since the stated error need not cover vertices that none uses.
  void checkError(const Corners& corners) {
    for (const uint32_t vertex : corners) {
      const MbFloat3 p = sourcePosition(vertex);
      if (withinError(p, positions_.expected(p))) continue;
      checks_.report(
          Rule::kSourceError, index_, vertex,
          "the source's vertex at ({}, {}, {}) moves by {:.9g}, but the stated error is {}", p.x,
          p.y, p.z, glm::distance(toDouble(p), toDouble(positions_.expected(p))),
          mesh_.position_error);
    }
  }

  [[nodiscard]] size_t blockCount(bool is_source) const {
    return is_source ? divideUp(source_.triangleCount(), kCheckBlock)
                     : divideUp(placed_.meshlet_count, kCheckMeshlets);
  }

  /// Corners count from the mesh's first vertex on both sides.
  template <class Visit>
  void forEachTriangle(bool is_source, size_t block, const Visit& visit) const {
    if (is_source) {
      const size_t end = std::min(source_.triangleCount(), (block + 1) * kCheckBlock);
      for (size_t t = block * kCheckBlock; t < end; ++t) {
        const uint32_t* corners = &source_.indices[3 * t];
        if (checks_.isKept(source_, t)) visit(Corners{corners[0], corners[1], corners[2]});
      }
      return;
    }
    const size_t end = std::min<size_t>(placed_.meshlet_count, (block + 1) * kCheckMeshlets);
    const uint32_t first = placed_.first_vertex;
    for (size_t m = block * kCheckMeshlets; m < end; ++m) {
      if (!checks_.unpacked.isSource(placed_.first_meshlet + m)) continue;
      checks_.unpacked.forEachTriangle(placed_.first_meshlet + m, [&](auto a, auto b, auto c) {
        visit(Corners{a - first, b - first, c - first});
      });
    }
  }

  /// Calls `visit(block, entry)` for each triangle of both sides, on all cores.
  template <class Visit>
  void forEachEntry(const Visit& visit) const {
    const size_t decoded_blocks = blockCount(false);
    parallelFor(decoded_blocks + blockCount(true), [&](size_t block) {
      const bool is_source = block >= decoded_blocks;
      forEachTriangle(is_source, is_source ? block - decoded_blocks : block, [&](const Corners& c) {
        const auto rounded = static_cast<uint32_t>(hashTriangle(rounded_[is_source], c));
        visit(block, Entry{hashTriangle(places_[is_source], c), rounded, is_source, c});
      });
    });
  }

  /// Sorts both sides' triangles by their positions, in buckets of the hash's top bits. Most need
  /// no sorting: among the few that share the hash's low bits, the sums still agree.
  void pairTriangles() {
    std::vector<std::atomic<uint64_t>> balances(std::bit_ceil(source_.triangleCount() / 16 + 1));
    const auto balance_of = [&](const Entry& e) -> auto& {
      return balances[e.place & (balances.size() - 1)];
    };
    forEachEntry([&](size_t /*block*/, const Entry& e) {
      const uint64_t hash = e.place * (uint64_t{e.rounded} * 2 + 1);
      balance_of(e).fetch_add(e.is_source != 0 ? hash : 0 - hash, std::memory_order_relaxed);
    });
    const size_t buckets = std::min<size_t>(blockCount(true), 512);
    const auto bucket_of = [&](const Entry& e) { return (e.place >> 32) * buckets >> 32; };
    std::vector<std::vector<Entry>> found(blockCount(false) + blockCount(true));
    forEachEntry([&](size_t block, const Entry& e) {
      if (balance_of(e).load(std::memory_order_relaxed) != 0) found[block].push_back(e);
    });
    std::vector<size_t> starts(buckets + 1);
    for (const std::vector<Entry>& some : found) {
      for (const Entry& e : some) ++starts[bucket_of(e)];
    }
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    Array<Entry> entries(starts.back());
    for (std::vector<Entry>& some : found) {
      for (const Entry& e : std::exchange(some, {})) entries[--starts[bucket_of(e)]] = e;
    }
    parallelFor(buckets, [&](size_t bucket) {
      Entry* first = entries.data() + starts[bucket];
      Entry* const end = entries.data() + starts[bucket + 1];
      std::sort(first, end);
      while (first != end) {
        const auto past = [&](const Entry& e) { return e.place != first->place; };
        Entry* const last = std::find_if(first, end, past);
        Entry* const middle = std::find_if(first, last, [](const Entry& e) { return e.is_source; });
        pairRun({first, middle}, {middle, last});
        first = last;
      }
    });
  }

  /// Null if the triangles agree in some rotation, else an attribute in which they differ.
  [[nodiscard]] const ComparedAttribute* difference(const Corners& ours, Corners theirs) const {
    const ComparedAttribute* differing = nullptr;
    for (int turn = 0; turn < 3; ++turn, theirs = {theirs[1], theirs[2], theirs[0]}) {
      const auto same_place = [&](uint32_t a, uint32_t b) {
        return places_[0][a] == places_[1][b];
      };
      if (!std::ranges::equal(ours, theirs, same_place)) continue;
      const auto found = std::ranges::find_if_not(attributes_, [&](const ComparedAttribute& a) {
        return std::ranges::equal(ours, theirs,
                                  [&](uint32_t v, uint32_t w) { return a.agrees(v, w); });
      });
      if (found == attributes_.end()) return nullptr;
      differing = &*found;
    }
    return differing;
  }

  [[nodiscard]] bool isSourceTriangle(const Corners& ours, size_t triangle) const {
    const uint32_t* corners = &source_.indices[3 * triangle];
    const Corners theirs = {corners[0], corners[1], corners[2]};
    return hashTriangle(places_[0], ours) == hashTriangle(places_[1], theirs) &&
           difference(ours, theirs) == nullptr;
  }

  void checkIds() {
    std::vector<std::pair<uint32_t, uint32_t>> by_id(source_.triangleCount());
    for (uint32_t t = 0; t < by_id.size(); ++t) {
      by_id[t] = {source_.triangle_ids.empty() ? t : source_.triangle_ids[t], t};
    }
    std::ranges::sort(by_id);
    std::vector<std::atomic<bool>> claimed(by_id.size());
    const auto claim = [&](const Corners& ours, uint32_t id) {
      const auto found =
          std::ranges::equal_range(by_id, id, {}, &std::pair<uint32_t, uint32_t>::first);
      return std::ranges::any_of(found, [&](const auto& entry) {
        return isSourceTriangle(ours, entry.second) && !claimed[entry.second].exchange(true);
      });
    };
    const UnpackedPack& unpacked = checks_.unpacked;
    const uint32_t first = placed_.first_vertex;
    parallelBlocks(placed_.meshlet_count, kCheckMeshlets, [&](size_t begin, size_t end) {
      for (size_t m = placed_.first_meshlet + begin; m < placed_.first_meshlet + end; ++m) {
        const uint32_t* next = unpacked.triangleIds(m).data();
        unpacked.forEachTriangle(m, [&](auto a, auto b, auto c) {
          const uint32_t id = *next++;
          if (unpacked.isSource(m) ? claim({a - first, b - first, c - first}, id) : id == MB_NONE)
            return;
          const uint64_t number = checks_.meshletNumber(index_, m);
          checks_.report(Rule::kSourceIds, index_, number,
                         "a triangle of meshlet {} has the id {}, which is not its own", number,
                         id);
        });
      }
    });
  }

  /// All of these triangles have the same decoded positions.
  void pairRun(std::span<const Entry> ours, std::span<const Entry> theirs) {
    const MbFloat3 p =
        theirs.empty() ? decoded_[ours[0].corners[0]] : sourcePosition(theirs[0].corners[0]);
    if (ours.size() != theirs.size()) {
      checks_.report(
          Rule::kSourceTriangles, index_,
          theirs.empty() ? uint64_t{1} << 32 | ours[0].corners[0] : theirs[0].corners[0],
          "of a triangle with a corner at ({}, {}, {}), the source has {} and the pack {} "
          "with the same corners and winding",
          p.x, p.y, p.z, theirs.size(), ours.size());
      return;
    }
    const auto differs = [&](size_t a, size_t b) {
      return difference(ours[a].corners, theirs[b].corners);
    };
    if (ours.size() == 1 && differs(0, 0) == nullptr) return;
    // Triangles that round alike in all attributes, or else in some one, are likely pairs.
    const auto hint = [&](size_t kind, bool is_source, size_t item) {
      const Entry& entry = (is_source ? theirs : ours)[item];
      if (kind == 0) return uint64_t{entry.rounded};
      uint64_t sum = 0;
      for (const uint32_t v : entry.corners)
        sum += foldHash(0, attributes_[kind - 1].roundedHash(is_source, v));
      return sum;
    };
    const auto left_over = findUnpaired(
        ours.size(), [&](size_t a, size_t b) { return differs(a, b) == nullptr; },
        attributes_.size() + 1, hint);
    if (!left_over) return;
    checks_.report(Rule::kSourceError, index_, theirs[0].corners[0],
                   "on a triangle with a corner at ({}, {}, {}), {} is farther from the source's "
                   "than its step allows",
                   p.x, p.y, p.z, differs(left_over->first, left_over->second)->label());
  }

  Checks& checks_;
  uint32_t index_;
  const Mesh& source_;
  const MbMesh& mesh_;
  const UnpackedMesh& placed_;
  std::span<const MbFloat3> decoded_;
  const DecodedPositions& positions_;
  std::vector<ComparedAttribute> attributes_;
  std::atomic<bool> any_too_far_ = false;
  /// Hashes per vertex, of the pack and then of the source.
  std::array<Array<uint64_t>, 2> places_, rounded_;
};

}  // namespace

void checkTriangles(Checks& checks, uint32_t mesh, const Mesh& source,
                    const DecodedPositions& positions) {
  TriangleChecker(checks, mesh, source, positions).check();
}

}  // namespace meshbake
