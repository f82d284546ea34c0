#include "capi/arrays.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <numeric>

#include "base/parallel.hpp"
#include "meshbake/error.hpp"

namespace meshbake::capi {
namespace {

constexpr size_t kCopyBlock = size_t{1} << 16;  ///< Vertices or indices per task.

void require(bool holds, const char* name, std::string_view fault) {
  if (!holds) throw Error(ErrorKind::kUsage, fmt::format("'{}': {}", textOrEmpty(name), fault));
}

Array<float> copyValues(const MbMeshArrays& mesh, const MbVertexArray& from) {
  require(from.semantic < MB_CUSTOM, mesh.name, "an array has a semantic that is not taken");
  const size_t count = mbComponentCount(static_cast<MbSemantic>(from.semantic));
  const size_t bytes = count * sizeof(float);
  const size_t stride = from.stride != 0 ? from.stride : bytes;
  require(stride >= bytes, mesh.name, "an array's stride is less than one of its values");
  if (mesh.vertex_count > 0) requireGiven(from.data, "MbVertexArray::data");
  Array<float> values(mesh.vertex_count * count);
  parallelBlocks(mesh.vertex_count, kCopyBlock, [&](size_t begin, size_t end) {
    const size_t run = stride == bytes ? end - begin : 1;
    for (size_t v = begin; v < end; v += run)
      std::memcpy(&values[v * count], static_cast<const char*>(from.data) + v * stride,
                  run * bytes);
  });
  return values;
}

Array<uint32_t> copyIndices(const MbMeshArrays& mesh) {
  require(mesh.indices == nullptr || mesh.index_bytes == 2 || mesh.index_bytes == 4, mesh.name,
          "index_bytes is neither 2 nor 4");
  Array<uint32_t> indices(3 * mesh.triangle_count);
  parallelBlocks(indices.size(), kCopyBlock, [&](size_t begin, size_t end) {
    uint32_t* out = &indices[begin];
    if (mesh.indices == nullptr) {
      std::iota(out, out + (end - begin), static_cast<uint32_t>(begin));
    } else if (mesh.index_bytes == 2) {
      std::copy_n(static_cast<const uint16_t*>(mesh.indices) + begin, end - begin, out);
    } else {
      std::copy_n(static_cast<const uint32_t*>(mesh.indices) + begin, end - begin, out);
    }
  });
  return indices;
}

}  // namespace

void requireGiven(const void* pointer, const char* name) {
  if (pointer == nullptr) throw Error(ErrorKind::kUsage, fmt::format("{} is null", name));
}

Matrix copyMatrix(const double* matrix) {
  Matrix copy = kIdentity;
  if (matrix != nullptr) std::copy_n(matrix, copy.size(), copy.begin());
  return copy;
}

Mesh copyMesh(const MbMeshArrays& from) {
  require(from.triangle_count <= kMaxMeshTriangles && from.vertex_count <= UINT32_MAX &&
              from.array_count <= kMaxAttributes && from.morph_target_count <= kMaxAttributes,
          from.name, "it has more triangles, vertices, arrays or morph targets than the limit");
  requireGiven(from.arrays, "MbMeshArrays::arrays");
  const std::span arrays(from.arrays, from.array_count);
  require(std::ranges::count(arrays, uint32_t{MB_POSITION}, &MbVertexArray::semantic) == 1,
          from.name, "exactly one array must be MB_POSITION");
  Mesh mesh;
  mesh.name = textOrEmpty(from.name);
  for (const MbVertexArray& array : arrays) {
    Array<float> values = copyValues(from, array);
    if (array.semantic == MB_POSITION) {
      mesh.positions = std::move(values);
    } else {
      mesh.attributes.push_back(
          {static_cast<MbSemantic>(array.semantic), array.index, std::move(values)});
    }
  }
  mesh.indices = copyIndices(from);
  if (from.morph_target_count > 0) requireGiven(from.morph_targets, "MbMeshArrays::morph_targets");
  for (const MbMorphTarget& target : std::span(from.morph_targets, from.morph_target_count))
    mesh.morph_targets.push_back({textOrEmpty(target.name), target.weight});
  return mesh;
}

Material copyMaterial(const MbMaterial& from, const MbTexture* textures) {
  require(from.alpha_mode <= MB_ALPHA_BLEND, from.name, "its alpha mode is no MbAlphaMode");
  if (from.texture_count > 0) requireGiven(textures, "textures");
  for (size_t i = 0; i < from.texture_count; ++i) {
    const MbTexture& t = textures[from.first_texture + i];
    require(std::max({t.wrap_u, t.wrap_v}) <= MB_WRAP_MIRROR &&
                std::max(t.mag_filter, t.min_filter) <= MB_FILTER_LINEAR_MIPMAP_LINEAR,
            from.name, "a sampler has a mode that it cannot have");
  }
  Material material = toMaterial(from, textures);
  // Zero, as in a record that was cleared, stands for the usual mode.
  for (Texture& texture : material.textures) {
    for (MbWrap* wrap : {&texture.sampler.wrap_u, &texture.sampler.wrap_v}) {
      if (*wrap == 0) *wrap = MB_WRAP_REPEAT;
    }
  }
  return material;
}

Skin copySkin(const MbSkin& from, const MbJoint* joints) {
  Skin skin = {textOrEmpty(from.name), {}, from.dual_quaternion != 0};
  if (from.joint_count > 0) requireGiven(joints, "joints");
  for (size_t i = 0; i < from.joint_count; ++i) {
    const MbJoint& joint = joints[from.first_joint + i];
    skin.joints.push_back({textOrEmpty(joint.name), joint.parent, copyMatrix(joint.inverse_bind),
                           copyMatrix(joint.rest)});
  }
  return skin;
}

}  // namespace meshbake::capi
