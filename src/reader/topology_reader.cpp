#include "reader/topology_reader.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <span>
#include <utility>

namespace meshbake::reader {
namespace {

using namespace format;

/// References that are out of range are clamped and noted, and counts are checked once per meshlet,
/// so that the loop over triangles has no error paths.
template <bool kSeams>
class TopologyReader {
 public:
  TopologyReader(const MbSegment& segment, Streams& streams, const TopologyMemory& memory)
      : segment_(segment), streams_(streams), memory_(memory), walker_(memory.walker) {}

  bool read(const MbInfo& info, PageTopology& out, Connectivity& connectivity) {
    const MbCounts& limits = info.pages[segment_.page].counts;
    MbCounts& filled = out.filled;
    const uint64_t first_triangle = filled.triangles;
    std::fill_n(memory_.marks, segment_.vertex_count + 1, 0);
    for (uint32_t m = 0; m < segment_.meshlet_count; ++m) {
      const uint32_t count = streams_[kTriangleCounts].byte() + 1;
      const uint64_t bytes = padTo(uint64_t{3} * count, 4);
      if (count > info.max_triangles || filled.triangles + count > limits.triangles ||
          filled.triangle_bytes + bytes > limits.triangle_bytes) {
        return false;
      }
      std::array<uint8_t, kMaxMeshletSize + 2> unpacked;
      const uint8_t* ops = readOps(count, unpacked.data());
      if (ops == nullptr) return false;
      list_ = out.vertex_indices + filled.vertex_indices;
      uint16_t* corners = memory_.corners + 3 * (filled.triangles - first_triangle);
      walk({ops, count}, corners);
      const auto vertex_count = static_cast<uint32_t>(listed_);
      if (!valid_ || memory_.marks[0] != 0 || vertex_count > info.max_vertices ||
          filled.vertex_indices + vertex_count > limits.vertex_indices) {
        return false;
      }
      uint8_t* triangles = out.triangles + filled.triangle_bytes;
      std::memset(triangles + bytes - 4, 0, 4);
      finishMeshlet(corners, count, triangles);
      out.meshlets[filled.meshlets++] = {vertex_count, count,
                                         static_cast<uint32_t>(filled.vertex_indices),
                                         static_cast<uint32_t>(filled.triangle_bytes)};
      filled.vertex_indices += vertex_count;
      filled.triangles += count;
      filled.triangle_bytes += bytes;
    }
    connectivity = {walker_.pointCount(),
                    walker_.vertexCount(),
                    static_cast<uint32_t>(filled.triangles - first_triangle),
                    walker_.pointLinks(),
                    memory_.walker.vertices,
                    memory_.corners};
    return walker_.vertexCount() == segment_.vertex_count;
  }

 private:
  /// A byte for each of a meshlet's triangles, or null if the stream runs out.
  const uint8_t* readOps(size_t count, uint8_t* unpacked) {
    if constexpr (kSeams) return streams_[kSeamOps].take(count);
    // Two ops a byte, the low half first. The meshlet before may have left half of one.
    const size_t spare = spare_op_;
    const size_t bytes = (count - spare + 1) / 2;
    const uint8_t* pairs = streams_[kPackedOps].take(bytes);
    if (pairs == nullptr) return nullptr;
    pairs -= spare;
    for (size_t i = 0; i < bytes + spare; ++i) {
      unpacked[2 * i] = pairs[i] & 15;
      unpacked[2 * i + 1] = pairs[i] >> 4;
    }
    spare_op_ = (spare + count) % 2;
    return unpacked + spare;
  }

  /// Where a meshlet's walk has got to.
  struct Cursor {
    uint32_t* top;  ///< Of the stack of gates: past the last.
    uint16_t* corners;
  };

  /// Finds a meshlet's corners and its list of vertices.
  void walk(std::span<const uint8_t> symbols, uint16_t* corners) {
    stamp_ += kMaxMeshletSize;
    listed_ = 0;
    std::array<uint32_t, kMaxMeshletSize + 3> stack;
    Cursor at = {stack.data(), corners};
    for (const uint32_t symbol : symbols) {
      // The two commonest kinds of triangle keep their gate's ends, and each gets a copy of
      // attach() without the other cases.
      const auto attach_plainly = [&](uint32_t op, uint32_t wedge) {
        const uint32_t gate = *--at.top;
        const Triple edge = walker_.edge(gate);
        attach(gate, edge, edge.a, edge.b, op, wedge, listed_, at);
      };
      constexpr uint32_t kLowBits = 3;
      if (at.top == stack.data()) [[unlikely]] {
        at = attachAny(true, symbol, at);
      } else if (symbol < kLocal) {
        attach_plainly(symbol & kLowBits, kSameWedge);
      } else if ((symbol & ~(kNewWedge << 4 | kLowBits)) == kLeft) [[likely]] {
        attach_plainly(kLeft | (symbol & kLowBits), kSeams ? symbol >> 4 & kNewWedge : 0);
      } else {
        at = attachAny(false, symbol, at);
      }
    }
  }

  [[gnu::noinline]] Cursor attachAny(bool seeded, uint32_t symbol, Cursor at) {
    const uint32_t gate = seeded ? readSeed() : *--at.top;
    const Triple edge = walker_.edge(gate);
    uint32_t a = edge.a;
    uint32_t b = edge.b;
    uint32_t wedge = kSeams ? symbol >> 4 : 0;  // The first patterns change only the apex.
    const size_t listed = listed_;
    if (wedge > kOtherWedge) {
      wedge = readGateWedges(wedge, edge, a, b);
      walker_.replaceEnds(gate, a, b);
    }
    list(a);
    list(b);
    *at.top = gate;
    attach(gate, edge, a, b, symbol & 15, wedge, listed, at);
    return at;
  }

  /// Reads the apex of a triangle whose corners a and b are listed, and whose gate is just above
  /// the stack. A local reference counts back from `listed`.
  [[gnu::always_inline]] void attach(uint32_t gate, Triple edge, uint32_t a, uint32_t b,
                                     uint32_t op, uint32_t wedge, size_t listed, Cursor& at) {
    const auto apex = [&](uint32_t predicted) {
      if (wedge == kSameWedge) return predicted;
      if (wedge == kOtherWedge) return readOtherWedge(predicted);
      return hasRoom() ? walker_.addApexWedge(predicted, edge, a, b) : predicted;
    };
    uint32_t c = 0;
    if (op >= kLeft) {
      const size_t side = op >> 1 & 1;
      c = apex(walker_.beyond(gate, side));
      walker_.close(gate, side, c);
      list(c);
    } else if (op < kLocal) {
      if (!hasRoom()) return;
      c = walker_.addApexPoint(edge, a, b);
      at.top += (op & kPushLeft) >> 1;
      *at.top = walker_.split(gate, a, b, c, false);
      list_[listed_++] = c;
      memory_.marks[c] = stamp_;
    } else {
      c = apex(readReference(op & ~3U, listed));
      at.top += (op & kPushLeft) >> 1;
      *at.top = walker_.split(gate, a, b, c, true);
      list(c);
    }
    at.top += op & kPushRight;
    at.corners[0] = a, at.corners[1] = b, at.corners[2] = c;
    at.corners += 3;
  }

  /// Appends a vertex to the meshlet's list, unless it is there.
  void list(uint32_t vertex) {
    list_[listed_] = vertex;
    listed_ += std::exchange(memory_.marks[vertex], stamp_) < stamp_ ? 1 : 0;
  }

  /// Writes the corners as places in the list, and numbers the list within the page.
  void finishMeshlet(const uint16_t* corners, size_t count, uint8_t* triangles) {
    uint32_t* const marks = memory_.marks;
    for (size_t i = 0; i < listed_; ++i) marks[list_[i]] = stamp_ + static_cast<uint32_t>(i);
    for (size_t i = 0; i < 3 * count; i += 3) {
      for (size_t k = i; k < i + 3; ++k) triangles[k] = static_cast<uint8_t>(marks[corners[k]]);
    }
    const uint32_t shift = segment_.first_vertex - 1;
    for (size_t i = 0; i < listed_; ++i) list_[i] += shift;
  }

  bool hasRoom() {
    const bool room = walker_.vertexCount() < most_vertices_;
    if (!room) valid_ = false;
    return room;
  }

  uint32_t invalid() {
    valid_ = false;
    return 0;
  }

  /// Replaces the ends of the gate, and returns the wedge of the apex.
  uint32_t readGateWedges(uint32_t pattern, Triple edge, uint32_t& a, uint32_t& b) {
    const uint32_t wedges =
        pattern == kPatternEscape ? streams_[kSeeds].byte() : kWedgePatterns[pattern];
    if (wedges / 9 == kNewWedge && hasRoom()) a = walker_.addGateStart(edge);
    if (wedges / 9 == kOtherWedge) a = readOtherWedge(a);
    if (wedges / 3 % 3 == kNewWedge && hasRoom()) b = walker_.addGateEnd(edge, a);
    if (wedges / 3 % 3 == kOtherWedge) b = readOtherWedge(b);
    return wedges % 3;
  }

  uint32_t readOtherWedge(uint32_t predicted) {
    const uint32_t code = streams_[kWedgeRefs].varint();
    if (code >= kWedgeRanks) {
      const uint32_t distance = code - kWedgeRanks;
      return distance < walker_.vertexCount() ? walker_.vertexCount() - distance : invalid();
    }
    uint32_t vertex = walker_.newest(walker_.point(predicted));
    for (uint32_t rank = 0; rank < code; ++rank) vertex = walker_.sibling(vertex);
    return vertex;
  }

  /// One of the first `listed` vertices of this meshlet, or the newest one at any point of the
  /// segment.
  uint32_t readReference(uint32_t op, size_t listed) {
    if (op == kLocal) {
      const uint32_t distance = streams_[kLocalRefs].byte();
      return distance < listed ? list_[listed - 1 - distance] : invalid();
    }
    far_point_ += unzigzag(streams_[kFarRefs].varint());
    return far_point_ - 1 < walker_.pointCount() ? walker_.newest(far_point_) : invalid();
  }

  uint32_t readSeedVertex(uint32_t op, uint32_t near) {
    if (op == kNew) return hasRoom() ? walker_.addSeedVertex(0, near) : 0;
    const uint32_t predicted = readReference(op, listed_);
    const uint32_t wedge = kSeams ? streams_[kSeeds].byte() : kSameWedge;
    if (wedge == kSameWedge) return predicted;
    if (wedge == kOtherWedge) return readOtherWedge(predicted);
    return hasRoom() ? walker_.addSeedVertex(walker_.point(predicted), near) : 0;
  }

  uint32_t readSeed() {
    const uint32_t seed = streams_[kSeeds].byte();
    if (seed >= kAttachedSeed) {
      return walker_.leaving(walker_.point(readReference((seed - kAttachedSeed) * 4, listed_)));
    }
    const uint32_t a = readSeedVertex(seed / 3 * 4, walker_.vertexCount());
    const uint32_t b = readSeedVertex(seed % 3 * 4, a);
    return walker_.openGate(a, b);
  }

  const MbSegment& segment_;
  Streams& streams_;
  TopologyMemory memory_;
  Walker<kSeams> walker_;
  size_t most_vertices_ = segment_.vertex_count;
  size_t spare_op_ = 0;
  uint16_t* list_ = nullptr;  ///< The meshlet's vertices.
  size_t listed_ = 0;
  uint32_t stamp_ = 0;  ///< The mark of those vertices, which is above any older mark.
  uint32_t far_point_ = 0;
  bool valid_ = true;
};

}  // namespace

bool readTopology(const MbInfo& info, const MbSegment& segment, bool seams, Streams& streams,
                  const TopologyMemory& memory, PageTopology& out, Connectivity& connectivity) {
  return seams ? TopologyReader<true>(segment, streams, memory).read(info, out, connectivity)
               : TopologyReader<false>(segment, streams, memory).read(info, out, connectivity);
}

}  // namespace meshbake::reader
