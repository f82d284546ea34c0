#include "import/models.hpp"

#include <catch2/catch_test_macros.hpp>
#include <glm/matrix.hpp>

#include "import/invariants.hpp"
#include "meshbake/error.hpp"
#include "support/folders.hpp"

namespace meshbake::test {

using import::findAttribute;

ImportedModel load(const std::filesystem::path& path, const ImportOptions& options) {
  ImportedModel model = importModel(path, options);
  const std::string broken(brokenPromise(model.scene));
  INFO(broken);
  REQUIRE(broken.empty());
  return model;
}

ImportedModel loadText(std::string_view name, std::string_view content,
                       const ImportOptions& options) {
  return load(TempFolder().write(name, content), options);
}

ImportedModel loadCase(std::string_view name, ImportOptions options) {
  options.root = sourcePath("tests/import/cases");
  return load(options.root / name, options);
}

std::string refusalOf(const std::filesystem::path& path, const ImportOptions& options) {
  try {
    importModel(path, options);
  } catch (const Error& error) {
    const std::string_view message = error.what();
    CHECK(error.kind() == ErrorKind::kInputOutput);
    REQUIRE(message.starts_with(textOf(path) + ": "));
    return std::string(message.substr(textOf(path).size() + 2));
  }
  FAIL(path << " was not refused");
  return "";
}

std::string refusalOfText(std::string_view name, std::string_view content) {
  return refusalOf(TempFolder().write(name, content));
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  const size_t at = text.find(from);
  REQUIRE(at != std::string::npos);
  return text.replace(at, from.size(), to);
}

std::vector<Corner> cornersOf(const Scene& scene) {
  std::vector<Corner> corners;
  for (const Instance& instance : scene.instances) {
    const Mesh& mesh = scene.meshes[instance.mesh];
    const glm::dmat4 matrix = toGlm(instance.matrix);
    const glm::dmat3 normal_matrix = glm::transpose(glm::inverse(glm::dmat3(matrix)));
    const bool mirrored = glm::determinant(matrix) < 0;
    const Attribute* normals = findAttribute(mesh, MB_NORMAL);
    const Attribute* uvs = findAttribute(mesh, MB_UV);
    for (size_t i = 0; i < mesh.indices.size(); ++i) {
      const size_t vertex = mesh.indices[mirrored ? i / 3 * 3 + 2 - i % 3 : i];
      Corner& corner = corners.emplace_back();
      corner.position = matrix * glm::dvec4(import::vectorAt(mesh.positions.data(), vertex), 1);
      if (normals != nullptr)
        corner.normal =
            unitOrZero(normal_matrix * import::vectorAt(normals->values.data(), vertex));
      if (uvs != nullptr) corner.uv = {uvs->values[2 * vertex], uvs->values[2 * vertex + 1]};
    }
  }
  return corners;
}

Measures measure(const Scene& scene) {
  const std::vector<Corner> corners = cornersOf(scene);
  Measures measures = {corners.size() / 3};
  for (size_t i = 0; i < corners.size(); ++i) {
    const glm::dvec3 at = corners[i].position;
    measures.low = glm::min(measures.low, at);
    measures.high = glm::max(measures.high, at);
    if (i % 3 != 0) continue;
    const glm::dvec3 facing =
        glm::cross(corners[i + 1].position - at, corners[i + 2].position - at) / 2.0;
    measures.facing += facing;
    measures.area += glm::length(facing);
  }
  return measures;
}

std::vector<float> valueAt(const Mesh& mesh, size_t corner, MbSemantic semantic, uint32_t index) {
  const Attribute* attribute = findAttribute(mesh, semantic, index);
  REQUIRE(attribute != nullptr);
  const size_t width = mbComponentCount(semantic);
  const float* first = &attribute->values[mesh.indices.at(corner) * width];
  return {first, first + width};
}

void checkNear(const std::vector<float>& actual, const std::vector<float>& expected,
               double margin) {
  CAPTURE(actual, expected);
  CHECK(std::ranges::equal(actual, expected,
                           [&](float a, float b) { return std::abs(a - b) <= margin; }));
}

void checkNear(const glm::dvec3& actual, const glm::dvec3& expected, double margin) {
  CAPTURE(actual.x, actual.y, actual.z, expected.x, expected.y, expected.z);
  CHECK(glm::distance(actual, expected) <= margin);
}

std::string materialNames(const Scene& scene) {
  std::string names;
  for (const Instance& instance : scene.instances)
    names += (names.empty() ? "" : " ") + scene.materials[instance.material].name;
  return names;
}

bool isSame(const Scene& a, const Scene& b) {
  const auto same_mesh = [](const Mesh& x, const Mesh& y) {
    return x.positions == y.positions && x.indices == y.indices &&
           std::ranges::equal(x.attributes, y.attributes, {}, &Attribute::values,
                              &Attribute::values);
  };
  return std::ranges::equal(a.meshes, b.meshes, same_mesh) &&
         std::ranges::equal(a.instances, b.instances, {}, &Instance::matrix, &Instance::matrix);
}

}  // namespace meshbake::test
