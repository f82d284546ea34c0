#include "lod/enclosure.hpp"

#include <algorithm>

namespace meshbake::lod {
namespace {

/// Along the longest side. The flood then takes a few milliseconds.
constexpr float kMostPoints = 188;
/// Keeps the grid's outer points outside, and its lines off round coordinates, where edges lie.
constexpr float kMargin = 1.4142F;

/// Lets the set bits run through a word, up or down, into each bit that `free` has.
uint64_t flood(uint64_t bits, uint64_t free, bool up) {
  for (int shift = 1; shift < 64; shift *= 2) {
    bits |= (up ? bits << shift : bits >> shift) & free;
    free &= up ? free << shift : free >> shift;
  }
  return bits;
}

}  // namespace

OpenAir::OpenAir(std::span<const glm::vec3> positions, std::span<const uint32_t> indices,
                 std::span<const Blocks> blocks, float least_spacing) {
  Box box;
  for (const glm::vec3& p : positions) box.add(p);
  spacing_ = std::max(box.longestSide() / kMostPoints, least_spacing);
  origin_ = box.low - glm::vec3(kMargin, kMargin * 0.93F, kMargin * 0.81F) * spacing_;
  size_ = glm::ivec3((box.high - box.low) / spacing_) + 4;
  row_words_ = (size_.x + 63) / 64;
  reached_.assign(row_words_ * size_.y * size_.z, 0);
  for (auto& pair : barred_) pair = {reached_, reached_};
  for (size_t t = 0; t < blocks.size(); ++t) {
    if (blocks[t] == Blocks::kNever) continue;
    std::array<glm::dvec3, 3> corners = {};
    for (size_t k = 0; k < 3; ++k)
      corners[k] =
          (glm::dvec3(positions[indices[3 * t + k]]) - glm::dvec3(origin_)) / double{spacing_};
    for (int axis = 0; axis < 3; ++axis) addWall(corners, axis, blocks[t] == Blocks::kBothSides);
  }
  reached_[0] = 1;
  // Each sweep follows a passage round several bends. A maze that takes more counts as open.
  constexpr int kMostSweeps = 64;
  for (int sweep = 0, idle = 0; idle < 2; ++sweep) {
    idle = spread(sweep % 2) ? 0 : idle + 1;
    if (sweep == kMostSweeps) std::ranges::fill(reached_, UINT64_MAX);
  }
}

/// Bars the steps along `axis` that cross the triangle.
void OpenAir::addWall(const std::array<glm::dvec3, 3>& corners, int axis, bool both_sides) {
  const int u = (axis + 1) % 3;
  const int v = (axis + 2) % 3;
  const glm::dvec3 xs(corners[0][u], corners[1][u], corners[2][u]);
  const glm::dvec3 ys(corners[0][v], corners[1][v], corners[2][v]);
  const glm::dvec3 depths(corners[0][axis], corners[1][axis], corners[2][axis]);
  glm::ivec3 p(0);
  for (p[v] = static_cast<int>(-largest(-ys)) + 1; p[v] <= largest(ys); ++p[v]) {
    for (p[u] = static_cast<int>(-largest(-xs)) + 1; p[u] <= largest(xs); ++p[u]) {
      // Two triangles get the same weight for the edge that they share, so no line slips between.
      const glm::dvec3 weights =
          glm::cross(xs - static_cast<double>(p[u]), ys - static_cast<double>(p[v]));
      const double facing = weights.x + weights.y + weights.z;
      if (facing == 0 || largest(-weights * facing) > 0) continue;
      p[axis] = static_cast<int>(glm::dot(weights, depths) / facing);
      if (both_sides || facing > 0) barred_[axis][1][wordOf(p)] |= uint64_t{1} << p.x % 64;
      ++p[axis];
      if (both_sides || facing < 0) barred_[axis][0][wordOf(p)] |= uint64_t{1} << p.x % 64;
    }
  }
}

/// One sweep over the rows, rising or falling. Returns whether it reached more.
bool OpenAir::spread(int direction) {
  const int step = direction == 0 ? 1 : -1;
  bool grew = false;
  for (int k = 0; k < size_.z; ++k) {
    for (int j = 0; j < size_.y; ++j) {
      const glm::ivec3 p =
          direction == 0 ? glm::ivec3(0, j, k) : glm::ivec3(0, size_.y - 1 - j, size_.z - 1 - k);
      const size_t row = wordOf(p);
      uint64_t carry = 0;
      for (size_t n = 0; n < row_words_; ++n) {
        const size_t w = direction == 0 ? n : row_words_ - 1 - n;
        const uint64_t free = ~barred_[0][direction][row + w];
        uint64_t bits = reached_[row + w] | (carry & free);
        if (j > 0)
          bits |=
              reached_[wordOf(p - glm::ivec3(0, step, 0)) + w] & ~barred_[1][direction][row + w];
        if (k > 0)
          bits |=
              reached_[wordOf(p - glm::ivec3(0, 0, step)) + w] & ~barred_[2][direction][row + w];
        bits = flood(bits, free, direction == 0);
        carry = direction == 0 ? bits >> 63 : bits << 63;
        grew |= bits != reached_[row + w];
        reached_[row + w] = bits;
      }
    }
  }
  return grew;
}

bool OpenAir::touches(const Box& box) const {
  const glm::ivec3 low = glm::max(glm::ivec3((box.low - origin_) / spacing_ - 0.5F), 0);
  const glm::ivec3 high = glm::min(glm::ivec3((box.high - origin_) / spacing_ + 1.5F), size_ - 1);
  for (int z = low.z; z <= high.z; ++z) {
    for (int y = low.y; y <= high.y; ++y) {
      for (int x = low.x; x <= high.x; x = x / 64 * 64 + 64) {
        const int count = std::min(high.x - x + 1, 64);
        if (reached_[wordOf({x, y, z})] >> x % 64 << (64 - count) != 0) return true;
      }
    }
  }
  return false;
}

}  // namespace meshbake::lod
