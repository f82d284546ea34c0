#include "verify/checks.hpp"

#include "base/attribute_names.hpp"

namespace meshbake {

namespace {

const UnpackedPack& nothingDecoded() {
  static const UnpackedPack nothing;
  return nothing;
}

std::vector<std::string> attributesAskedFor(const Pack& pack) {
  constexpr std::string_view kKey = "attributes=";
  for (const std::string_view setting : split(pack.info().settings, ' ')) {
    if (!setting.starts_with(kKey) || setting == "attributes=all") continue;
    const std::vector<std::string_view> names = split(setting.substr(kKey.size()), ',');
    return {names.begin(), names.end()};
  }
  return {};
}

}  // namespace

Checks::Checks(const Pack& checked)
    : pack(checked), unpacked(nothingDecoded()), shared_(std::make_shared<Shared>()) {
  shared_->asked_for = attributesAskedFor(pack);
}

Checks::Checks(const Pack& checked, const UnpackedPack& decoded)
    : Checks(Checks(checked), PackPart::ofPages(checked, 0, checked.pages().size()), decoded) {}

Checks::Checks(const Checks& other, PackPart decoded_part, const UnpackedPack& decoded)
    : pack(other.pack), part(std::move(decoded_part)), unpacked(decoded), shared_(other.shared_) {}

std::vector<MorphMoves> Checks::morphMoves(uint32_t mesh) const {
  const MbMesh& record = pack.meshes()[mesh];
  std::vector<MorphMoves> moves;
  for (const MbAttribute& a : pack.attributes(record)) {
    if (a.semantic != MB_MORPH_POSITION) continue;
    const float rest = pack.info().morph_targets[record.first_morph_target + a.index].weight;
    moves.push_back({attributeValues(pack, unpacked, mesh, MB_MORPH_POSITION, a.index),
                     std::max(1.0F, std::abs(rest))});
  }
  return moves;
}

bool Checks::wasAskedFor(const Attribute& attribute) const {
  return (knowsScene() || attribute.semantic != MB_CUSTOM) &&
         keepsAttribute(shared_->asked_for, attribute.semantic, attribute.index);
}

bool Checks::isKept(const Mesh& source, size_t triangle) const {
  const auto coincide = [&](size_t first, size_t second) {
    const auto agree = [&](const Array<float>& values, size_t width) {
      const float* a = &values[width * source.indices[3 * triangle + first]];
      return std::equal(a, a + width, &values[width * source.indices[3 * triangle + second]]);
    };
    return agree(source.positions, 3) &&
           std::ranges::all_of(source.attributes, [&](const Attribute& a) {
             return !movesVertices(a.semantic) || !wasAskedFor(a) ||
                    agree(a.values, mbComponentCount(a.semantic));
           });
  };
  return !coincide(0, 1) && !coincide(1, 2) && !coincide(2, 0);
}

void Checks::add(Rule rule, Place place, fmt::string_view format, fmt::format_args arguments) {
  const std::scoped_lock lock(shared_->mutex);
  auto& [first_place, finding] = shared_->findings[rule];
  if (++finding.count > 1 && place >= first_place) return;
  first_place = place;
  finding.rule = rule;
  const uint32_t mesh = place.first;
  finding.message =
      mesh == MB_NONE ? "" : fmt::format("mesh {} \"{}\": ", mesh, pack.meshes()[mesh].name);
  finding.message += fmt::vformat(format, arguments);
}

std::vector<Finding> Checks::findings() const {
  std::vector<Finding> findings;
  findings.reserve(shared_->findings.size());
  for (const auto& entry : shared_->findings) findings.push_back(entry.second.second);
  return findings;
}

void countSourceTriangles(const Checks& checks, std::span<uint64_t> counts) {
  for (const uint32_t mesh : checks.part.meshes) {
    const UnpackedMesh& run = checks.unpacked.meshes[mesh];
    for (uint32_t m = run.first_meshlet; m < run.first_meshlet + run.meshlet_count; ++m) {
      if (checks.unpacked.isSource(m)) counts[mesh] += checks.unpacked.meshlets[m].primCount;
    }
  }
}

}  // namespace meshbake
