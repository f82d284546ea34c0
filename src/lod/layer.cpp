#include "lod/layer.hpp"

#include <algorithm>
#include <numeric>

namespace meshbake::lod {
namespace {

// What a change of one unit counts as: for normals and colours in lengths of the blur, and for UVs
// and motions in the lengths by which they move what is seen.
constexpr float kNormalLength = 0.7F;
constexpr float kColorLength = 1.5F;
constexpr float kUvLength = 0.55F;
constexpr float kMotionLength = 1.5F;
/// Normals whose cosine is lower than this are not blended, so that a bevel becomes a hard edge.
constexpr float kBlendCosine = 0.8F;
/// Motions beyond this many share layers.
constexpr size_t kMotionLayers = 4;
/// No more vertices are compared at a point, so that a flat-shaded fan takes linear time.
constexpr int kMostAtPoint = 16;

constexpr std::array kSemantics = {MB_NORMAL, MB_UV, MB_COLOR};

const Field* findField(const VertexLayout& layout, MbSemantic semantic, uint32_t set) {
  for (const Field& field : layout.fields) {
    if (field.stored.semantic == semantic && set-- == 0) return &field;
  }
  return nullptr;
}

}  // namespace

Layer::Layer(const GroupMesh& mesh, Kind kind, uint32_t set, float blur)
    : kind_(kind),
      width_(mbComponentCount(kSemantics[static_cast<size_t>(kind)])),
      set_(set),
      blur_(blur) {
  for (const Member& member : mesh.object->members) {
    const Field* field = findField(member.layout, kSemantics[static_cast<size_t>(kind)], set);
    fields_.push_back(field);
    lengths_.push_back(field == nullptr        ? 0
                       : kind == Kind::kNormal ? kNormalLength * blur
                       : kind == Kind::kColor
                           ? kColorLength * blur
                           : std::min(member.uv_lengths[set] * mesh.space.scale, kLongestUvUnit));
  }
  values_.resize(mesh.patch_vertices.size());
  constexpr Float4 kMost = {kFarthestUv, kFarthestUv, kFarthestUv, kFarthestUv};
  for (uint32_t v = 0; v < values_.size(); ++v) {
    const Field* field = fields_[mesh.vertex_members[v]];
    values_[v] = field == nullptr ? Float4{} : std::bit_cast<Float4>(field->decode(mesh.words(v)));
    values_[v] = max(min(values_[v], kMost), -kMost);
  }
  findWedges(mesh);
}

Layer::Layer(const GroupMesh& mesh, std::span<const Motion* const> motions)
    : kind_(Kind::kMotion),
      width_(3),
      fields_(mesh.object->members.size()),
      lengths_(fields_.size(), kMotionLength),
      values_(mesh.patch_vertices.size(), Float4{}) {
  for (size_t i = 0; i < motions.size(); ++i) {
    for (uint32_t v = 0; v < values_.size(); ++v) {
      // Each is turned another way, so that mirrored targets do not cancel.
      const Float4 vector = motions[i]->vectors[mesh.vertex_points[v]];
      values_[v] += i % 3 == 0 ? vector : i % 3 == 1 ? rotate(vector) : rotate(rotate(vector));
    }
  }
  findWedges(mesh);
}

void Layer::findWedges(const GroupMesh& mesh) {
  const size_t count = values_.size();
  parents_.resize(count);
  const bool by_member = kind_ == Kind::kUv || kind_ == Kind::kColor;
  for (uint32_t v = 0; v < count; ++v) {
    parents_[v] = v;
    uint32_t other = mesh.siblings[v];
    for (int n = 0; other != MB_NONE && n < kMostAtPoint; ++n, other = mesh.siblings[other]) {
      if (!allEqual(values_[v], values_[other]) ||
          (by_member && mesh.vertex_members[v] != mesh.vertex_members[other]))
        continue;
      parents_[v] = parents_[other];
      break;
    }
  }
  weights_.assign(count, 0);
  functions_.assign(count * width_, Float4{});
  joined_.assign(count, 0);
}

void Layer::addTriangle(const GroupMesh& mesh, uint32_t triangle, const Gradients& gradients,
                        Quadric& slopes) {
  const uint32_t* v = &mesh.vertex_of[size_t{4} * triangle];
  const Float4 second = values_[v[1]] - values_[v[0]];
  const Float4 third = values_[v[2]] - values_[v[0]];
  std::array<Float4, 4> slope = {};
  for (uint32_t k = 0; k < width_; ++k) slope[k] = gradients.of(second[k], third[k]);

  const float unit = lengths_[mesh.members[triangle]];
  float weight = mesh.normals[triangle][3] * unit * unit;
  if (kind_ == Kind::kUv) {
    const float stretch = set_ == 0 ? mesh.stretchOf(triangle) : unit;
    weight = mesh.normals[triangle][3] * kUvLength * kUvLength * stretch * stretch;
  } else if (kind_ != Kind::kMotion) {
    // What changes within less than the blur is seen only as a mean.
    const float steepest =
        std::max(lengthSquared(gradients.second), lengthSquared(gradients.third));
    weight /= std::max(std::sqrt(steepest) * blur_, 1.0F);
  }
  for (uint32_t k = 0; k < width_; ++k) slopes.addSlope(slope[k], weight);
  for (int corner = 0; corner < 3; ++corner) {
    const uint32_t wedge = parents_[v[corner]];
    weights_[wedge] += weight;
    for (uint32_t k = 0; k < width_; ++k) functions_[wedge * width_ + k] += slope[k] * weight;
  }
}

void Layer::finish(const GroupMesh& mesh, std::span<Quadric> quadrics) {
  for (uint32_t v = 0; v < values_.size(); ++v) {
    if (parents_[v] != v) continue;
    const uint32_t point = mesh.vertex_points[v];
    const float scale = weights_[v] > 1e-30F ? 1 / weights_[v] : 0;
    for (uint32_t k = 0; k < width_; ++k) {
      Float4& function = functions_[v * width_ + k];
      quadrics[point].addSlope(function * scale, -weights_[v]);
      function = linearFunction(function * scale, mesh.shape.points[point], values_[v][k]);
    }
  }
}

float Layer::contrast(uint32_t a, uint32_t b) {
  if (wedge(a) == wedge(b)) return 0;
  if (kind_ == Kind::kUv) return 1;
  const Float4 jump = values_[a] - values_[b];
  return std::min(dot4(jump, jump), 1.0F);
}

bool Layer::blends(uint32_t a, uint32_t b) const {
  return kind_ != Kind::kNormal || dot(values_[a], values_[b]) >= kBlendCosine;
}

void Layer::join(uint32_t from, uint32_t to) {
  const float sum = weights_[from] + weights_[to];
  const float share = sum > 0 ? weights_[from] / sum : 0;
  for (uint32_t k = 0; k < width_; ++k) {
    Float4& function = functions_[to * width_ + k];
    function += (functions_[from * width_ + k] - function) * share;
  }
  weights_[to] = sum;
  parents_[from] = to;
  joined_[to] = 1;
}

Float4 Layer::fit(uint32_t wedge, Float4 point) const {
  Float4 value = {};
  for (uint32_t k = 0; k < width_; ++k) value[k] = dot4(functions_[wedge * width_ + k], point);
  return value;
}

std::vector<Layer> findLayers(const GroupMesh& mesh, std::span<const Motion> motions, float blur) {
  std::vector<Layer> layers;
  for (const Layer::Kind kind : {Layer::Kind::kNormal, Layer::Kind::kUv, Layer::Kind::kColor}) {
    const auto any_has = [&](uint32_t set) {
      return std::ranges::any_of(mesh.object->members, [&](const Member& member) {
        return findField(member.layout, kSemantics[static_cast<size_t>(kind)], set) != nullptr;
      });
    };
    for (uint32_t set = 0; any_has(set); ++set) layers.emplace_back(mesh, kind, set, blur);
  }
  for (size_t first = 0; first < std::min(motions.size(), kMotionLayers); ++first) {
    std::vector<const Motion*> some;
    for (size_t i = first; i < motions.size(); i += kMotionLayers) some.push_back(&motions[i]);
    layers.emplace_back(mesh, some);
  }
  return layers;
}

}  // namespace meshbake::lod
