#include "import/obj/lists.hpp"

#include <algorithm>
#include <numeric>

#include "import/colors.hpp"
#include "import/limits.hpp"
#include "import/origin.hpp"
#include "import/refusal.hpp"
#include "import/vertices.hpp"

namespace meshbake::import::obj {
namespace {

constexpr std::array<size_t, kListCount + 1> kWidths = {3, 2, 3, 4};
constexpr uint32_t kPainted = 1U << 24;
/// Lists that are not joined are read in pages of so many entries.
constexpr size_t kPageEntries = 4096;

}  // namespace

Lists::Lists(std::span<const Block> blocks) : blocks_(blocks) {
  for (size_t list = 0; list < kListCount; ++list) {
    size_t total = 0;
    starts_[list] = {0};
    for (const Block& block : blocks)
      starts_[list].push_back(static_cast<uint32_t>(total += block.counts()[list]));
    if (total > kMaxVertices)
      refuse("more than the limit of {} vertices; split the model", kMaxVertices);
  }
  origin_ = chooseOrigin(count(kPositions), [&](size_t vertex) {
    const size_t block = blockOf(kPositions, vertex);
    std::array<double, 3> position = {};
    blocks[block].positions.copy(3 * (vertex - start(block, kPositions)), position);
    return position;
  });
  findColors();
}

void Lists::findColors() {
  std::vector<uint32_t> colors;  // Of consecutive comments, which may span blocks.
  size_t end = 0;
  const auto flush = [&] {
    colors.resize(std::min(colors.size(), end));
    std::ranges::transform(colors, paint_.data() + end - colors.size(),
                           [](uint32_t color) { return color | kPainted; });
    colors.clear();
  };
  for (size_t i = 0; i < blocks_.size(); ++i) {
    const Block& block = blocks_[i];
    has_colors_ = has_colors_ || !block.colors.empty() || !block.paint.empty();
    for (size_t k = 0; k < 2; ++k) {
      if (block.color_peaks[k] >= kLeastByteColor) full_colors_[k] = 255;
    }
    for (const Paint& paint : block.paint) {
      paint_.resize(count(kPositions), 0);
      const size_t vertex_count = start(i, kPositions) + paint.vertex_count;
      if (vertex_count != end) flush();
      end = vertex_count;
      colors.insert(colors.end(), paint.colors.begin(), paint.colors.end());
    }
  }
  flush();
}

size_t Lists::blockOf(List list, size_t entry) const {
  const std::vector<uint32_t>& starts = starts_[list == kColors ? kPositions : list];
  return static_cast<size_t>(std::ranges::upper_bound(starts, entry) - starts.begin()) - 1;
}

void Lists::copyColors(size_t block, size_t first, std::span<float> out) const {
  const Held<float>& given = blocks_[block].colors;
  std::ranges::fill(out, kNoColor);
  if (4 * first < given.size())
    given.copy(4 * first, out.first(std::min(out.size(), given.size() - 4 * first)));
  for (size_t k = 0; k < out.size(); ++k)
    out[k] = out[k] == kNoColor ? 1 : out[k] / full_colors_[k % 4 / 3];
  for (size_t i = 0; i < out.size() / 4 && !paint_.empty(); ++i) {
    const uint32_t color = paint_[start(block, kPositions) + first + i];
    if (color == 0) continue;
    for (size_t k = 0; k < 3; ++k)
      out[4 * i + k] = static_cast<float>((color >> (16 - 8 * k)) & 255) / 255;
    out[4 * i + 3] = 1;
  }
}

void Lists::copy(List list, size_t first, std::span<float> out) const {
  const size_t width = kWidths[list];
  Array<double> buffer;
  while (!out.empty() && first < count(list)) {
    const size_t block = blockOf(list, first);
    const size_t skipped = first - start(block, list);
    const std::span part =
        out.first(std::min(out.size(), (start(block + 1, list) - first) * width));
    if (list == kPositions) {
      moveToOrigin(blocks_[block].positions.view(3 * skipped, part.size(), buffer), origin_,
                   part.data());
    } else if (list == kColors) {
      copyColors(block, skipped, part);
    } else {
      (list == kUvs ? blocks_[block].uvs : blocks_[block].normals).copy(skipped * width, part);
    }
    first += part.size() / width;
    out = out.subspan(part.size());
  }
  std::ranges::fill(out, 0.0F);
}

Array<float> Lists::copyWhole(List list) const {
  const size_t width = kWidths[list];
  Array<float> values((size_t{count(list)} + 1) * width);
  parallelBlocks(values.size(), kPageEntries * width, [&](size_t begin, size_t end) {
    copy(list, begin / width, std::span(values).subspan(begin, end - begin));
  });
  return values;
}

void Lists::join() {
  for (const List list : {kPositions, kUvs, kNormals}) joined_[list] = copyWhole(list);
  if (has_colors_) joined_[kColors] = copyWhole(kColors);
}

Array<float> Lists::take(List list) {
  Array<float> values = joined_[list].empty() ? copyWhole(list) : std::move(joined_[list]);
  values.resize(count(list) * kWidths[list]);
  return values;
}

Array<float> Lists::gather(List list, std::span<const uint32_t> from) const {
  const size_t width = kWidths[list];
  if (!joined_[list].empty()) return meshbake::gather(joined_[list], width, from);
  // Sorted by page, so that however the entries are scattered, none is read twice.
  const IndexRange range = rangeOf(from);
  const auto page_of = [&](uint32_t entry) { return (entry - range.least) / kPageEntries; };
  std::vector<uint32_t> starts(divideUp(range.size(), kPageEntries) + 2);
  for (const uint32_t entry : from) ++starts[page_of(entry) + 2];
  std::vector<size_t> pages;
  for (size_t page = 0; page + 2 < starts.size(); ++page) {
    if (starts[page + 2] > 0) pages.push_back(page);
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Array<uint32_t> order(from.size());
  for (uint32_t i = 0; i < from.size(); ++i) order[starts[page_of(from[i]) + 1]++] = i;

  Array<float> out(from.size() * width);
  parallelFor(pages.size(), [&](size_t task) {
    const std::span wanted(order.data() + starts[pages[task]],
                           order.data() + starts[pages[task] + 1]);
    IndexRange part;
    for (const uint32_t i : wanted)
      part = {std::min(part.least, from[i]), std::max(part.greatest, from[i])};
    Array<float> values(part.size() * width);
    copy(list, part.least, values);
    for (const uint32_t i : wanted) {
      for (size_t k = 0; k < width; ++k)
        out[i * width + k] = values[(from[i] - part.least) * width + k];
    }
  });
  return out;
}

}  // namespace meshbake::import::obj
