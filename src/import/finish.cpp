#include "import/finish.hpp"

#include <fmt/ranges.h>

#include <atomic>
#include <cmath>
#include <limits>

#include "base/digest.hpp"
#include "import/colors.hpp"
#include "import/materials.hpp"
#include "import/selection.hpp"
#include "import/shading.hpp"
#include "import/skinning.hpp"
#include "import/textures.hpp"
#include "import/vectors.hpp"
#include "import/vertices.hpp"
#include "meshbake/error.hpp"

namespace meshbake::import {
namespace {

/// What happened to a mesh, as bits. The user hears of all but the last.
enum Finding : uint8_t {
  kBadNormals = 1,
  kBadTangents = 2,
  kBadValues = 4,
  kNoUvs = 8,
  kChanged = 16,
};

/// What finishing a mesh may take, in times its size, if normals or tangents are generated.
constexpr uint64_t kGeneratingSizes = 6;

/// Whether is_bad(record) holds for any record of kWidth floats. It has no early exit, so that it
/// runs in vectors.
template <size_t kWidth, class IsBad>
bool anyRecord(const Array<float>& values, const IsBad& is_bad) {
  std::atomic<bool> any = false;
  parallelBlocks(values.size() / kWidth, 4 * kBlockItems, [&](size_t begin, size_t end) {
    int found = 0;
    for (size_t i = begin; i < end; ++i) found |= static_cast<int>(is_bad(&values[i * kWidth]));
    if (found != 0) any = true;
  });
  return any;
}

constexpr auto kIsNotFinite = [](const float* value) {
  return !(std::abs(*value) <= std::numeric_limits<float>::max());
};

constexpr auto kHasNoDirection = [](const float* vector) {
  const float square = vector[0] * vector[0] + vector[1] * vector[1] + vector[2] * vector[2];
  return static_cast<int>(!(square > 1e-30F)) | static_cast<int>(!(square < 1e30F));
};

/// A depth camera's mesh keeps a vertex of NaNs, which no face uses, for each pixel that saw
/// nothing.
uint8_t checkPositions(Mesh& mesh) {
  if (!anyRecord<1>(mesh.positions, kIsNotFinite)) return 0;
  for (const uint32_t vertex : mesh.indices) {
    if (std::ranges::any_of(std::span(&mesh.positions[size_t{vertex} * 3], 3),
                            [](float value) { return !std::isfinite(value); }))
      refuse("vertex {} has a non-finite position; delete or move it and export again", vertex);
  }
  gatherVertices(mesh, compactIndices(mesh.indices), mesh);
  return kChanged;
}

/// Regenerates the normals that have no direction. Only those that a triangle uses are bad.
uint8_t repairNormals(Mesh& mesh, Smoothing smoothing) {
  Attribute* normals = findAttribute(mesh, MB_NORMAL);
  if (normals == nullptr || !anyRecord<3>(normals->values, kHasNoDirection)) return 0;
  std::vector<bool> broken(mesh.vertexCount());
  for (size_t vertex = 0; vertex < broken.size(); ++vertex) {
    if (kHasNoDirection(&normals->values[vertex * 3]) == 0) continue;
    broken[vertex] = true;
    std::fill_n(&normals->values[vertex * 3], 3, 0.0F);
  }

  // They are usually few, so their triangles are repaired apart and get new vertices.
  Mesh patch;
  Array<uint32_t> triangles;
  Array<uint32_t> groups;
  for (uint32_t triangle = 0; triangle < mesh.triangleCount(); ++triangle) {
    const uint32_t* corners = &mesh.indices[size_t{triangle} * 3];
    if (!broken[corners[0]] && !broken[corners[1]] && !broken[corners[2]]) continue;
    triangles.push_back(triangle);
    patch.indices.insert(patch.indices.end(), corners, corners + 3);
    if (!smoothing.groups.empty()) groups.push_back(smoothing.groups[triangle]);
  }
  if (!triangles.empty()) {
    gatherVertices(mesh, compactIndices(patch.indices), patch);
    smoothing.groups = groups;
    fillNormals(patch, smoothing);
    for (size_t i = 0; i < patch.indices.size(); ++i) {
      mesh.indices[size_t{triangles[i / 3]} * 3 + i % 3] =
          static_cast<uint32_t>(broken.size()) + patch.indices[i];
    }
    mesh.positions.insert(mesh.positions.end(), patch.positions.begin(), patch.positions.end());
    for (const Attribute& added : patch.attributes) {
      Array<float>& values = findAttribute(mesh, added.semantic, added.index)->values;
      values.insert(values.end(), added.values.begin(), added.values.end());
    }
  }
  for (size_t vertex = 0; vertex < broken.size(); ++vertex) {
    if (broken[vertex]) normals->values[vertex * 3 + 1] = 1;
  }
  return triangles.empty() ? kChanged : kChanged | kBadNormals;
}

uint8_t repairTangents(Mesh& mesh) {
  Attribute* tangents = findAttribute(mesh, MB_TANGENT);
  const auto is_bad = [](const float* tangent) {
    return kHasNoDirection(tangent) | static_cast<int>(std::abs(tangent[3]) != 1);
  };
  if (tangents == nullptr || !anyRecord<4>(tangents->values, is_bad)) return 0;
  const Attribute* normals = findAttribute(mesh, MB_NORMAL);
  bool replaced = false;
  for (size_t vertex = 0; vertex < mesh.vertexCount(); ++vertex) {
    float* tangent = &tangents->values[vertex * 4];
    tangent[3] = tangent[3] < 0 ? -1 : 1;
    if (kHasNoDirection(tangent) == 0) continue;
    storeVector(normals != nullptr ? perpendicular(vectorAt(normals->values.data(), vertex))
                                   : glm::dvec3(1, 0, 0),
                tangent);
    replaced = true;
  }
  return replaced ? kChanged | kBadTangents : kChanged;
}

/// Zeroes the non-finite values of attributes that are not directions. Returns whether any were.
bool repairValues(Mesh& mesh) {
  bool replaced = false;
  for (Attribute& attribute : mesh.attributes) {
    if (attribute.semantic == MB_NORMAL || attribute.semantic == MB_TANGENT) continue;
    if (!anyRecord<1>(attribute.values, kIsNotFinite)) continue;
    std::ranges::replace_if(
        attribute.values, [](float value) { return !std::isfinite(value); }, 0.0F);
    replaced = true;
  }
  return replaced;
}

uint8_t finishMesh(Mesh& mesh, const Context& context, const Faces& faces,
                   uint32_t tangent_uv_set) {
  const ImportOptions& options = context.options;
  const std::span<const uint32_t> groups = faces.smoothing_groups;
  const auto smoothing = [&](float degrees) {
    return Smoothing{degrees, groups, context.smoothing_groups_are_masks};
  };
  uint8_t findings = checkPositions(mesh);
  for (Attribute& attribute : mesh.attributes) {
    if (attribute.semantic != MB_COLOR || !context.colors_are_srgb) continue;
    srgbToLinear(attribute.values);
    findings |= kChanged;
  }
  if (repairValues(mesh)) findings |= kChanged | kBadValues;
  const bool has_uvs = findAttribute(mesh, MB_UV, tangent_uv_set) != nullptr;
  bool wants_tangents = options.tangents;

  const bool lacks_normals = wants_tangents && has_uvs && findAttribute(mesh, MB_NORMAL) == nullptr;
  if (options.normals != NormalMode::kKeep || lacks_normals) {
    wants_tangents = wants_tangents || findAttribute(mesh, MB_TANGENT) != nullptr;
    std::erase_if(mesh.attributes,
                  [](const Attribute& old) { return dependsOnNormals(old.semantic); });
    fillNormals(mesh, smoothing(options.normals == NormalMode::kFlat ? 0 : options.crease_degrees));
    findings |= kChanged;
  } else {
    findings |= repairNormals(mesh, smoothing(groups.empty() ? options.crease_degrees : 180));
  }
  findings |= repairTangents(mesh);

  if (wants_tangents && findAttribute(mesh, MB_TANGENT) == nullptr) {
    if (!has_uvs) return findings | kNoUvs;
    generateTangents(mesh, tangent_uv_set, faces.quad_starts);
    findings |= kChanged;
  }
  return findings;
}

std::array<Digest, 2> digestShape(const Mesh& mesh) {
  const auto of = [](const auto& array) {
    return digestOf({reinterpret_cast<const char*>(array.data()), std::span(array).size_bytes()});
  };
  return {of(mesh.positions), of(mesh.indices)};
}

/// A bake checks a mesh's shape once and then relies on it, so each later read must give the same.
std::function<void(Mesh&)> checkedRead(const Mesh& mesh, std::function<void(Mesh&)> read,
                                       const std::filesystem::path& model) {
  return [read = std::move(read), shape = digestShape(mesh), name = textOf(model)](Mesh& out) {
    try {
      read(out);
      if (digestShape(out) == shape) return;
    } catch (const Refusal&) {  // NOLINT(bugprone-empty-catch): it has passed before.
    }
    throw Error(ErrorKind::kInputOutput,
                name + ": changed during the bake; bake again once it is saved");
  };
}

/// Calls finish(), which returns findings, while the mesh and its faces are in memory.
template <class Finish>
uint8_t whileLoaded(Mesh& mesh, Faces& faces, const Context& context, const Finish& finish) {
  const std::shared_ptr<const StoredMesh> stored = std::exchange(mesh.stored, {});
  if (!stored) return finish();
  stored->read(mesh);
  context.shelf->get(faces.shelved_groups, faces.smoothing_groups);
  context.shelf->get(faces.shelved_quads, faces.quad_starts);
  const uint8_t findings = finish();
  faces = {};
  if ((findings & kChanged) != 0) {
    shelveMesh(mesh, context.shelf);
  } else {
    dropArrays(mesh, checkedRead(mesh, stored->read, context.file.path()));
  }
  return findings;
}

/// For each mesh, the UV set of its normal map.
std::vector<uint32_t> tangentUvSets(const Scene& scene) {
  std::vector<uint32_t> sets(scene.meshes.size());
  for (const Instance& instance : scene.instances) {
    sets[instance.mesh] =
        std::max(sets[instance.mesh], normalMapUvSet(scene.materials[instance.material]));
  }
  return sets;
}

void checkTransforms(const Scene& scene) {
  const auto check = [](const Matrix& matrix, std::string_view name, size_t index) {
    if (std::ranges::all_of(matrix, [](double value) {
          return std::abs(value) <= std::numeric_limits<float>::max();
        }))
      return;
    refuse("{} has a non-finite transform; reset it and export again", label("node", name, index));
  };
  for (size_t i = 0; i < scene.instances.size(); ++i)
    check(scene.instances[i].matrix, scene.instances[i].name, i);
  for (size_t i = 0; i < scene.nodes.size(); ++i)
    check(scene.nodes[i].matrix, scene.nodes[i].name, i);
  for (const Skin& skin : scene.skins) {
    for (size_t i = 0; i < skin.joints.size(); ++i) {
      check(skin.joints[i].rest, skin.joints[i].name, i);
      check(skin.joints[i].inverse_bind, skin.joints[i].name, i);
    }
  }
}

/// One warning per kind of finding, however many meshes have it.
void report(Context& context, std::span<const uint8_t> findings, Finding kind,
            std::string_view text) {
  const auto has_it = [&](uint8_t found) { return (found & kind) != 0; };
  const auto count = std::ranges::count_if(findings, has_it);
  if (count == 0) return;
  const auto first = static_cast<size_t>(std::ranges::find_if(findings, has_it) - findings.begin());
  context.warn("{}{}: {}", label("mesh", context.model.scene.meshes[first].name, first),
               andMore(static_cast<size_t>(count)), text);
}

}  // namespace

void finishScene(Context& context) {
  Scene& scene = context.model.scene;
  if (scene.instances.empty()) {
    const auto& others = context.model.left_out;
    refuse("no triangles{}{}; export the model as a polygon mesh", others.empty() ? "" : ", only ",
           fmt::join(others, ", "));
  }
  context.faces.resize(scene.meshes.size());
  skipNodes(context);
  if (const Sidedness sides = context.options.sidedness; sides != Sidedness::kKeep) {
    for (Material& material : scene.materials) material.double_sided = sides == Sidedness::kDouble;
  }
  checkInstanceCount(scene.instances.size());
  checkTransforms(scene);
  resolveTextures(context);

  const std::vector<uint32_t> uv_sets = tangentUvSets(scene);
  const std::vector<uint32_t> joint_limits = findJointLimits(scene);
  std::vector<uint64_t> needs;
  needs.reserve(scene.meshes.size());
  for (const Mesh& mesh : scene.meshes)
    needs.push_back(sizeOf(mesh).bytes * (context.needsQuads() ? kGeneratingSizes : 1));
  std::vector<uint8_t> findings(scene.meshes.size());
  parallelWithin(needs, context.workingRoom(), [&](size_t i) {
    Mesh& mesh = scene.meshes[i];
    const auto finish = [&] {
      checkJoints(mesh, joint_limits[i]);
      return finishMesh(mesh, context, context.faces[i], uv_sets[i]);
    };
    within([&] { return label("mesh", mesh.name, i); },
           [&] { findings[i] = whileLoaded(mesh, context.faces[i], context, finish); });
  });
  report(context, findings, kBadNormals, "missing, zero or non-finite normals were regenerated");
  report(context, findings, kBadTangents, "zero or non-finite tangents were replaced");
  report(context, findings, kBadValues, "non-finite attribute values were set to 0");
  report(context, findings, kNoUvs, "no tangents were generated, for lack of UVs");
}

}  // namespace meshbake::import
