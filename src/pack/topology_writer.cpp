// The inverse of reader/topology_reader.cpp. Both drive a Walker through the same steps.

#include "pack/topology_writer.hpp"

#include <algorithm>
#include <cstring>
#include "base/choose.hpp"
#include "compiler/hints.hpp"

namespace meshbake {
namespace {

using namespace format;

/// Which triangles of a meshlet meet at which edges, by position. Corner 4t + k is corner k of
/// triangle t, and stands also for the edge from there to the next corner.
class MeshletEdges {
 public:
  static constexpr uint32_t kOutside = 4 * kMaxMeshletSize;  ///< A corner of no triangle.

  static constexpr uint32_t next(uint32_t corner) {
    return (corner & ~3U) | (9 >> (corner & 3) * 2 & 3);
  }
  static constexpr uint32_t previous(uint32_t corner) {
    return (corner & ~3U) | (18 >> (corner & 3) * 2 & 3);
  }

  /// `points` gives each vertex of the meshlet a number below 256 for its position.
  void build(std::span<const uint8_t> corners, const uint8_t* points) {
    // The table is never cleared: an entry counts only if the edge that it names is the right one.
    thread_local std::vector<uint16_t> table(size_t{1} << 16);
    uint16_t* const edges = table.data();
    const auto end = static_cast<uint32_t>(corners.size() / 3 * 4);
    std::fill(keys_.data() + end, keys_.data() + std::max(end, end_), 0);
    end_ = end;
    for (uint32_t corner = 0, i = 0; corner < end; corner += 4, i += 3) {
      const std::array<uint32_t, 4> p = {points[corners[i]], points[corners[i + 1]],
                                         points[corners[i + 2]], points[corners[i]]};
      for (uint32_t k = 0; k < 3; ++k) {
        vertices_[corner + k] = corners[i + k];
        keys_[corner + k] = static_cast<uint16_t>(p[k] << 8 | p[k + 1]);
        edges[keys_[corner + k]] = static_cast<uint16_t>(corner + k);
      }
    }
    for (uint32_t corner = 0; corner < end; corner += 4) {
      for (uint32_t k = corner; k < corner + 3; ++k) {
        const uint16_t reverse = std::rotl(keys_[k], 8);
        const uint32_t found = edges[reverse];
        across_[k] = static_cast<uint16_t>(choose(keys_[found] != reverse, kOutside, found));
      }
    }
    size_t border_size = 0;
    for (uint32_t corner = 0; corner < end; corner += 4) {
      for (uint32_t k = corner; k < corner + 3; ++k) {
        border_[border_size] = static_cast<uint16_t>(k);
        border_size += across_[k] / kOutside;
      }
    }
    border_size_ = border_size;
  }

  /// The corners whose edges have no neighbour.
  [[nodiscard]] std::span<const uint16_t> border() const { return {border_.data(), border_size_}; }
  [[nodiscard]] uint32_t vertex(uint32_t corner) const { return vertices_[corner]; }
  /// The same edge in the neighbouring triangle, or kOutside.
  [[nodiscard]] uint32_t across(uint32_t corner) const { return across_[corner]; }

 private:
  std::array<uint16_t, kOutside> vertices_;
  uint32_t end_ = 0;
  std::array<uint16_t, kOutside> keys_ = {};  ///< An edge's two points; 0 for no edge.
  std::array<uint16_t, kOutside> across_, border_;
  size_t border_size_ = 0;
};

/// The inverse of kWedgePatterns.
constexpr auto kPatternOf = [] {
  std::array<uint8_t, 27> patterns = {};
  patterns.fill(kPatternEscape);
  for (uint8_t i = 0; i < kPatternEscape; ++i) patterns[kWedgePatterns[i]] = i;
  return patterns;
}();

template <bool kSeams>
class TopologyWriter {
 public:
  TopologyWriter(const Patch& patch, size_t triangles, StreamWriters& streams, WrittenTopology& out)
      : patch_(patch),
        streams_(streams),
        out_(out),
        newest_(out.vertex_links.size()),
        leaving_(out.vertex_links.size()),
        edges_(3 * triangles + 1),
        walker_({out.vertex_links.data(), out.point_links.data(), newest_.data(), leaving_.data(),
                 edges_.data()}),
        vertex_ids_(patch.vertexCount(), 0),
        points_(patch.sources.size(), PointState{}),
        ops_(triangles + 1, 0) {}

  void writeMeshlet(std::span<const uint32_t> vertices, std::span<const uint8_t> corners,
                    bool keep_order) {
    const auto count = static_cast<uint32_t>(corners.size() / 3);
    streams_[kTriangleCounts].byte(count - 1);
    load(vertices);
    mesh_.build(corners, local_points_.data());
    std::fill_n(done_.begin(), count, 0);
    done_[MeshletEdges::kOutside / 4] = 1;
    begin_ = written_;
    end_ = written_ + count;
    if (keep_order) {
      writeInOrder(count);
    } else {
      writeByWalking(count);
    }
    listMeshlet(vertices, count);
  }

  void finish() {
    ByteWriter& stream = streams_[kSeams ? kSeamOps : kPackedOps];
    uint8_t* out = stream.room(written_);
    const uint16_t* ops = ops_.data();
    for (size_t i = 0, count = written_; i < count; i += kSeams ? 1 : 2) {
      *out++ = static_cast<uint8_t>(kSeams ? ops[i] : ops[i] | ops[i + 1] << 4);
    }
    stream.advanceTo(out);
    out_.connectivity = {walker_.pointCount(), walker_.vertexCount(),    written_,
                         walker_.pointLinks(), out_.vertex_links.data(), out_.corners.data()};
  }

 private:
  struct PointState {
    uint16_t id = 0;     ///< In the segment, or 0.
    uint16_t local = 0;  ///< The first vertex at it in the last meshlet that had it.
  };
  struct LocalVertex {
    uint32_t patch_vertex;
    PointState* point;
    uint32_t id;     ///< In the segment, or 0.
    uint32_t place;  ///< In the reader's list of the meshlet's vertices, from 1, or 0.
  };
  /// A gate on the stack, the corner behind it, and the bit of the op that pushed it.
  struct Pending {
    uint32_t gate, corner, op, bit;
  };

  void load(std::span<const uint32_t> vertices) {
    placed_ = 0;
    const size_t count = vertices.size();
    for (size_t i = 0; i < count; ++i)
      locals_[i] = {vertices[i], &points_[patch_.point_of[vertices[i]]], vertex_ids_[vertices[i]],
                    0};
    for (size_t i = count; i-- > 0;) locals_[i].point->local = static_cast<uint16_t>(i);
    for (size_t i = 0; i < count; ++i)
      local_points_[i] = static_cast<uint8_t>(kSeams ? locals_[i].point->local : i);
    std::fill_n(placed_at_point_.begin(), count, nullptr);
  }

  void listMeshlet(std::span<const uint32_t> vertices, uint32_t count) {
    WrittenMeshlets& out = out_.meshlets;
    desc_.vertexCount = placed_;
    desc_.primCount = count;
    out.descs.push_back(desc_);
    for (size_t i = 0; i < vertices.size(); ++i) {
      out.vertex_indices[desc_.vertexBegin + locals_[i].place - 1] = vertex_ids_[vertices[i]] =
          locals_[i].id;
    }
    uint8_t* corners = &out.corners[desc_.primBegin];
    const size_t padded = padTo(uint64_t{3} * count, 4);
    std::fill_n(corners + padded - 4, 4, 0);
    std::transform(places_.begin(), places_.begin() + size_t{3} * count, corners,
                   [](uint32_t place) { return static_cast<uint8_t>(place - 1); });
    desc_.vertexBegin += placed_;
    desc_.primBegin += padded;
  }

  LocalVertex& at(uint32_t corner) { return locals_[mesh_.vertex(corner)]; }
  [[nodiscard]] bool isDone(uint32_t corner) const { return done_[corner / 4] != 0; }

  /// Whether the reader already has an open edge for this corner's.
  bool isAttached(uint32_t corner) {
    const uint32_t start = at(corner).point->id;
    if (start == 0) return false;
    const Gate edge = walker_.edge(walker_.leaving(start));
    return walker_.point(edge.ends.a()) == start && edge.ends.b() != 0 &&
           walker_.point(edge.ends.b()) == at(MeshletEdges::next(corner)).point->id;
  }

  /// Starts where it is cheapest: on an open edge, else on the meshlet's border, else anywhere.
  void writeByWalking(uint32_t count) {
    const auto walk_from = [&](uint32_t corner) {
      for (Pending next = {writeSeed(corner), corner, 0, 0};; next = stack_[--depth_]) {
        if (isDone(next.corner)) {
          ops_[next.op] ^= next.bit;  // It was reached another way, so the push is taken back.
        } else {
          writeTriangle(next.gate, next.corner, [&](uint32_t to) { return !isDone(to); });
        }
        if (depth_ == 0) break;
      }
    };
    for (const bool any : {false, true}) {
      for (const uint32_t corner : mesh_.border()) {
        if (written_ == end_) return;
        if (!isDone(corner) && (any || isAttached(corner))) walk_from(corner);
      }
    }
    for (uint32_t t = 0; t < count && written_ < end_; ++t) {
      if (!isDone(4 * t)) walk_from(4 * t);
    }
  }

  void writeInOrder(uint32_t count) {
    for (uint32_t t = 0; t < count; ++t) {
      Pending next = {0, 4 * t + 2, 0, 0};
      if (depth_ > 0) {
        next = stack_[--depth_];
      } else {
        while (next.corner % 4 != 0 && !isAttached(next.corner)) --next.corner;
        next.gate = writeSeed(next.corner);
      }
      writeTriangle(next.gate, next.corner,
                    [&](uint32_t to) { return to / 4 == t + 1 && !isDone(to) && depth_ == 0; });
    }
  }

  /// kLocal or kFar, for a vertex whose point the reader has.
  [[nodiscard]] uint32_t referenceKind(const LocalVertex& v) const {
    return v.place != 0 || placed_at_point_[v.point->local] != nullptr ? kLocal : kFar;
  }

  /// Returns the vertex that the reader will take it to mean.
  uint32_t writeReference(const LocalVertex& v) {
    if (referenceKind(v) == kLocal) {
      const LocalVertex& named = v.place != 0 ? v : *placed_at_point_[v.point->local];
      streams_[kLocalRefs].byte(placed_ - named.place);
      return named.id;
    }
    streams_[kFarRefs].varint(zigzag(v.point->id - far_point_));
    far_point_ = v.point->id;
    return walker_.newest(v.point->id);
  }

  static uint32_t wedgeOf(const LocalVertex& v, uint32_t predicted) {
    if (!kSeams || v.id == predicted) return kSameWedge;
    return v.id == 0 ? kNewWedge : kOtherWedge;
  }

  void writeOtherWedge(const LocalVertex& v) {
    uint32_t rank = 0;
    for (uint32_t id = walker_.newest(v.point->id); id != v.id && rank < kWedgeRanks; ++rank) {
      id = walker_.sibling(id);
    }
    streams_[kWedgeRefs].varint(rank < kWedgeRanks ? rank : rank + walker_.vertexCount() - v.id);
  }

  void name(LocalVertex& v, uint32_t id) {
    v.id = id;
    v.point->id = walker_.point(id);
    out_.patch_vertices[id] = v.patch_vertex;
  }

  /// Brings the reader from the vertex that it predicts to `v`; `add` makes a new one.
  template <class Add>
  uint32_t settle(LocalVertex& v, uint32_t predicted, const Add& add) {
    const uint32_t wedge = wedgeOf(v, predicted);
    if (wedge == kNewWedge) name(v, add());
    if (wedge == kOtherWedge) writeOtherWedge(v);
    return wedge;
  }

  void writeSeedVertex(LocalVertex& v, uint32_t near) {
    if (v.point->id == 0) return name(v, walker_.addSeedVertex(0, near));
    const uint32_t wedge =
        settle(v, writeReference(v), [&] { return walker_.addSeedVertex(v.point->id, near); });
    if (kSeams) streams_[kSeeds].byte(wedge);
  }

  uint32_t writeSeed(uint32_t corner) {
    seeded_ = true;
    LocalVertex& a = at(corner);
    LocalVertex& b = at(MeshletEdges::next(corner));
    const auto kind = [&](const LocalVertex& v) {
      return v.point->id == 0 ? 0 : referenceKind(v) / 4;
    };
    if (isAttached(corner)) {
      streams_[kSeeds].byte(kAttachedSeed + kind(a));
      writeReference(a);
      return walker_.leaving(a.point->id);
    }
    streams_[kSeeds].byte(3 * kind(a) + kind(b));
    writeSeedVertex(a, walker_.vertexCount());
    writeSeedVertex(b, a.id);
    return walker_.openGate(a.id, b.id);
  }

  void place(LocalVertex& v) {
    placed_ += v.place == 0 ? 1 : 0;
    v.place = choose(v.place == 0, placed_, v.place);
    if (kSeams) placed_at_point_[v.point->local] = &v;
  }

  /// `wanted(corner)` says whether to go on to a neighbour.
  template <class Wanted>
  MESHBAKE_ALWAYS_INLINE void writeTriangle(uint32_t gate, uint32_t corner, const Wanted& wanted) {
    done_[corner / 4] = 1;
    const uint32_t second = MeshletEdges::next(corner);
    const uint32_t third = MeshletEdges::previous(corner);
    LocalVertex& a = at(corner);
    LocalVertex& b = at(second);
    LocalVertex& c = at(third);
    const Gate edge = walker_.edge(gate);
    uint32_t wedges = 9 * settle(a, edge.ends.a(), [&] { return walker_.addGateStart(edge); });
    wedges += 3 * settle(b, edge.ends.b(), [&] { return walker_.addGateEnd(edge, a.id); });
    const Ends ends = {a.id, b.id};
    const bool new_ends = seeded_ || wedges != 0;
    seeded_ = false;
    const auto settle_apex = [&](uint32_t predicted) {
      wedges += settle(c, predicted, [&] { return walker_.addApexWedge(predicted, edge, ends); });
    };
    const auto push = [&](uint32_t new_gate, uint32_t from, uint32_t bit) {
      const uint32_t to = mesh_.across(from);
      const uint32_t go = wanted(to) ? 1 : 0;
      stack_[depth_] = {new_gate, to, written_, bit};
      depth_ += go;
      return go * bit;
    };

    const uint32_t point = c.point->id;
    uint32_t op = kNew;
    if (point != 0 && walker_.point(walker_.beyond(gate, kRightSide)) == point) {
      settle_apex(walker_.beyond(gate, kRightSide));
      walker_.close(gate, kRightSide, ends, c.id);
      op = kRight + push(gate, third, 1);
    } else if (point != 0 && walker_.point(walker_.beyond(gate, kLeftSide)) == point) {
      settle_apex(walker_.beyond(gate, kLeftSide));
      walker_.close(gate, kLeftSide, ends, c.id);
      op = kLeft + push(gate, second, 1);
    } else {
      if (point == 0) {
        name(c, walker_.addApexPoint(edge, ends));
      } else {
        op = referenceKind(c);
        settle_apex(writeReference(c));
      }
      const uint32_t right = walker_.split(gate, ends, c.id, point != 0);
      op += push(gate, third, kPushLeft);
      op += push(right, second, kPushRight);
    }
    if (kSeams) {
      op |= kPatternOf[wedges] << 4;
      if (kPatternOf[wedges] == kPatternEscape) streams_[kSeeds].byte(wedges);
    }
    if (new_ends) place(a), place(b);
    place(c);
    uint16_t* corners = &out_.corners[size_t{3} * written_];
    corners[0] = a.id, corners[1] = b.id, corners[2] = c.id;
    uint16_t* places = &places_[size_t{3} * (written_ - begin_)];
    places[0] = a.place, places[1] = b.place, places[2] = c.place;
    ops_[written_++] = static_cast<uint16_t>(op);
  }

  const Patch& patch_;
  StreamWriters& streams_;
  WrittenTopology& out_;
  Array<uint16_t> newest_;
  Array<uint32_t> leaving_;
  Array<Edge> edges_;
  Walker<kSeams> walker_;
  Array<uint16_t> vertex_ids_;  ///< Per vertex of the patch, its number in the segment or 0.
  Array<PointState> points_;    ///< Per point of the patch.
  Array<uint16_t> ops_;         ///< Not bytes, whose stores could alias anything.
  uint32_t written_ = 0;
  uint32_t far_point_ = 0;

  // Of the current meshlet.
  MeshletDesc desc_ = {};
  uint32_t begin_ = 0;
  uint32_t end_ = 0;
  uint32_t placed_ = 0;
  uint32_t depth_ = 0;
  bool seeded_ = false;  ///< Whether the next triangle's gate is a seed.
  MeshletEdges mesh_;
  std::array<LocalVertex, kMaxMeshletSize> locals_;
  std::array<uint8_t, kMaxMeshletSize> local_points_;
  std::array<const LocalVertex*, kMaxMeshletSize> placed_at_point_;
  std::array<uint16_t, kMaxMeshletSize + 1> done_;
  std::array<uint16_t, size_t{3} * kMaxMeshletSize> places_;  ///< Of the corners that are written.
  std::array<Pending, kMaxMeshletSize + 3> stack_;
};

}  // namespace

MbCounts countMeshlets(const Meshlets& meshlets, std::span<const uint32_t> chosen) {
  MbCounts counts = {};
  for (const uint32_t m : chosen) {
    const MeshletDesc& desc = meshlets.descs[m];
    addCounts(counts,
              {1, 0, desc.vertexCount, desc.primCount, padTo(uint64_t{3} * desc.primCount, 4)});
  }
  return counts;
}

WrittenTopology writeTopology(const Patch& patch, const Meshlets& meshlets,
                              std::span<const uint32_t> chosen, bool keep_order,
                              StreamWriters& streams) {
  const MbCounts counts = countMeshlets(meshlets, chosen);
  const size_t triangles = counts.triangles;
  const bool seams = patch.sources.size() != patch.vertexCount();
  const size_t most = std::min(patch.vertexCount(), kMaxSegmentVertices) + 1;
  WrittenTopology out = {
      Array<Links>(most),
      Array<Links>(seams ? most : 1),
      Array<uint16_t>(3 * triangles),
      Array<uint32_t>(most),
      {},
      {{}, Array<uint16_t>(counts.vertex_indices), Array<uint8_t>(counts.triangle_bytes)}};
  streams[kSeeds].byte(seams ? uint32_t{kHasSeams} : 0);
  const auto write = [&](auto writer) {
    for (const uint32_t m : chosen) {
      writer.writeMeshlet(meshlets.vertices(m), meshlets.corners(m), keep_order);
    }
    writer.finish();
  };
  if (seams) {
    write(TopologyWriter<true>(patch, triangles, streams, out));
  } else {
    write(TopologyWriter<false>(patch, triangles, streams, out));
  }
  return out;
}

}  // namespace meshbake
