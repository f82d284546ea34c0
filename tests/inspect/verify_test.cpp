// Each test plants one fault in a sound pack or its source, and verify must name its rule.

#include "meshbake/verify.hpp"

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "rigged_scene.hpp"
#include "support/triangles.hpp"
#include "verify/pairing.hpp"

namespace meshbake::test {
namespace {

using enum Rule;

template <class Record>
Record& edit(const Record& record) {
  return const_cast<Record&>(record);
}

struct Planted {
  explicit Planted(const BakeOptions& options = {}, Scene from = riggedScene())
      : source(std::move(from)), baked(source, options) {
    REQUIRE(verify(pack, data, &source).empty());
  }

  /// The message for the rule, or nothing if it holds.
  std::string finding(Rule rule, bool with_source = false) {
    for (const Finding& found : verify(pack, data, with_source ? &source : nullptr)) {
      if (found.rule == rule) return describe(found);
    }
    return "";
  }
  bool breaks(Rule rule) { return !finding(rule, rule >= kSourceScene).empty(); }

  float* values(uint32_t mesh, MbSemantic semantic, uint32_t index = 0) {
    return &edit(attributeValues(pack, data, mesh, semantic, index)[0]);
  }
  template <class Matches>
  uint32_t findMeshlet(const Matches& matches) {
    uint32_t m = 0;
    while (m < data.meshlets.size() && !matches(m)) ++m;
    REQUIRE(m < data.meshlets.size());
    return m;
  }

  Scene source;
  Baked baked;
  const Pack& pack = baked.file.pack();
  UnpackedPack& data = baked.data;
};

/// Triangles that differ only in one UV, the same for their three corners.
Scene stackOfTriangles(const std::vector<float>& uvs) {
  Mesh mesh;
  mesh.attributes.push_back({MB_UV, 0, {}});
  for (const float u : uvs) {
    mesh.positions.insert(mesh.positions.end(), {0, 0, 0, 1, 0, 0, 0, 1, 0});
    mesh.attributes[0].values.resize(mesh.attributes[0].values.size() + 6, u);
    for (int k = 0; k < 3; ++k) mesh.indices.push_back(static_cast<uint32_t>(mesh.indices.size()));
  }
  return sceneOf({mesh});
}

}  // namespace

TEST_CASE("verify finds faults in a meshlet's layout") {
  Planted p;
  MbMeshletDesc& meshlet = p.data.meshlets[p.findMeshlet(
      [&](uint32_t m) { return p.data.meshlets[m].primCount % 4 != 0; })];
  uint32_t* vertices = &p.data.vertex_indices[meshlet.vertexBegin];
  uint8_t* corners = &p.data.primitive_indices[meshlet.primBegin];
  const std::vector<std::pair<Rule, std::function<void()>>> faults = {
      {kLimits, [&] { meshlet.vertexCount = 65; }},
      {kLimits, [&] { meshlet.primCount = 127; }},
      {kLimits, [&] { meshlet.primCount = 0; }},
      {kPadding, [&] { meshlet.primBegin += 3; }},
      {kPadding, [&] { corners[3 * meshlet.primCount] = 1; }},
      {kIndices, [&] { meshlet.vertexBegin = UINT32_MAX; }},
      {kIndices, [&] { corners[1] = static_cast<uint8_t>(meshlet.vertexCount); }},
      {kIndices, [&] { vertices[2] = vertices[0]; }},
      {kIndices, [&] { vertices[2] = p.data.meshes[1].first_vertex; }},
      {kTotals, [&] { ++edit(p.pack.info()).source_triangles; }}};
  for (size_t i = 0; i < faults.size(); ++i) {
    DYNAMIC_SECTION("fault " << i) {
      faults[i].second();
      CHECK(p.breaks(faults[i].first));
    }
  }
}

TEST_CASE("verify finds faults in bounds and values") {
  Planted p;
  const uint32_t coned = p.findMeshlet([&](uint32_t m) { return p.data.bounds[m].cutoff < 0.9F; });
  MbBounds& bounds = p.data.bounds[coned];
  uint8_t* corners = &p.data.primitive_indices[p.data.meshlets[coned].primBegin];
  MbBounds& box_bounds = p.data.bounds[p.data.meshes[2].first_meshlet];
  const std::vector<std::pair<Rule, std::function<void()>>> faults = {
      {kSphere, [&] { bounds.radius *= 0.95F; }},
      {kSphere, [&] { bounds.center.x = NAN; }},
      {kSphere, [&] { p.values(1, MB_MORPH_POSITION, 1)[2] = -9; }},
      {kCone, [&] { bounds.cutoff *= 0.9F; }},
      {kCone, [&] { bounds.apex = mbAddScaled(bounds.center, bounds.axis, bounds.radius); }},
      {kCone, [&] { bounds.axis = mbAddScaled({}, bounds.axis, -1); }},
      {kCone, [&] { std::swap(corners[0], corners[1]); }},
      {kNoCone, [&] { box_bounds.cutoff = 0.5F; }},
      {kNoCone, [&] { edit(p.pack.meshes()[2]).flags = 0; }},
      {kNoCone, [&] { edit(p.pack.meshes()[1]).flags = MB_MESH_SKINNED; }},
      {kBox, [&] { edit(p.pack.meshes()[0]).box_max.x -= 0.01F; }},
      {kBox, [&] { edit(p.pack.info().segments[0]).box_min.y += 0.01F; }},
      {kValues, [&] { p.values(1, MB_WEIGHTS)[0] += 1.0F / 4096; }},
      {kValues, [&] { p.values(0, MB_UV)[7] = INFINITY; }},
      {kValues, [&] { edit(p.pack.instances()[0]).matrix[5] = NAN; }}};
  for (size_t i = 0; i < faults.size(); ++i) {
    DYNAMIC_SECTION("fault " << i) {
      faults[i].second();
      CHECK(p.breaks(faults[i].first));
    }
  }
}

TEST_CASE("verify finds a pack that is not its source") {
  Planted p;
  Array<uint32_t>& indices = p.source.meshes[0].indices;
  const float step = p.pack.meshes()[0].position_step;
  const std::vector<std::pair<Rule, std::function<void()>>> faults = {
      {kSourceTriangles, [&] { indices.resize(indices.size() - 3); }},
      {kSourceTriangles,
       [&] { indices.insert(indices.end(), {indices[0], indices[1], indices[2]}); }},
      {kSourceTriangles, [&] { std::copy_n(&indices[3], 3, indices.data()); }},
      {kSourceTriangles, [&] { std::swap(indices[0], indices[1]); }},
      {kSourceTriangles, [&] { p.source.meshes[0].positions[3 * 70] += 1.5F * step; }},
      {kSourceError, [&] { edit(p.pack.meshes()[0]).position_error /= 2; }},
      {kSourceError, [&] { p.values(0, MB_UV)[10] += 2.0F / 8192; }},
      {kSourceError, [&] { std::swap(p.values(0, MB_NORMAL)[30], p.values(0, MB_NORMAL)[31]); }},
      {kSourceError, [&] { p.values(1, MB_TANGENT)[3] *= -1; }},
      {kSourceError, [&] { p.values(1, MB_COLOR)[0] += 0.01F; }},
      {kSourceError, [&] { p.values(1, MB_JOINTS)[0] = 1; }},
      {kSourceError, [&] { std::swap(p.values(1, MB_WEIGHTS)[0], p.values(1, MB_WEIGHTS)[2]); }},
      {kSourceError, [&] { p.values(1, MB_MORPH_POSITION)[0] += 2 * step; }},
      {kSourceScene, [&] { p.source.instances.pop_back(); }},
      {kSourceScene, [&] { p.source.instances[3].matrix[12] += 1e-9; }},
      {kSourceScene, [&] { p.source.instances[3].mesh = 2; }},
      {kSourceScene, [&] { p.source.instances[0].material = 1; }},
      {kSourceScene, [&] { p.source.instances[0].name = "other"; }},
      {kSourceScene, [&] { p.source.materials[0].textures.push_back({"normal", "a.png"}); }},
      {kSourceScene, [&] { p.source.skins[0].joints[2].inverse_bind[0] = 2; }},
      {kSourceScene, [&] { p.source.meshes[1].morph_targets[0].name = "grin"; }},
      {kSourceScene, [&] { p.source.meshes[2].indices.clear(); }},
      {kSourceScene, [&] { p.source.meshes[0].attributes.pop_back(); }},
      {kSourceScene, [&] {
         p.source.meshes[2].attributes.push_back(p.source.meshes[2].attributes[0]);
         p.source.meshes[2].attributes.back().index = 1;
       }}};
  for (size_t i = 0; i < faults.size(); ++i) {
    DYNAMIC_SECTION("fault " << i) {
      faults[i].second();
      CHECK(p.breaks(faults[i].first));
    }
  }
}

TEST_CASE("verify finds faults in the LOD hierarchy") {
  BakeOptions options;
  options.lod = true;
  Planted p(options, sceneOf({torus(192, 128)}));
  const MbInfo& info = p.pack.info();
  const uint32_t coarse = p.findMeshlet([&](uint32_t m) {
    const MbMeshletLod lod = p.data.lod[m];
    return lod.source != MB_NONE && info.groups[lod.source].page != info.groups[lod.group].page;
  });
  MbGroup& group = edit(info.groups[p.data.lod[coarse].group]);
  MbGroup& source = edit(info.groups[p.data.lod[coarse].source]);
  const uint32_t fine = p.findMeshlet([&](uint32_t m) { return p.data.isSource(m); });
  MbNode& root = edit(info.nodes[info.meshes[0].root_node]);
  const std::vector<std::pair<Rule, std::function<void()>>> faults = {
      {kLodOrder, [&] { group.error = source.error / 2; }},
      {kLodOrder, [&] { source.radius = group.radius * 1.01F; }},
      {kLodOrder, [&] { source.level = group.level; }},
      {kLodOrder, [&] { edit(info.groups[p.data.lod[fine].group]).radius /= 100; }},
      {kLodBorder, [&] { --p.data.meshlets[coarse].primCount; }},
      {kLodPages, [&] { edit(info.pages[source.page]).dependency_count = 0; }},
      {kLodPages, [&] { edit(info).root_page_count = 0; }},
      {kLodNodes, [&] { --root.child_count; }},
      {kLodNodes, [&] { root.radius /= 2; }},
      {kLodNodes, [&] { root.error = 0; }}};
  // The bake is the slow part, so each fault is undone by copying the records back.
  const auto saved = std::tuple(group, source, root, info, info.pages[source.page],
                                info.groups[p.data.lod[fine].group], p.data.meshlets[coarse]);
  for (size_t i = 0; i < faults.size(); ++i) {
    CAPTURE(i);
    REQUIRE_FALSE(p.breaks(faults[i].first));
    faults[i].second();
    CHECK(p.breaks(faults[i].first));
    std::tie(group, source, root, edit(info), edit(info.pages[source.page]),
             edit(info.groups[p.data.lod[fine].group]), p.data.meshlets[coarse]) = saved;
  }
}

TEST_CASE("A finding gives its rule, the first place and the count", "[threads]") {
  Planted p({}, sceneOf({torus(256, 160)}));
  for (size_t m = 5; m < p.data.bounds.size(); ++m) p.data.bounds[m].radius = 0;
  using namespace Catch::Matchers;
  CHECK_THAT(p.finding(kSphere),
             StartsWith("rule 4: mesh 0") && ContainsSubstring("meshlet 5,") &&
                 EndsWith("(and " + std::to_string(p.data.bounds.size() - 6) + " more)"));
}

TEST_CASE("verify pairs coincident triangles one to one by their attributes") {
  BakeOptions options;
  options.uv_step = 1;
  Planted p(options, stackOfTriangles({0, 1, 2, 2}));
  // Half-way values may go either way, and only one way suits all four.
  p.source = stackOfTriangles({0.5F, 0.5F, 1.5F, 2.5F});
  CHECK_FALSE(p.breaks(kSourceError));
  p.source = stackOfTriangles({0, 1, 1, 2});
  CHECK_THAT(p.finding(kSourceError, true), Catch::Matchers::ContainsSubstring("uv0"));
}

TEST_CASE("Pairing undoes a whole chain of wrong guesses") {
  const auto neighbours = [](size_t left, size_t right) {
    return right == left || right + 1 == left;
  };
  const auto misleading = [](size_t, bool is_right, size_t i) { return is_right ? i : i + 1; };
  CHECK_FALSE(findUnpaired(5, neighbours, 1, misleading));
  CHECK(findUnpaired(
      5, [&](size_t l, size_t r) { return r != 4 && neighbours(l, r); }, 1, misleading));
}

}  // namespace meshbake::test
