#include "reader/topology_reader.hpp"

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
    ops_ = streams_[kSeams ? kSeamOps : kPackedOps];
    for (uint32_t m = 0; m < segment_.meshlet_count; ++m) {
      const uint32_t count = streams_[kTriangleCounts].byte() + 1;
      const uint64_t bytes = padTo(uint64_t{3} * count, 4);
      if (count > info.max_triangles || filled.triangles + count > limits.triangles ||
          filled.triangle_bytes + bytes > limits.triangle_bytes) {
        return false;
      }
      uint16_t* vertices = out.vertex_indices + filled.vertex_indices;
      uint8_t* triangles = out.triangles + filled.triangle_bytes;
      std::memset(triangles + bytes - 4, 0, 4);
      const uint32_t vertex_count = readMeshlet(
          count, vertices, triangles, memory_.corners + 3 * (filled.triangles - first_triangle));
      if (!valid_ || vertex_count > info.max_vertices ||
          filled.vertex_indices + vertex_count > limits.vertex_indices) {
        return false;
      }
      for (uint32_t i = 0; i < vertex_count; ++i) vertices[i] += segment_.first_vertex - 1;
      out.meshlets[filled.meshlets++] = {vertex_count, count,
                                         static_cast<uint32_t>(filled.vertex_indices),
                                         static_cast<uint32_t>(filled.triangle_bytes)};
      filled.vertex_indices += vertex_count;
      filled.triangles += count;
      filled.triangle_bytes += bytes;
    }
    streams_[kSeams ? kSeamOps : kPackedOps] = ops_;
    connectivity = {walker_.pointCount(),
                    walker_.vertexCount(),
                    static_cast<uint32_t>(filled.triangles - first_triangle),
                    walker_.pointLinks(),
                    memory_.walker.vertices,
                    memory_.corners};
    return walker_.vertexCount() == segment_.vertex_count;
  }

 private:
  /// Returns the number of vertices.
  uint32_t readMeshlet(uint32_t count, uint16_t* vertices, uint8_t* triangles, uint16_t* corners) {
    // A vertex's mark is its place among all the segment's vertex indices, from 1.
    uint32_t* const marks = memory_.marks;
    const uint32_t base = mark_base_;
    uint32_t vertex_count = 0;
    const auto local = [&](uint32_t vertex) {
      // An older mark wraps around to more than any count.
      const uint32_t place = std::min(marks[vertex] - base, vertex_count);
      marks[vertex] = base + place;
      vertices[place] = vertex;
      vertex_count = std::max(vertex_count, place + 1);
      return place;
    };

    /// A gate, and the places of its ends in the meshlet.
    struct Pending {
      uint32_t gate;
      uint32_t a, b;
    };
    std::array<Pending, kMaxMeshletSize + 3> stack;
    std::array<uint16_t, 3 * kMaxMeshletSize> places;
    Pending* top = stack.data();
    for (uint32_t t = 0; t < count; ++t, corners += 3) {
      const bool seeded = top == stack.data();
      const uint32_t gate = seeded ? readSeed({vertices, vertex_count}) : (--top)->gate;
      const uint32_t symbol = readSymbol();
      const uint32_t op = symbol & 15;
      const Edge& edge = walker_.edge(gate);
      uint32_t a = edge.a;
      uint32_t b = edge.b;
      uint32_t c = 0;
      uint32_t apex_wedge = kSameWedge;
      if (kSeams && symbol >= 16) apex_wedge = readGateWedges(symbol >> 4, edge, a, b);
      const uint32_t placed = vertex_count;
      const bool moved = seeded || (kSeams && symbol >= 16);
      const uint32_t place_a = moved ? local(a) : top->a;
      const uint32_t place_b = moved ? local(b) : top->b;
      const auto apex = [&](uint32_t predicted) {
        if (apex_wedge == kSameWedge) return predicted;
        if (apex_wedge == kOtherWedge) return readOtherWedge(predicted);
        return hasRoom() ? walker_.addApexWedge(predicted, edge, a, b) : predicted;
      };

      uint32_t place_c = 0;
      if (op >= kRight) {
        c = apex(walker_.rightOf(edge));
        walker_.closeRight(gate, a, b, c);
        place_c = local(c);
        *top = {gate, place_a, place_c};
        top += op & 1;
      } else if (op >= kLeft) {
        c = apex(walker_.leftOf(edge));
        walker_.closeLeft(gate, a, b, c);
        place_c = local(c);
        *top = {gate, place_c, place_b};
        top += op & 1;
      } else {
        uint32_t right = 0;
        if (op < kLocal) {
          if (!hasRoom()) return 0;
          c = walker_.addApexPoint(edge, a, b);
          right = walker_.split(gate, a, b, c, false);
        } else {
          c = apex(readReference(op & ~3U, {vertices, placed}));
          right = walker_.split(gate, a, b, c, true);
        }
        place_c = local(c);
        *top = {gate, place_a, place_c};
        top += (op & kPushLeft) >> 1;
        *top = {right, place_c, place_b};
        top += op & kPushRight;
      }
      corners[0] = a, corners[1] = b, corners[2] = c;
      places[size_t{3} * t] = place_a, places[3 * t + 1] = place_b, places[3 * t + 2] = place_c;
    }
    // Last, because after a store of bytes a compiler must assume that anything has changed.
    std::transform(places.data(), places.data() + size_t{3} * count, triangles,
                   [](uint16_t place) { return static_cast<uint8_t>(place); });
    mark_base_ += vertex_count;
    valid_ = valid_ && marks[0] == 0;
    return vertex_count;
  }

  uint32_t readSymbol() {
    if constexpr (kSeams) return ops_.byte();
    // Two ops a byte, the low half first.
    const uint32_t pair = ops_.data[std::min(ops_.position - odd_, ops_.size)];
    const uint32_t op = (pair >> (4 * odd_)) & 15;
    odd_ ^= 1;
    ops_.position += odd_;
    return op;
  }

  bool hasRoom() {
    const bool room = walker_.vertexCount() < segment_.vertex_count;
    if (!room) valid_ = false;
    return room;
  }

  uint32_t invalid() {
    valid_ = false;
    return 0;
  }

  /// Replaces the ends of the gate, and returns the wedge of the apex.
  uint32_t readGateWedges(uint32_t pattern, const Edge& edge, uint32_t& a, uint32_t& b) {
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

  /// A vertex of this meshlet, or the newest one at any point of the segment.
  uint32_t readReference(uint32_t op, std::span<const uint16_t> vertices) {
    if (op == kLocal) {
      const uint32_t distance = streams_[kLocalRefs].byte();
      return distance < vertices.size() ? vertices[vertices.size() - 1 - distance] : invalid();
    }
    far_point_ += unzigzag(streams_[kFarRefs].varint());
    return far_point_ - 1 < walker_.pointCount() ? walker_.newest(far_point_) : invalid();
  }

  uint32_t readSeedVertex(uint32_t op, std::span<const uint16_t> vertices, uint32_t near) {
    if (op == kNew) return hasRoom() ? walker_.addSeedVertex(0, near) : 0;
    const uint32_t predicted = readReference(op, vertices);
    const uint32_t wedge = kSeams ? streams_[kSeeds].byte() : kSameWedge;
    if (wedge == kSameWedge) return predicted;
    if (wedge == kOtherWedge) return readOtherWedge(predicted);
    return hasRoom() ? walker_.addSeedVertex(walker_.point(predicted), near) : 0;
  }

  uint32_t readSeed(std::span<const uint16_t> vertices) {
    const uint32_t seed = streams_[kSeeds].byte();
    if (seed >= kAttachedSeed) {
      return walker_.leaving(walker_.point(readReference((seed - kAttachedSeed) * 4, vertices)));
    }
    const uint32_t a = readSeedVertex(seed / 3 * 4, vertices, walker_.vertexCount());
    const uint32_t b = readSeedVertex(seed % 3 * 4, vertices, a);
    return walker_.openGate(a, b);
  }

  const MbSegment& segment_;
  Streams& streams_;
  TopologyMemory memory_;
  Walker<kSeams> walker_;
  ByteReader ops_;
  uint32_t odd_ = 0;
  uint32_t mark_base_ = 1;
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
