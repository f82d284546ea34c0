#include "base/angles.hpp"

#include "base/meshoptimizer.hpp"
#include "import/fans.hpp"
#include "import/shading.hpp"

namespace meshbake::import {

void fillNormals(Mesh& mesh, const Smoothing& smoothing) {
  const Array<glm::vec4> faces = perTriangle(mesh, [&](uint32_t corner) {
    return glm::vec4(
        unitOrZero(glm::cross(edge(mesh, corner, corner + 1), edge(mesh, corner, corner + 2))), 0);
  });
  const Attribute* given = findAttribute(mesh, MB_NORMAL);
  Attribute normals = {MB_NORMAL, 0, Array<float>(mesh.indices.size() * 3)};
  const auto store = [&](uint32_t corner, const glm::dvec3& sum) {
    glm::dvec3 normal =
        given != nullptr ? vectorAt(given->values.data(), mesh.indices[corner]) : glm::dvec3(0);
    for (const glm::dvec3& fallback :
         {unitOrZero(sum), glm::dvec3(faces[corner / 3]), glm::dvec3(0, 1, 0)}) {
      if (normal == glm::dvec3(0)) normal = fallback;
    }
    storeVector(normal, &normals.values[size_t{corner} * 3]);
  };

  if (smoothing.crease_degrees <= 0) {
    parallelBlocks(mesh.indices.size(), kBlockItems, [&](size_t begin, size_t end) {
      for (size_t corner = begin; corner < end; ++corner)
        store(static_cast<uint32_t>(corner), glm::dvec3(0));
    });
  } else {
    Array<uint32_t> remap(mesh.vertexCount());
    meshopt_generatePositionRemap(remap.data(), mesh.positions.data(), remap.size(),
                                  3 * sizeof(float));
    // The slack keeps edges at exactly the crease angle, as on a hexagonal prism, all alike.
    const double least_cosine =
        turnByDegrees(std::min(smoothing.crease_degrees, 180.0F)).cosine - 1e-5;
    const auto is_smooth = [&](uint32_t a, uint32_t b) {
      const auto groups = smoothing.groups;
      if (!groups.empty() &&
          ((groups[a] & groups[b]) == 0 || (!smoothing.masks && groups[a] != groups[b])))
        return false;
      return glm::dot(faces[a], faces[b]) >= least_cosine || faces[a] == glm::vec4(0) ||
             faces[b] == glm::vec4(0);
    };
    const auto term = [&](uint32_t corner) {
      return glm::dvec4(faces[corner / 3]) *
             angleBetween(edge(mesh, corner, nextCorner(corner)),
                          edge(mesh, corner, previousCorner(corner)));
    };
    sumOverFans(mesh, remap, [](uint32_t /*triangle*/) { return 1U; }, is_smooth, term, store);
  }
  setCornerAttribute(mesh, std::move(normals));
}

}  // namespace meshbake::import
