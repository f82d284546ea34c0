#include "reader/topology_reader.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <span>
#include <utility>

#include "compiler/hints.hpp"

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
    std::fill_n(memory_.marks, segment_.vertex_count + 1, kUnmarked);
    for (uint32_t m = 0; m < segment_.meshlet_count; ++m) {
      const uint32_t count = streams_[kTriangleCounts].byte() + 1;
      const uint64_t bytes = padTo(uint64_t{3} * count, 4);
      if (count > info.max_triangles || filled.triangles + count > limits.triangles ||
          filled.triangle_bytes + bytes > limits.triangle_bytes) {
        return false;
      }
      Symbols room;
      const uint32_t* symbols = readSymbols(count, room);
      if (symbols == nullptr) return false;
      list_ = out.vertex_indices + filled.vertex_indices;
      uint8_t* triangles = out.triangles + filled.triangle_bytes;
      std::memset(triangles + bytes - 4, 0, 4);
      walk({symbols, count}, memory_.corners + 3 * (filled.triangles - first_triangle), triangles);
      const auto vertex_count = static_cast<uint32_t>(listed_);
      if (!valid_ || memory_.marks[0] != kUnmarked || vertex_count > info.max_vertices ||
          filled.vertex_indices + vertex_count > limits.vertex_indices) {
        return false;
      }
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
  static constexpr uint32_t kUnmarked = UINT32_MAX;
  /// More than a meshlet can list, and a multiple of 256: a mark's low byte is its place.
  static constexpr uint32_t kMarkStep = 4 * kMaxMeshletSize;

  /// Bytes are widened in whole vectors, whose end may lie past the meshlet's. As words, they come
  /// back from the stack without a stall if a compiler has to put them there.
  static constexpr size_t kWidened = 16;
  using Symbols = std::array<uint32_t, kMaxMeshletSize + 2 * kWidened>;

  /// The op and the pattern of each of a meshlet's triangles, or null if the stream runs out.
  const uint32_t* readSymbols(size_t count, Symbols& room) {
    // Without seams a byte has two ops, the low half first, and the meshlet before may leave one.
    const size_t spare = spare_op_;
    const size_t size = kSeams ? count : (count - spare + 1) / 2;
    const uint8_t* bytes = streams_[kSeams ? kSeamOps : kPackedOps].take(size);
    if (bytes == nullptr) return nullptr;
    bytes -= spare;
    for (size_t i = 0, end = padTo(size + spare, kWidened); i < end; ++i) {
      if constexpr (kSeams) {
        room[i] = bytes[i];
      } else {
        room[2 * i] = bytes[i] & 15;
        room[2 * i + 1] = bytes[i] >> 4;
      }
    }
    spare_op_ = kSeams ? 0 : (spare + count) % 2;
    return room.data() + spare;
  }

  /// This pattern and the next two replace both ends with new wedges, as on crossing a seam.
  static constexpr uint32_t kNewEndsPattern = 3;
  static_assert(kWedgePatterns[kNewEndsPattern] == 9 * kNewWedge + 3 * kNewWedge);

  /// Finds a meshlet's list of vertices, and its corners as vertices and as places in the list.
  MESHBAKE_FLATTEN void walk(std::span<const uint32_t> symbols, uint16_t* corners,
                             uint8_t* places) {
    first_mark_ -= kMarkStep;
    listed_ = 0;
    std::array<uint32_t, kMaxMeshletSize + 3> stack;
    uint32_t* top = stack.data();  // Past the last gate.
    for (const uint32_t symbol : symbols) {
      // The two commonest kinds of triangle keep their gate's ends, and each gets a copy of
      // attach() without the other cases.
      constexpr uint32_t kLowBits = 3;
      const bool seeded = top == stack.data();
      if (!seeded && symbol < kLocal) {
        top = attachPlainly(symbol & kLowBits, kSameWedge, top - 1, corners, places);
      } else if (!seeded && (symbol & ~(kNewWedge << 4 | kLowBits)) == kLeft) [[likely]] {
        top = attachPlainly(kLeft | (symbol & kLowBits), kSeams ? symbol >> 4 & kNewWedge : 0,
                            top - 1, corners, places);
      } else {
        top = attachAny(seeded, symbol, top, corners, places);
      }
      corners += 3;
      places += 3;
    }
  }

  MESHBAKE_ALWAYS_INLINE uint32_t* attachPlainly(uint32_t op, uint32_t wedge, uint32_t* top,
                                                 uint16_t* corners, uint8_t* places) {
    const uint32_t gate = *top;
    const Gate edge = walker_.edge(gate);
    writeEnds(edge.ends, corners, places);
    return attach(gate, edge, edge.ends, op, wedge, listed_, top, corners, places);
  }

  void writeEnds(Ends ends, uint16_t* corners, uint8_t* places) const {
    std::memcpy(corners, &ends, sizeof ends);
    const uint32_t* const marks = memory_.marks;
    places[0] = marks[ends.a()];
    places[1] = marks[ends.b()];
  }

  MESHBAKE_NEVER_INLINE MESHBAKE_FLATTEN uint32_t* attachAny(bool seeded, uint32_t symbol,
                                                             uint32_t* top, uint16_t* corners,
                                                             uint8_t* places) {
    if (seeded) *top++ = readSeed();
    const uint32_t gate = *--top;
    const Gate edge = walker_.edge(gate);
    Ends ends = edge.ends;
    uint32_t wedge = kSeams ? symbol >> 4 : 0;  // The first patterns change only the apex.
    const size_t listed = listed_;
    if (wedge / 3 == kNewEndsPattern / 3 && walker_.vertexCount() + 2 <= most_vertices_) {
      const uint32_t a = walker_.addGateStart(edge);
      const uint32_t b = walker_.addGateEnd(edge, a);
      ends = {a, b};
      listNew(a);
      listNew(b);
      wedge -= kNewEndsPattern;
    } else if (wedge > kOtherWedge || seeded) {
      if (wedge > kOtherWedge) wedge = readGateWedges(wedge, edge, ends);
      list(ends.a());
      list(ends.b());
    }
    writeEnds(ends, corners, places);
    return attach(gate, edge, ends, symbol & 15, wedge, listed, top, corners, places);
  }

  /// Reads the apex of a triangle whose corners a and b are listed, and whose gate is at `top`.
  /// A local reference counts back from `listed`. Returns the new top of the stack.
  MESHBAKE_ALWAYS_INLINE uint32_t* attach(uint32_t gate, Gate edge, Ends ends, uint32_t op,
                                          uint32_t wedge, size_t listed, uint32_t* top,
                                          uint16_t* corners, uint8_t* places) {
    uint32_t c = 0;
    if (op >= kLeft) {
      const size_t side = op >> 1 & 1;
      c = readApex(wedge, walker_.beyond(gate, side), edge, ends);
      walker_.close(gate, side, ends, c);
      places[2] = list(c);
    } else if (op < kLocal) {
      if (!hasRoom()) return top;
      c = walker_.addApexPoint(edge, ends);
      top += (op & kPushLeft) >> 1;
      *top = walker_.split(gate, ends, c, false);
      places[2] = listNew(c);
    } else {
      c = readApex(wedge, readReference(op & ~3U, listed), edge, ends);
      top += (op & kPushLeft) >> 1;
      *top = walker_.split(gate, ends, c, true);
      places[2] = list(c);
    }
    corners[2] = c;
    return top + (op & kPushRight);
  }

  MESHBAKE_ALWAYS_INLINE uint32_t readApex(uint32_t wedge, uint32_t predicted, Gate edge,
                                           Ends ends) {
    if (wedge == kSameWedge) return predicted;
    if (wedge == kOtherWedge) return readOtherWedge(predicted);
    return hasRoom() ? walker_.addApexWedge(predicted, edge, ends) : predicted;
  }

  /// Appends a vertex to the meshlet's list, unless it is there. Returns its mark.
  uint32_t list(uint32_t vertex) {
    const uint32_t next = first_mark_ + static_cast<uint32_t>(listed_);
    const uint32_t old = memory_.marks[vertex];
    list_[listed_] = vertex + to_page_;
    listed_ += old > next ? 1 : 0;
    return memory_.marks[vertex] = std::min(old, next);
  }

  /// The same for one that has just been made.
  uint32_t listNew(uint32_t vertex) {
    list_[listed_] = vertex + to_page_;
    return memory_.marks[vertex] = first_mark_ + static_cast<uint32_t>(listed_++);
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
  uint32_t readGateWedges(uint32_t pattern, Gate edge, Ends& ends) {
    uint32_t a = ends.a();
    uint32_t b = ends.b();
    const uint32_t wedges =
        pattern == kPatternEscape ? streams_[kSeeds].byte() : kWedgePatterns[pattern];
    if (wedges / 9 == kNewWedge && hasRoom()) a = walker_.addGateStart(edge);
    if (wedges / 9 == kOtherWedge) a = readOtherWedge(a);
    if (wedges / 3 % 3 == kNewWedge && hasRoom()) b = walker_.addGateEnd(edge, a);
    if (wedges / 3 % 3 == kOtherWedge) b = readOtherWedge(b);
    ends = {a, b};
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
      return distance < listed ? static_cast<uint16_t>(list_[listed - 1 - distance] - to_page_)
                               : invalid();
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
  uint32_t to_page_ = segment_.first_vertex - 1;  ///< Added to a vertex in the list.
  /// A listed vertex's mark is this plus its place. Each meshlet's are below all before.
  uint32_t first_mark_ = 0;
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
