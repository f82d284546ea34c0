#pragma once

// What LOD takes and returns: meshlets, and the groups that link them.

#include <vector>

#include "mesh/meshlets.hpp"
#include "mesh/patch.hpp"

namespace meshbake::lod {

/// Meshlets that are replaced together. Its sphere and its error hold those of their sources.
struct Group {
  Sphere sphere;
  float error;     ///< What the replacement claims; infinite for a root.
  uint32_t level;  ///< The highest of its meshlets'.
};

/// A meshlet's place in the hierarchy.
struct Cluster {
  uint32_t member;            ///< Of its object.
  uint32_t source = MB_NONE;  ///< The group that it was made from.
  uint32_t group = MB_NONE;   ///< MB_NONE if a later patch has a copy of it instead.
};

/// What meets a point from outside its object. If the point is on a rim, it then stays in place.
enum class Pin : uint8_t {
  kNone,
  kContact,  ///< Another object that does not move, so an assembly may weld the two.
  kAnchor,   ///< One that moves, or another pack.
};

/// What a point carries from level to level.
struct PointHistory {
  /// Each triangle is within the least of its corners' errors of the source, both ways.
  float error = 0;
  /// How far the surface may still rise before it comes through a shell above it, or if the sign is
  /// negative, sink before what it covers comes through.
  float room = kInfinity;
  Pin pin = Pin::kNone;

  static float tighter(float a, float b) { return std::abs(b) < std::abs(a) ? b : a; }

  void merge(const PointHistory& other) {
    error = std::max(error, other.error);
    room = tighter(room, other.room);
    pin = std::max(pin, other.pin);
  }
};

/// Meshlets of one object, over vertices in Object::layout().
struct LevelPatch {
  uint32_t object = 0;
  Patch patch;
  Meshlets meshlets;
  std::vector<Cluster> clusters;      ///< Per meshlet.
  std::vector<PointHistory> history;  ///< Per point.
  /// Per vertex. One unit of the first UVs spans no more than the least of a triangle's corners' on
  /// the part of the source that it stands for.
  Array<float> stretches;
  uint32_t depth = 0;  ///< How many rounds of its object came after it.
};

struct Hierarchy {
  std::vector<Group> groups;
  std::vector<LevelPatch> patches;  ///< Those of an object and a depth are in spatial order.
};

}  // namespace meshbake::lod
