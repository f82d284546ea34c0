#include "import/obj/lists.hpp"

#include <algorithm>
#include <cmath>

#include "base/parallel.hpp"
#include "import/colors.hpp"
#include "import/limits.hpp"
#include "import/origin.hpp"
#include "import/refusal.hpp"

namespace meshbake::import::obj {
namespace {

void addPaint(std::span<const Block> blocks, Lists& lists) {
  std::vector<uint32_t> colors;  // Of consecutive comments, which may span blocks.
  size_t end = 0;
  const auto flush = [&] {
    if (colors.size() > end) colors.resize(end);
    float* out = lists.colors.data() + (end - colors.size()) * 4;
    for (const uint32_t color : colors) {
      for (const int shift : {16, 8, 0}) *out++ = static_cast<float>((color >> shift) & 255) / 255;
      *out++ = 1;
    }
    colors.clear();
  };
  for (size_t i = 0; i < blocks.size(); ++i) {
    for (const Paint& paint : blocks[i].paint) {
      const size_t vertex_count = lists.starts[i][kPositions] + paint.vertex_count;
      if (vertex_count != end) flush();
      end = vertex_count;
      colors.insert(colors.end(), paint.colors.begin(), paint.colors.end());
    }
  }
  flush();
}

void joinColors(std::span<const Block> blocks, Lists& lists) {
  if (std::ranges::all_of(
          blocks, [](const Block& block) { return block.colors.empty() && block.paint.empty(); }))
    return;
  std::vector<std::array<float, 2>> peaks(blocks.size());
  parallelFor(blocks.size(), [&](size_t i) {
    std::array<float, 2> peak = {};
    for (size_t k = 0; k < blocks[i].colors.size(); ++k)
      peak[k % 4 / 3] = std::max(peak[k % 4 / 3], blocks[i].colors[k]);
    peaks[i] = peak;
  });
  std::array<float, 2> full = {1, 1};
  for (const auto& peak : peaks) {
    for (size_t k = 0; k < 2; ++k) full[k] = peak[k] >= kLeastByteColor ? 255 : full[k];
  }
  lists.colors.resize(size_t{lists.count(kPositions)} * 4);
  parallelFor(blocks.size(), [&](size_t i) {
    const std::span<const float> given = blocks[i].colors;
    float* out = lists.colors.data() + size_t{lists.starts[i][kPositions]} * 4;
    for (size_t k = 0; k < blocks[i].counts()[kPositions] * 4; ++k) {
      out[k] = k >= given.size() || given[k] == kNoColor ? 1 : given[k] / full[k % 4 / 3];
    }
  });
  addPaint(blocks, lists);
}

}  // namespace

Lists joinLists(std::span<const Block> blocks) {
  Lists lists;
  lists.starts.resize(blocks.size() + 1);
  for (size_t list = 0; list < kListCount; ++list) {
    size_t total = 0;
    for (size_t i = 0; i < blocks.size(); ++i) {
      total += blocks[i].counts()[list];
      lists.starts[i + 1][list] = static_cast<uint32_t>(total);
    }
    if (total > kMaxVertices)
      refuse("more than the limit of {} vertices; split the model", kMaxVertices);
    lists.values[list].resize((total + 1) * kWidths[list]);
    std::fill_n(&lists.values[list][total * kWidths[list]], kWidths[list], 0.0F);
  }
  std::vector<std::span<const double>> runs(blocks.size());
  std::ranges::transform(blocks, runs.begin(), &Block::positions);
  lists.origin = chooseOrigin(runs);
  parallelFor(blocks.size(), [&](size_t i) {
    const Block& block = blocks[i];
    const auto place = [&](List list) {
      return &lists.values[list][lists.starts[i][list] * kWidths[list]];
    };
    moveToOrigin(block.positions, lists.origin, place(kPositions));
    std::ranges::copy(block.uvs, place(kUvs));
    std::ranges::copy(block.normals, place(kNormals));
  });
  joinColors(blocks, lists);
  return lists;
}

}  // namespace meshbake::import::obj
