// The tests and the classic fetch of shader.h, as C++.

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <glm/ext/matrix_clip_space.hpp>
#include <glm/ext/matrix_transform.hpp>
#include <glm/gtc/matrix_access.hpp>
#include <numbers>

#include "base/geometry.hpp"
#include "shapes/shapes.hpp"
#include "support/triangles.hpp"

namespace meshbake::test {
namespace {

/// Spread evenly over the unit sphere.
std::vector<glm::vec3> directions(int count) {
  std::vector<glm::vec3> all;
  for (int i = 0; i < count; ++i) {
    const double y = 1 - (2.0 * i + 1) / count;
    const double angle = 2 * std::numbers::pi * std::numbers::phi * i;
    all.emplace_back(std::cos(angle) * std::sqrt(1 - y * y), y,
                     std::sin(angle) * std::sqrt(1 - y * y));
  }
  return all;
}

MbFloat4 rowOf(const glm::mat4& matrix, int row) {
  return std::bit_cast<MbFloat4>(glm::row(matrix, row));
}

glm::mat4 skewed(float angle) {
  const glm::mat4 turned =
      glm::rotate(glm::translate(glm::mat4(1), {1.5F, -1, -9}), angle, {1, 2, 3});
  return glm::rotate(glm::scale(turned, {2, 0.5F, -1}), 2 * angle, {0, 1, 1});
}

}  // namespace

TEST_CASE("A sphere's screen box holds it tightly under any matrix") {
  const glm::mat4 lens = GENERATE(glm::perspectiveRH_ZO(1.2F, 1.5F, 0.1F, 50.0F),
                                  glm::orthoRH_ZO(-5.0F, 7.0F, -4.0F, 4.0F, 1.0F, 30.0F));
  const float radius = GENERATE(0.05F, 2.5F);
  const glm::mat4 clip = lens * skewed(0.7F);
  const glm::vec3 center = {0.3F, 1, -0.5F};
  const MbScreenBox box = mbProjectSphere(toFloat3(center), radius, rowOf(clip, 0), rowOf(clip, 1),
                                          rowOf(clip, 2), rowOf(clip, 3));
  REQUIRE(box.bounded);
  Box seen;
  for (const glm::vec3 direction : directions(20000)) {
    const glm::vec4 point = clip * glm::vec4(center + radius * direction, 1);
    seen.add(glm::vec3(point) / point.w);
  }
  for (int axis = 0; axis < 3; ++axis) {
    const float slack = (seen.high - seen.low)[axis] / 500 + 1e-6F;
    CHECK(std::abs(toVec(box.low)[axis] - seen.low[axis]) < slack);
    CHECK(std::abs(toVec(box.high)[axis] - seen.high[axis]) < slack);
  }
}

TEST_CASE("A sphere that reaches the plane of the eye has no screen box") {
  const glm::mat4 clip = glm::perspectiveRH_ZO(1.2F, 1.5F, 0.1F, 50.0F);
  const auto bounded = [&](float z) {
    return mbProjectSphere({5, 0, z}, 1, rowOf(clip, 0), rowOf(clip, 1), rowOf(clip, 2),
                           rowOf(clip, 3))
        .bounded;
  };
  CHECK(bounded(-1.1F));
  CHECK_FALSE(bounded(-1));
  CHECK_FALSE(bounded(3));
}

TEST_CASE("A posed sphere holds every blend of its joints") {
  const std::array<glm::mat4, 3> joints = {skewed(0.3F), skewed(1.9F),
                                           glm::rotate(glm::mat4(1), 1.0F, {1, 0, 1})};
  const auto pose = [](const glm::mat4& m) {
    return mbPoseSphere({1, 2, 3}, 0.5F, rowOf(m, 0), rowOf(m, 1), rowOf(m, 2));
  };
  CHECK(std::abs(pose(joints[2]).radius - 0.5F) < 1e-5F);
  const MbSphere all =
      mbMergeSpheres(mbMergeSpheres(pose(joints[0]), pose(joints[1])), pose(joints[2]));
  CHECK(mbMergeSpheres(all, pose(joints[2])).radius < all.radius * 1.0001F);
  float reach = 0;
  for (const glm::vec3 direction : directions(500)) {
    for (const glm::vec3 w : {glm::vec3(1, 0, 0), {0, 1, 0}, {0, 0, 1}, {0.2F, 0.3F, 0.5F}}) {
      const glm::mat4 blend = w.x * joints[0] + w.y * joints[1] + w.z * joints[2];
      const glm::vec3 posed = blend * glm::vec4(glm::vec3(1, 2, 3) + 0.5F * direction, 1);
      reach = std::max(reach, glm::distance(posed, toVec(all.center)));
    }
  }
  CHECK(reach <= all.radius * 1.0001F);
  CHECK(reach > all.radius * 0.9F);
}

TEST_CASE("An orthographic view culls only cones that face away, and chooses the uniform cut") {
  BakeOptions options;
  options.lod = true;
  const Baked baked(sceneOf({torus(128, 64)}), options);
  const UnpackedPack& data = baked.data;
  size_t culled = 0;
  size_t wrong = 0;
  for (const glm::vec3 direction : directions(40)) {
    for (size_t m = 0; m < data.meshlets.size(); ++m) {
      if (!mbConeCullsAlong(data.bounds[m], toFloat3(3.0F * direction))) continue;
      ++culled;
      data.forEachTriangle(m, [&](uint32_t a, uint32_t b, uint32_t c) {
        const glm::vec3 from = toVec(data.positions[a]);
        wrong +=
            glm::dot(glm::cross(toVec(data.positions[b]) - from, toVec(data.positions[c]) - from),
                     direction) < 0;
      });
    }
  }
  CHECK(culled > 4 * data.meshlets.size());
  CHECK(wrong == 0);

  const std::span groups = baked.file.pack().groups();
  const float limit = groups[groups.size() / 2].error;
  const MbView view = mbOrthographicView(limit, nullptr, 0);
  std::vector<uint32_t> chosen(groups.size());
  chosen.resize(mbSelectGroups(baked.file.pack().get(), 0, &view, chosen.data(), groups.size()));
  for (uint32_t g = 0; g < groups.size(); ++g)
    CHECK(std::ranges::count(chosen, g) == (groups[g].error > limit ? 1 : 0));

  std::vector<MbGroupRecord> records(groups.size());
  std::vector<MbNode> nodes(baked.file.info().node_count);
  mbGpuHierarchy(baked.file.pack().get(), records.data(), nodes.data());
  CHECK(nodes[baked.file.info().meshes[0].root_node].error == std::numeric_limits<float>::max());
  for (size_t g = 0; g < groups.size(); ++g) {
    CHECK(records[g].error == std::min(groups[g].error, std::numeric_limits<float>::max()));
    CHECK(records[g].meshlets == groups[g].first_meshlet + 65536 * groups[g].meshlet_count);
    CHECK(records[g].lead_page == groups[baked.file.info().group_leads[g]].page);
  }
}

TEST_CASE("The fetch of the classic layout gives what the reader wrote") {
  const Baked baked(sceneOf({torus(40, 20, true)}));
  const Pack& pack = baked.file.pack();
  const MbCounts counts = pack.info().counts;
  const bool wide = GENERATE(false, true);
  // One buffer, with the triangles last, so that a read past them is out of it.
  constexpr uint32_t kStride = 5;
  const auto first_index = static_cast<uint32_t>(kStride * counts.vertices);
  const auto first_triangle = static_cast<uint32_t>(first_index + counts.vertex_indices);
  std::vector<uint32_t> words(first_triangle +
                              (wide ? counts.triangles : counts.triangle_bytes / 4));
  std::vector<MbMeshletDesc> meshlets(counts.meshlets);
  const std::array<MbAttributeBuffer, 3> attributes = {
      {{MB_POSITION, 0, MB_FORMAT_FLOAT, 4 * kStride, words.data()},
       {MB_NORMAL, 0, MB_FORMAT_COMPACT, 4 * kStride, &words[3]},
       {MB_UV, 0, MB_FORMAT_COMPACT, 4 * kStride, &words[4]}}};
  const uint32_t index_bytes = wide ? 4 : 2;
  Array<uint8_t> scratch;
  REQUIRE(
      Decoder(pack).decode(0, baked.file.pageBytes(0, scratch),
                           {meshlets.data(), nullptr, nullptr, &words[first_index], index_bytes,
                            &words[first_triangle], wide ? MB_TRIANGLES_WORDS : MB_TRIANGLES_BYTES,
                            nullptr, attributes.data(), 3, 0, 0, 0}) == MB_OK);
  const std::span normals = attributeValues(pack, baked.data, 0, MB_NORMAL);
  const std::span uvs = attributeValues(pack, baked.data, 0, MB_UV);
  size_t wrong = 0;
  for (size_t m = 0; m < meshlets.size(); ++m) {
    for (uint32_t i = 0; i < 3 * meshlets[m].primCount; ++i) {
      const auto corners =
          std::bit_cast<std::array<uint32_t, 3>>((wide ? mbLoadTriangleWord : mbLoadTriangle)(
              words.data(), first_triangle, meshlets[m], i / 3));
      const size_t v = baked.data.corner(baked.data.meshlets[m], i);
      const uint32_t at = kStride * mbLoadVertexIndex(words.data(), first_index, meshlets[m],
                                                      corners[i % 3], index_bytes);
      const MbFloat4 square =
          mbLoadCompact(words.data(), at + 3, 4, pack.info().attributes[1].step);
      wrong += toVec(mbXyz(mbLoadFloats(words.data(), at, 3))) != toVec(baked.data.positions[v]);
      wrong += mbOctahedralToVector(square.x, square.y).z != normals[3 * v + 2];
      wrong += mbLoadCompact(words.data(), at + 4, 4, pack.info().attributes[2].step).y !=
               uvs[2 * v + 1];
    }
  }
  CHECK(wrong == 0);
}

}  // namespace meshbake::test
