#include "export/glb_geometry.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "export/glb_tree.hpp"

namespace meshbake {
namespace {

/// By MbSemantic, up to the colours.
constexpr std::array<std::string_view, MB_COLOR + 1> kSemanticNames = {
    "POSITION", "NORMAL", "TANGENT", "TEXCOORD_", "COLOR_"};

/// The members that glTF requires of a position accessor.
std::string boxMembers(std::span<const float> positions) {
  std::array<float, 3> low = {positions[0], positions[1], positions[2]};
  std::array<float, 3> high = low;
  for (size_t i = 0; i < positions.size(); i += 3) {
    for (size_t k = 0; k < 3; ++k) {
      low[k] = std::min(low[k], positions[i + k]);
      high[k] = std::max(high[k], positions[i + k]);
    }
  }
  return fmt::format(R"(,"min":{},"max":{})", jsonArray(low), jsonArray(high));
}

/// Returns whether it had to change the normal or tangent.
bool mendDirection(std::span<float> value) {
  constexpr double kLengthSlack = 5e-4;  // What glTF's validator has allowed at its strictest.
  const double length = std::hypot(double{value[0]}, double{value[1]}, double{value[2]});
  const bool has_sign = value.size() == 3 || std::abs(value[3]) == 1;
  if (std::abs(length - 1) <= kLengthSlack && has_sign) return false;
  for (size_t k = 0; k < 3; ++k)
    value[k] = static_cast<float>(length > 0 ? value[k] / length : k == 2);
  if (!has_sign) value[3] = value[3] < 0 ? -1 : 1;
  return true;
}

bool mendColor(std::span<float> value) {
  bool changed = false;
  for (float& part : value) {
    changed = changed || part < 0 || part > 1;
    part = std::clamp(part, 0.0F, 1.0F);
  }
  return changed;
}

/// A vertex's joints must differ and be 0 without a weight, and its weights must sum to one.
void mendInfluences(std::span<float> joints, std::span<float> weights) {
  constexpr double kSumSlack = 1e-7;  // The rounding of one float.
  for (size_t k = 0; k < joints.size(); ++k) {
    weights[k] = std::max(weights[k], 0.0F);
    for (size_t earlier = 0; earlier < k; ++earlier) {
      if (joints[earlier] == joints[k] && weights[earlier] > 0)
        weights[earlier] += std::exchange(weights[k], 0);
    }
  }
  const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
  if (sum == 0) weights[0] = 1;
  for (size_t k = 0; k < joints.size(); ++k) {
    if (sum > 0 && std::abs(sum - 1) > kSumSlack) weights[k] = static_cast<float>(weights[k] / sum);
    if (weights[k] == 0) joints[k] = 0;
  }
}

class GeometryWriter {
 public:
  GeometryWriter(GlbFile& file, const Scene& scene, const Mesh& mesh)
      : file_(file), scene_(scene), mesh_(mesh) {}

  GlbGeometry write() {
    GlbGeometry out;
    out.has_tangents = hasAttribute(mesh_, MB_TANGENT) && hasAttribute(mesh_, MB_NORMAL);
    out.attributes = member(MB_POSITION, 0, mesh_.positions);
    std::vector<const Attribute*> sorted;
    sorted.reserve(mesh_.attributes.size());
    for (const Attribute& a : mesh_.attributes) sorted.push_back(&a);
    std::ranges::sort(sorted, {},
                      [](const Attribute* a) { return std::pair(a->semantic, a->index); });

    std::vector<std::vector<std::string>> targets(mesh_.morph_targets.size());
    std::array<uint32_t, MB_COLOR + 1> sets = {};
    std::set<std::string> custom_names;
    for (const Attribute* a : sorted) {
      const bool morphs = mbIsMorph(a->semantic) != 0;
      const auto base = static_cast<MbSemantic>(a->semantic - (morphs ? MB_MORPH_POSITION : 0));
      if ((base == MB_TANGENT && !out.has_tangents) ||
          (base == MB_NORMAL && !hasAttribute(mesh_, base)) ||
          (base < MB_UV && !morphs && a->index != 0)) {
        continue;
      }
      if (morphs) {
        targets[a->index].push_back(member(base, 0, a->values));
      } else if (base <= MB_COLOR) {
        out.attributes += "," + member(base, sets[base]++, validValues(*a));
        if (base == MB_UV) out.uv_sets.push_back(a->index);
      } else if (base == MB_CUSTOM) {
        const CustomAttribute& custom = scene_.custom_attributes.at(a->index);
        const std::string name = glbCustomName(custom);
        if (!custom_names.insert(name).second) continue;
        out.attributes += fmt::format(",{}:{}", name, addNarrowed(a->values, custom.components));
      }
    }
    out.influences = addInfluences();
    out.rest = fmt::format(R"("indices":{})",
                           file_.addAccessor(mesh_.indices, 1, GlbFile::Target::kIndices));
    if (!targets.empty()) out.rest += fmt::format(R"(,"targets":[{}])", targetList(targets));
    return out;
  }

 private:
  static constexpr auto kVertices = GlbFile::Target::kVertices;

  std::string member(MbSemantic semantic, uint32_t set, const Array<float>& values) {
    const size_t accessor =
        file_.addAccessor(values, values.size() / mesh_.vertexCount(), kVertices,
                          semantic == MB_POSITION ? boxMembers(values) : "");
    return fmt::format(R"("{}{}":{})", kSemanticNames[semantic],
                       semantic >= MB_UV ? std::to_string(set) : "", accessor);
  }

  /// The attribute's own values, or a copy if any needs mending.
  const Array<float>& validValues(const Attribute& attribute) {
    if (attribute.semantic == MB_UV) return attribute.values;
    const auto mend = attribute.semantic == MB_COLOR ? mendColor : mendDirection;
    const size_t width = mbComponentCount(attribute.semantic);
    Array<float> values = attribute.values;
    bool changed = false;
    for (size_t i = 0; i < values.size(); i += width)
      changed |= mend(std::span(values).subspan(i, width));
    return changed ? file_.keep(std::move(values)) : attribute.values;
  }

  size_t addNarrowed(const Array<float>& padded, size_t width) {
    Array<float> values(mesh_.vertexCount() * width);
    for (size_t v = 0; v < mesh_.vertexCount(); ++v)
      std::copy_n(&padded[4 * v], width, &values[width * v]);
    return file_.addAccessor(file_.keep(std::move(values)), width, kVertices);
  }

  std::string addInfluences() {
    size_t sets = 0;
    while (hasInfluences(mesh_, static_cast<uint32_t>(sets))) ++sets;
    std::vector<Array<float>> joints(sets);
    std::vector<Array<float>> weights(sets);
    for (const Attribute& a : mesh_.attributes) {
      if (a.semantic == MB_JOINTS && a.index < sets) joints[a.index] = a.values;
      if (a.semantic == MB_WEIGHTS && a.index < sets) weights[a.index] = a.values;
    }
    std::vector<float> own_joints(4 * sets);
    std::vector<float> own_weights(4 * sets);
    for (size_t first = 0; sets > 0 && first < 4 * mesh_.vertexCount(); first += 4) {
      for (size_t k = 0; k < 4 * sets; ++k) {
        own_joints[k] = joints[k / 4][first + k % 4];
        own_weights[k] = weights[k / 4][first + k % 4];
      }
      mendInfluences(own_joints, own_weights);
      for (size_t k = 0; k < 4 * sets; ++k) {
        joints[k / 4][first + k % 4] = std::clamp<float>(own_joints[k], 0, UINT16_MAX);
        weights[k / 4][first + k % 4] = own_weights[k];
      }
    }
    std::string members;
    for (size_t set = 0; set < sets; ++set) {
      const size_t joint_accessor = file_.addAccessor(
          file_.keep(Array<uint16_t>(joints[set].begin(), joints[set].end())), 4, kVertices);
      members += fmt::format(R"(,"JOINTS_{0}":{1},"WEIGHTS_{0}":{2})", set, joint_accessor,
                             file_.addAccessor(file_.keep(std::move(weights[set])), 4, kVertices));
    }
    return members;
  }

  std::string targetList(std::vector<std::vector<std::string>>& targets) {
    JsonList list;
    for (std::vector<std::string>& target : targets) {
      if (target.empty()) {
        target.push_back(
            member(MB_POSITION, 0, file_.keep(Array<float>(mesh_.positions.size(), 0))));
      }
      list.add("{{{}}}", fmt::join(target, ","));
    }
    return list.text();
  }

  GlbFile& file_;
  const Scene& scene_;
  const Mesh& mesh_;
};

}  // namespace

GlbGeometry addGeometry(GlbFile& file, const Scene& scene, const Mesh& mesh) {
  return GeometryWriter(file, scene, mesh).write();
}

std::string glbCustomName(const CustomAttribute& attribute) {
  return jsonString(attribute.name.starts_with('_') ? attribute.name : "_" + attribute.name);
}

}  // namespace meshbake
