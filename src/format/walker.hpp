#pragma once

// The model of a segment's surface that the topology encoder and decoder both keep. It follows
// Edgebreaker (Rossignac 1999): each triangle is attached to an open edge, its gate. Here the open
// edges outlive their meshlet, so a meshlet that leans on an earlier one needs no indices for it.
//
// A point is a position; the vertices (wedges) at a point differ in their other attributes. Both
// count from 1 in order of first use, and 0 stands for none. The links between edges only guide
// prediction: on a surface that is not a manifold they go wrong in the same way on both sides.

#include <cstdint>
#include <utility>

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
  Birth birth;
  uint16_t point;
  uint16_t sibling;  ///< The vertex made before it at its point.
};

/// An edge from a to b that waits for a triangle; the triangle behind it has its apex at o.
struct Edge {
  uint32_t a, b, o;
  uint32_t prev, next;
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

  [[nodiscard]] uint32_t vertexCount() const { return vertex_count_; }
  [[nodiscard]] uint32_t pointCount() const { return kSeams ? point_count_ : vertex_count_; }
  [[nodiscard]] const Links* pointLinks() const { return kSeams ? m_.points : m_.vertices; }
  [[nodiscard]] const Edge& edge(uint32_t id) const { return m_.edges[id]; }
  [[nodiscard]] uint32_t leaving(uint32_t point) const { return m_.leaving[point]; }
  [[nodiscard]] uint32_t sibling(uint32_t vertex) const { return m_.vertices[vertex].sibling; }
  [[nodiscard]] uint32_t point(uint32_t vertex) const {
    return kSeams ? m_.vertices[vertex].point : vertex;
  }
  [[nodiscard]] uint32_t newest(uint32_t point) const { return kSeams ? m_.newest[point] : point; }
  [[nodiscard]] uint32_t leftOf(const Edge& gate) const { return m_.edges[gate.prev].a; }
  [[nodiscard]] uint32_t rightOf(const Edge& gate) const { return m_.edges[gate.next].b; }

  /// The apex of a triangle on `gate`, whose ends have become a and b, at a point of its own.
  uint32_t addApexPoint(const Edge& gate, uint32_t a, uint32_t b) {
    return addApex(addPoint(gate.a, gate.b, gate.o), gate, a, b);
  }
  /// The same at the point of `predicted`.
  uint32_t addApexWedge(uint32_t predicted, const Edge& gate, uint32_t a, uint32_t b) {
    return addApex(point(predicted), gate, a, b);
  }
  uint32_t addGateStart(const Edge& gate) {
    return addVertex(point(gate.a), gate.a, gate.b, gate.a, Birth::kSeamStart);
  }
  uint32_t addGateEnd(const Edge& gate, uint32_t a) {
    return addVertex(point(gate.b), a, gate.b, gate.a, Birth::kSeamEnd);
  }
  /// An end of a new gate, predicted from the vertex `near`; at a new point if `at` is 0.
  uint32_t addSeedVertex(uint32_t at, uint32_t near) {
    return addVertex(at != 0 ? at : addPoint(near, near, near), near, near, near,
                     Birth::kSeamStart);
  }

  /// Makes the edges a-b and b-a, and returns the first.
  uint32_t openGate(uint32_t a, uint32_t b) {
    const uint32_t gate = ++edge_count_;
    const uint32_t back = ++edge_count_;
    m_.edges[gate] = {a, b, a, back, back};
    m_.edges[back] = {b, a, b, gate, gate};
    m_.leaving[point(a)] = gate;
    m_.leaving[point(b)] = back;
    return gate;
  }

  // Each of these attaches the triangle a, b, c to a gate, and reuses the gate for a new edge.

  /// The gate becomes c-b.
  void closeLeft(uint32_t gate, uint32_t a, uint32_t b, uint32_t c) {
    Edge& e = m_.edges[gate];
    const uint32_t prev = m_.edges[e.prev].prev;
    e = {c, b, a, prev, e.next};
    m_.edges[prev].next = gate;
    m_.leaving[point(c)] = gate;
  }

  /// The gate becomes a-c.
  void closeRight(uint32_t gate, uint32_t a, uint32_t b, uint32_t c) {
    Edge& e = m_.edges[gate];
    const uint32_t next = m_.edges[e.next].next;
    e = {a, c, b, e.prev, next};
    m_.edges[next].prev = gate;
  }

  /// The gate becomes a-c, and the result is c-b. If c's point is `old`, its border is cut there.
  uint32_t split(uint32_t gate, uint32_t a, uint32_t b, uint32_t c, bool old) {
    Edge& e = m_.edges[gate];
    const uint32_t right = ++edge_count_;
    const uint32_t next = e.next;
    const uint32_t from_c = old ? m_.leaving[point(c)] : right;
    const uint32_t to_c = old ? m_.edges[from_c].prev : gate;
    e = {a, c, b, e.prev, from_c};
    m_.edges[right] = {c, b, a, to_c, next};
    m_.edges[next].prev = right;
    if (old) {
      m_.edges[from_c].prev = gate;
      m_.edges[to_c].next = right;
    }
    m_.leaving[point(c)] = right;
    return right;
  }

 private:
  static uint16_t narrow(uint32_t id) { return static_cast<uint16_t>(id); }

  uint32_t addApex(uint32_t at, const Edge& gate, uint32_t a, uint32_t b) {
    return addVertex(at, a, b, ((a ^ gate.a) | (b ^ gate.b)) == 0 ? gate.o : a, Birth::kApex);
  }

  uint32_t addPoint(uint32_t a, uint32_t b, uint32_t o) {
    const auto id = pointCount() + 1;
    m_.leaving[id] = 0;
    if constexpr (kSeams) {
      point_count_ = id;
      m_.points[id] = {narrow(point(a)), narrow(point(b)), narrow(point(o)),
                       Birth::kApex,     narrow(id),       0};
      m_.newest[id] = 0;
    }
    return id;
  }

  uint32_t addVertex(uint32_t at, uint32_t a, uint32_t b, uint32_t o, Birth birth) {
    const auto id = ++vertex_count_;
    const uint16_t older = kSeams ? std::exchange(m_.newest[at], narrow(id)) : 0;
    m_.vertices[id] = {narrow(a), narrow(b), narrow(o), birth, narrow(at), older};
    return id;
  }

  WalkerMemory m_;
  uint32_t vertex_count_ = 0;
  uint32_t point_count_ = 0;
  uint32_t edge_count_ = 0;
};

/// What a walk leaves for the prediction of values.
struct Connectivity {
  uint32_t point_count, vertex_count, triangle_count;
  const Links* points;
  const Links* vertices;
  const uint16_t* corners;  ///< Three vertices per triangle.
};

}  // namespace meshbake::format
