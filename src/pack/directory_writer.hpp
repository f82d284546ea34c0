#pragma once

#include <string_view>
#include <tuple>
#include <vector>

#include "meshbake/bake.hpp"
#include "pack/segment.hpp"

namespace meshbake {

/// The tables of a pack, in the order in which they are written.
class Directory {
 public:
  template <class Row>
  std::vector<Row>& table() {
    return std::get<std::vector<Row>>(tables_);
  }

  /// Texts must be added in the order in which a reader takes them. One ends at its first zero.
  void addText(std::string_view text);

  /// Adds the materials, skins and instances, and the names of these and of the meshes.
  /// `matrix_ids` is from findMatrixIds().
  void addScene(const Scene& scene, std::span<const MeshPlan> plans,
                std::span<const uint32_t> matrix_ids);

  /// The header and the directory of a file whose pages are as the tables say.
  [[nodiscard]] Array<uint8_t> writeHead(Effort effort);

 private:
  template <class... Rows>
  using Tables = std::tuple<std::vector<Rows>...>;
  format::WithAllRows<Tables> tables_;
};

}  // namespace meshbake
