#include "preview/model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/matrix.hpp"
#include "base/parallel.hpp"
#include "meshbake/error.hpp"

namespace meshbake::preview {

glm::dmat4 Placement::matrix() const {
  glm::dmat4 result = toGlm(instance->matrix);
  result[3] += glm::dvec4(offset, 0);
  return result;
}

Model::Model(PackFile file, uint32_t copies, std::shared_ptr<const Materials> materials)
    : file_(std::move(file)),
      materials_(materials ? std::move(materials) : std::make_shared<Materials>(file_.pack())),
      hierarchy_(file_.pack()),
      copies_(copies),
      columns_(static_cast<uint32_t>(std::ceil(std::sqrt(copies)))) {
  for (const MbInstance& instance : file_.pack().instances()) {
    if ((instance.flags & MB_INSTANCE_HIDDEN) != 0) continue;
    shown_instances_ += copies;
    const MbMesh& mesh = info().meshes[instance.mesh];
    const WideBox local{toVec(mesh.box_min), toVec(mesh.box_max)};
    const glm::dmat4 matrix = toGlm(instance.matrix);
    for (int i = 0; i < 8; ++i) box_.add(matrix * glm::dvec4(local.corner(i), 1));
  }
  // Hidden instances and the assembly's cost little, but they too are walked and numbered.
  const uint64_t all = uint64_t{copies} * placementsPerCopy();
  if (copies == 0 || shown_instances_ > kMaxPlacements || all > 16 * kMaxPlacements) {
    throw Error(
        ErrorKind::kUsage,
        fmt::format("{}: {} instances to draw, where 1 to {} can be", file_.name(),
                    shown_instances_ > kMaxPlacements ? shown_instances_ : all, kMaxPlacements));
  }
  if (shown_instances_ == 0) box_ = {glm::dvec3(-1), glm::dvec3(1)};  // For the camera to frame.

  constexpr double kGap = 1.1;
  const glm::dvec3 sides = box_.high - box_.low;
  if (copies > 1) spacing_ = static_cast<float>(kGap * std::max(sides.x, sides.z));
  box_.high += glm::dvec3(columns_ - 1, 0, divideUp(copies, columns_) - 1) * double{spacing_};
}

Placement Model::placement(uint32_t index) const {
  const uint32_t copy = index / placementsPerCopy();
  const uint32_t within = index % placementsPerCopy();
  const uint32_t assembled = info().assembly_instance_count;
  return {within < assembled ? &info().assembly_instances[within]
                             : &info().instances[within - assembled],
          glm::dvec3(glm::uvec3(copy % columns_, 0, copy / columns_)) * double{spacing_}};
}

void Model::decodeEach(std::span<const uint32_t> pages,
                       const std::function<void(size_t, Array<uint32_t>)>& visit) const {
  constexpr size_t kPagesPerDecoder = 2;
  parallelBlocks(pages.size(), kPagesPerDecoder, [&](size_t begin, size_t end) {
    Decoder decoder(file_.pack());
    Array<uint8_t> scratch;
    for (size_t i = begin; i < end; ++i) {
      const uint32_t page = pages[i];
      Array<uint32_t> words(info().pages[page].packed_bytes / sizeof(uint32_t));
      uint32_t bytes = 0;
      file_.check(decoder.decodePacked(page, file_.pageBytes(page, scratch), words.data(), &bytes),
                  page);
      words.resize(bytes / sizeof(uint32_t));
      words.shrink_to_fit();
      visit(i, std::move(words));
    }
  });
}

std::vector<uint32_t> Model::measurePages() const {
  std::vector<uint32_t> words;
  for (const MbPage& page : file_.pack().pages())
    words.push_back(page.packed_bytes / sizeof(uint32_t));
  if (info().packed_bytes != 0) return words;
  // Those are only bounds, and several times too large.
  std::vector<uint32_t> pages(words.size());
  std::iota(pages.begin(), pages.end(), 0);
  decodeEach(pages, [&](size_t page, const Array<uint32_t>& it) { words[page] = it.size(); });
  return words;
}

}  // namespace meshbake::preview
