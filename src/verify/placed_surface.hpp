#pragma once

// Triangles of a pack, ready to be searched, for the checks of LOD errors.

#include <glm/mat4x4.hpp>
#include <memory>
#include <vector>

#include "base/box_tree.hpp"
#include "meshbake/unpack.hpp"
#include "unpack/geometry.hpp"

namespace meshbake {

/// Some meshlets of one mesh.
struct Sheet {
  uint32_t mesh;
  Array<std::array<uint32_t, 3>> triangles;  ///< In UnpackedPack::positions.
  Array<uint32_t> meshlets;                  ///< Per triangle.
  WideBox box;
  BoxTree tree;

  Sheet(const UnpackedPack& unpacked, uint32_t index, std::span<const uint32_t> chosen);
};

struct PlacedSheet {
  std::shared_ptr<const Sheet> sheet;
  uint32_t look;  ///< Equal for those that have one material.
  glm::dmat4x3 matrix = glm::dmat4x3(1);
};

class PlacedSurface {
 public:
  struct Triangle {
    const PlacedSheet* placed = nullptr;
    uint32_t index = 0;

    [[nodiscard]] const std::array<uint32_t, 3>& vertices() const {
      return placed->sheet->triangles[index];
    }
    /// As columns, at rest.
    [[nodiscard]] glm::dmat3 corners(const UnpackedPack& unpacked) const {
      const auto corner = [&](int k) {
        return placed->matrix * glm::dvec4(toDouble(unpacked.positions[vertices()[k]]), 1);
      };
      return {corner(0), corner(1), corner(2)};
    }
  };

  explicit PlacedSurface(std::vector<PlacedSheet> sheets);

  [[nodiscard]] std::span<const PlacedSheet> sheets() const { return sheets_; }
  [[nodiscard]] const WideBox& box() const { return box_; }

  /// Whether accept(triangle) holds for one of those that may touch the box.
  template <class Accept>
  bool anyIn(const WideBox& box, const Accept& accept) const {
    uint64_t work = 0;
    return !tree_.search(boxAround(box), work, [&](uint32_t s) {
      const glm::dmat3& back = inverses_[s];
      const glm::dvec3 center = back * (box.center() - sheets_[s].matrix[3]);
      const glm::dvec3 half =
          glm::dmat3(abs(back[0]), abs(back[1]), abs(back[2])) * (box.high - box.low) / 2.0;
      return sheets_[s].sheet->tree.search(
          boxAround({center - half, center + half}), work,
          [&](uint32_t t) { return !accept(Triangle{&sheets_[s], t}); });
    });
  }

 private:
  std::vector<PlacedSheet> sheets_;
  std::vector<glm::dmat3> inverses_;
  WideBox box_;
  BoxTree tree_;
};

}  // namespace meshbake
