#pragma once

// From a scene to what LOD simplifies.

#include <span>
#include <vector>

#include <glm/mat4x4.hpp>

#include "lod/object.hpp"
#include "mesh/meshlet_patch.hpp"
#include "meshbake/bake.hpp"
#include "quantize/survey.hpp"

namespace meshbake {

/// The meshes of a pack, sorted into objects.
struct SceneObjects {
  struct Place {
    uint32_t object, member;
  };

  std::vector<lod::Object> objects;   ///< A member's `mesh` is an index of the plans.
  std::vector<Place> places;          ///< Per plan.
  std::span<const uint32_t> plan_of;  ///< Per mesh of the scene, or MB_NONE.
  /// Per instance, the first of those that place its object with it.
  std::vector<uint32_t> placements;
  /// Per such first instance, whether it is shown, rigid, not animated and without values of its
  /// own: all that an assembly needs to stand for it.
  std::vector<bool> still;
  std::vector<glm::dmat4> matrices;  ///< Per object, that of its first placement.
};

/// Meshes are one object if they have one of the `units` of findUnits(), and move alike.
/// `plan_of` must outlive the result.
SceneObjects findObjects(const Scene& scene, const Survey& survey, std::span<const MeshPlan> plans,
                         std::span<const uint32_t> plan_of, std::span<const uint32_t> units);

uint64_t hashField(const Field& field);

/// Whether it hides what is behind it: no alpha, and no transmission.
bool isOpaque(const Material& material);

}  // namespace meshbake
