#include "import/obj/lists.hpp"

#include <algorithm>
#include <cmath>

#include "base/parallel.hpp"
#include "import/limits.hpp"
#include "import/refusal.hpp"

namespace meshbake::import::obj {
namespace {

/// The median of a sample of the positions, if moving it to zero rounds them far less.
std::array<double, 3> chooseOrigin(std::span<const Block> blocks, size_t count) {
  constexpr double kFarOff = 256;
  constexpr double kLeastGain = 16;
  const size_t stride = 3 * (count / 512 + 1);
  std::array<std::vector<double>, 3> samples;
  size_t at = 0;
  for (const Block& block : blocks) {
    for (; at < block.positions.size(); at += stride) {
      for (size_t axis = 0; axis < 3; ++axis) samples[axis].push_back(block.positions[at + axis]);
    }
    at -= block.positions.size();
  }
  std::array<double, 3> origin = {};
  const auto rounding = [](double value) { return std::abs(value - static_cast<float>(value)); };
  for (size_t axis = 0; axis < 3 && count > 0; ++axis) {
    std::vector<double>& values = samples[axis];
    const auto middle = values.begin() + std::ssize(values) / 2;
    std::ranges::nth_element(values, middle);
    const double median = std::round(*middle);
    double before = 0;
    double after = 0;
    for (const double value : values) {
      before += rounding(value);
      after += rounding(value - median);
    }
    if (std::abs(median) >= kFarOff && before > kLeastGain * after) origin[axis] = median;
  }
  return origin;
}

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
  // Tools write either 0 to 1 or 0 to 255, and do not say which.
  std::vector<std::array<float, 2>> peaks(blocks.size());
  parallelFor(blocks.size(), [&](size_t i) {
    std::array<float, 2> peak = {};
    for (size_t k = 0; k < blocks[i].colors.size(); ++k)
      peak[k % 4 / 3] = std::max(peak[k % 4 / 3], blocks[i].colors[k]);
    peaks[i] = peak;
  });
  std::array<float, 2> full = {1, 1};
  for (const auto& peak : peaks) {
    for (size_t k = 0; k < 2; ++k) full[k] = peak[k] >= 2 ? 255 : full[k];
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
  const std::array<double, 3> origin = lists.origin = chooseOrigin(blocks, lists.count(kPositions));
  parallelFor(blocks.size(), [&](size_t i) {
    const Block& block = blocks[i];
    const auto place = [&](List list) {
      return &lists.values[list][lists.starts[i][list] * kWidths[list]];
    };
    float* out = place(kPositions);
    for (size_t k = 0; k < block.positions.size(); k += 3) {
      for (size_t axis = 0; axis < 3; ++axis)
        out[k + axis] = static_cast<float>(block.positions[k + axis] - origin[axis]);
    }
    std::ranges::copy(block.uvs, place(kUvs));
    std::ranges::copy(block.normals, place(kNormals));
  });
  joinColors(blocks, lists);
  return lists;
}

}  // namespace meshbake::import::obj
