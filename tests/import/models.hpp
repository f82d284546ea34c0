#pragma once

// Importing files for a test, and looking at the result.

#include <string>
#include <vector>

#include "import/vectors.hpp"
#include "import/vertices.hpp"
#include "meshbake/import.hpp"

namespace meshbake::test {

/// Also checks the promises of meshbake/scene.hpp.
ImportedModel load(const std::filesystem::path& path, const ImportOptions& options = {});

/// Imports `content` as a file of this name in a folder of its own.
ImportedModel loadText(std::string_view name, std::string_view content,
                       const ImportOptions& options = {});

/// Imports a file of cases/, which is the root.
ImportedModel loadCase(std::string_view name, ImportOptions options = {});

template <class T>
std::string bytesOf(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

/// The message of the input error that importing must end in.
std::string refusalOf(const std::filesystem::path& path, const ImportOptions& options = {});
std::string refusalOfText(std::string_view name, std::string_view content);

/// `text` with the first `from`, which must be there, replaced.
std::string replaced(std::string text, std::string_view from, std::string_view to);

/// A triangle's corner in world space. The normal is zero if the mesh has none.
struct Corner {
  glm::dvec3 position;
  glm::dvec3 normal;
  glm::dvec2 uv;
};

/// Three per triangle as placed, counter-clockwise from the front even under a mirror.
std::vector<Corner> cornersOf(const Scene& scene);

struct Measures {
  size_t triangles = 0;
  double area = 0;
  glm::dvec3 facing = glm::dvec3(0);  ///< The sum of the triangles' normals times their areas.
  glm::dvec3 low = glm::dvec3(1e300);
  glm::dvec3 high = glm::dvec3(-1e300);
};
Measures measure(const Scene& scene);

/// An attribute, which must be there, at one corner of a mesh.
std::vector<float> valueAt(const Mesh& mesh, size_t corner, MbSemantic semantic,
                           uint32_t index = 0);

void checkNear(const std::vector<float>& actual, const std::vector<float>& expected,
               double margin = 1e-5);
void checkNear(const glm::dvec3& actual, const glm::dvec3& expected, double margin = 1e-5);

/// The name of each instance's material, with spaces between.
std::string materialNames(const Scene& scene);

/// Whether meshes and placements are the same, bit for bit.
bool isSame(const Scene& a, const Scene& b);

}  // namespace meshbake::test
