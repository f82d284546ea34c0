#pragma once

// The model of a segment's surface that the topology encoder and decoder both keep. It follows
// Edgebreaker (Rossignac 1999): each triangle is attached to an open edge, its gate. Here the open
// edges outlive their meshlet, so a meshlet that leans on an earlier one needs no indices for it.
//
// A point is a position; the vertices (wedges) at a point differ in their other attributes. Both
// count from 1 in order of first use, and 0 stands for none. The links between edges only guide
// prediction: on a surface that is not a manifold they go wrong in the same way on both sides.

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace meshbake::format {

/// A triangle's op is one of these plus its push bits. kLeft and kRight make a single gate, and
/// have one push bit.
enum Op : uint32_t { kNew = 0, kLocal = 4, kFar = 8, kLeft = 12, kRight = 14 };
inline constexpr uint32_t kPushRight = 1;
inline constexpr uint32_t kPushLeft = 2;

/// Which vertex a corner has at its point.
enum Wedge : uint32_t { kSameWedge, kNewWedge, kOtherWedge };
inline constexpr uint32_t kWedgeRanks = 8;  ///< Older wedges are named by their distance instead.

/// The wedges of corners a, b and c, as 9a + 3b + c, that the high half of a seam op stands for.
inline constexpr uint8_t kWedgePatterns[] = {0,  1,  2,  12, 13, 14, 15, 16,
                                             17, 21, 22, 23, 24, 25, 26};
inline constexpr uint32_t kPatternEscape = 15;

/// A seed byte below kAttachedSeed makes a new gate: it is 3a + b, with Op / 4 for each end.
/// From there on it is kAttachedSeed + Op / 4 for a point, and takes the open edge that leaves it.
inline constexpr uint32_t kAttachedSeed = 9;

/// How a vertex relates to the three that predict it.
enum class Birth : uint16_t {
  kApex,       ///< Across the gate a-b from o; if o is a, the gate has no triangle behind it.
  kSeamStart,  ///< Replaces a at the start of the gate a-b, or has no gate.
  kSeamEnd,    ///< Replaces b at the end of a gate that was o-b and now starts at a.
};

struct Links {
  uint16_t a, b, o;
  uint16_t sibling;  ///< The vertex made before it at its point.
  uint16_t point;    ///< Like `birth`, only of a vertex.
  Birth birth;
};

inline constexpr size_t kLeftSide = 0;
inline constexpr size_t kRightSide = 1;

/// Two vertices or points, a and b, in one word. A walk reads back what it has just stored, and a
/// CPU stalls on a load that is wider than the store.
class Ends {
 public:
  Ends() = default;
  Ends(uint32_t a, uint32_t b) : word_(a | b << 16) {}

  /// a on the left, b on the right.
  [[nodiscard]] uint32_t on(size_t side) const { return word_ >> (16 * side) & 0xFFFF; }
  [[nodiscard]] uint32_t a() const { return on(kLeftSide); }
  [[nodiscard]] uint32_t b() const { return on(kRightSide); }
  void set(size_t side, uint32_t id) { word_ ^= (on(side) ^ id) << (16 * side); }
  bool operator==(const Ends&) const = default;

 private:
  uint32_t word_;
};

/// An edge from a to b that waits for a triangle; the triangle behind it has its apex at o.
struct Gate {
  Ends ends;
  uint32_t o;
};
struct Edge {
  Ends ends;
  uint32_t o;
  /// The previous edge and the next: an array, so that a side is chosen without a branch.
  std::array<uint32_t, 2> beside;
};

/// Room for a segment: an entry per vertex and one more in all but `edges`, which needs three per
/// triangle and one more.
struct WalkerMemory {
  Links* vertices;
  Links* points;
  uint16_t* newest;   ///< Per point, its newest vertex.
  uint32_t* leaving;  ///< Per point, the newest edge that starts there.
  Edge* edges;
};

/// Without seams each point has one vertex, of the same number.
template <bool kSeams>
class Walker {
 public:
  explicit Walker(const WalkerMemory& memory) : m_(memory) {
    m_.vertices[0] = m_.points[0] = {};
    m_.edges[0] = {};
    m_.newest[0] = 0;
    m_.leaving[0] = 0;
  }

  [[nodiscard]] uint32_t vertexCount() const { return static_cast<uint32_t>(vertex_count_); }
  [[nodiscard]] uint32_t pointCount() const {
    return static_cast<uint32_t>(kSeams ? point_count_ : vertex_count_);
  }
  [[nodiscard]] const Links* pointLinks() const { return kSeams ? m_.points : m_.vertices; }
  [[nodiscard]] Gate edge(uint32_t id) const {
    const Edge& e = m_.edges[id];
    return {e.ends, e.o};
  }
  [[nodiscard]] uint32_t leaving(uint32_t point) const { return m_.leaving[point]; }
  [[nodiscard]] uint32_t sibling(uint32_t vertex) const { return m_.vertices[vertex].sibling; }
  [[nodiscard]] uint32_t point(uint32_t vertex) const {
    return kSeams ? m_.vertices[vertex].point : vertex;
  }
  [[nodiscard]] uint32_t newest(uint32_t point) const { return kSeams ? m_.newest[point] : point; }
  /// The far end of the edge on that side of the gate.
  [[nodiscard]] uint32_t beyond(uint32_t gate, size_t side) const {
    return m_.edges[m_.edges[gate].beside[side]].ends.on(side);
  }

  /// The apex of a triangle on `gate`, whose ends have become a and b, at a point of its own.
  uint32_t addApexPoint(Gate gate, Ends ends) {
    return addPoint(gate, apexLinks(gate, ends), Birth::kApex);
  }
  /// The same at the point of `predicted`.
  uint32_t addApexWedge(uint32_t predicted, Gate gate, Ends ends) {
    return addWedge(point(predicted), apexLinks(gate, ends), Birth::kApex);
  }
  uint32_t addGateStart(Gate gate) {
    return addWedge(point(gate.ends.a()), {gate.ends, gate.ends.a()}, Birth::kSeamStart);
  }
  uint32_t addGateEnd(Gate gate, uint32_t a) {
    return addWedge(point(gate.ends.b()), {{a, gate.ends.b()}, gate.ends.a()}, Birth::kSeamEnd);
  }
  /// An end for openGate(), predicted from the vertex `near`; at a new point if `at` is 0.
  uint32_t addSeedVertex(uint32_t at, uint32_t near) {
    const Gate links = {{near, near}, near};
    return at != 0 ? addWedge(at, links, Birth::kSeamStart)
                   : addPoint(links, links, Birth::kSeamStart);
  }

  /// Makes the edges a-b and b-a, and returns the first.
  uint32_t openGate(uint32_t a, uint32_t b) {
    const uint32_t gate = nextEdge();
    const uint32_t back = nextEdge();
    setEdge(gate, {{a, b}, a}, back, back);
    setEdge(back, {{b, a}, b}, gate, gate);
    m_.leaving[point(a)] = gate;
    m_.leaving[point(b)] = back;
    return gate;
  }

  // Each of these attaches the triangle a, b, c to a gate, and reuses the gate for a new edge.

  /// The gate becomes c-b on the left side, or a-c on the right.
  void close(uint32_t gate, size_t side, Ends ends, uint32_t c) {
    Edge& e = m_.edges[gate];
    const uint32_t far = m_.edges[e.beside[side]].beside[side];
    e.o = ends.on(side);
    ends.set(side, c);
    e.ends = ends;
    e.beside[side] = far;
    m_.edges[far].beside[side ^ 1] = gate;
    // Only on the left does the gate leave c. On the right, the stand-in takes the store.
    m_.leaving[point(c) & (side - 1)] = gate;
  }

  /// The gate becomes a-c, and the result is c-b. If c's point is `old`, its border is cut there;
  /// otherwise it is the last one made.
  uint32_t split(uint32_t gate, Ends ends, uint32_t c, bool old) {
    Edge& e = m_.edges[gate];
    uint32_t& leaving = m_.leaving[old ? point(c) : pointCount()];
    const uint32_t right = nextEdge();
    const uint32_t next = e.beside[kRightSide];
    const uint32_t from_c = old ? leaving : right;
    const uint32_t to_c = old ? m_.edges[from_c].beside[kLeftSide] : gate;
    e.ends = {ends.a(), c};
    e.o = ends.b();
    e.beside[kRightSide] = from_c;
    setEdge(right, {{c, ends.b()}, ends.a()}, to_c, next);
    m_.edges[next].beside[kLeftSide] = right;
    if (old) {
      m_.edges[from_c].beside[kLeftSide] = gate;
      m_.edges[to_c].beside[kRightSide] = right;
    }
    leaving = right;
    return right;
  }

 private:
  static Gate apexLinks(Gate gate, Ends ends) {
    return {ends, ends == gate.ends ? gate.o : ends.a()};
  }

  /// Sets two fields of Links with one store.
  static void setPair(uint16_t& first, Ends pair) { std::memcpy(&first, &pair, sizeof pair); }

  static void setLinks(Links& to, Gate links, uint32_t sibling) {
    setPair(to.a, links.ends);
    setPair(to.o, {links.o, sibling});
  }

  void setEdge(uint32_t id, Gate vertices, uint32_t previous, uint32_t next) {
    Edge& e = m_.edges[id];
    e.ends = vertices.ends;
    e.o = vertices.o;
    e.beside[kLeftSide] = previous;
    e.beside[kRightSide] = next;
  }

  uint32_t nextEdge() { return static_cast<uint32_t>(++edge_count_); }

  /// Makes a point, linked to those of the vertices `near`, and returns its first vertex.
  uint32_t addPoint(Gate near, Gate links, Birth birth) {
    const uint32_t at = pointCount() + 1;
    if constexpr (kSeams) {
      point_count_ = at;
      setLinks(m_.points[at], {{point(near.ends.a()), point(near.ends.b())}, point(near.o)}, 0);
    }
    return addVertex(at, links, birth, 0);
  }

  uint32_t addWedge(uint32_t at, Gate links, Birth birth) {
    return addVertex(at, links, birth, kSeams ? m_.newest[at] : 0);
  }

  uint32_t addVertex(uint32_t at, Gate links, Birth birth, uint32_t sibling) {
    Links& vertex = m_.vertices[++vertex_count_];
    setLinks(vertex, links, sibling);
    setPair(vertex.point, {at, static_cast<uint32_t>(birth)});
    if constexpr (kSeams) m_.newest[at] = static_cast<uint16_t>(vertex_count_);
    return vertexCount();
  }

  WalkerMemory m_;
  // Of a type that no store to the arrays can change, so that they need not be read again.
  size_t vertex_count_ = 0;
  size_t point_count_ = 0;
  size_t edge_count_ = 0;
};

/// What a walk leaves for the prediction of values.
struct Connectivity {
  uint32_t point_count, vertex_count, triangle_count;
  const Links* points;
  const Links* vertices;
  const uint16_t* corners;  ///< Three vertices per triangle.
};

}  // namespace meshbake::format
