#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "verify/checks.hpp"

namespace meshbake {

/// One attribute of a mesh, as the pack decodes it and as the source has it.
struct ComparedAttribute {
  MbAttribute stored;
  double step;
  std::span<const float> decoded, source;
  std::vector<std::span<const float>> weight_sets;  ///< Of the source, if these are weights.

  /// A hash of the value rounded to the step. Vertices with equal hashes agree.
  [[nodiscard]] uint64_t roundedHash(bool is_source, size_t vertex) const;
  /// Folds that of each vertex from `first` on into one of `hashes`.
  void foldRounded(bool is_source, size_t first, std::span<uint64_t> hashes) const;
  /// Whether the decoded value is as near to the source's as the encoding promises.
  [[nodiscard]] bool agrees(size_t decoded_vertex, size_t source_vertex) const;
  [[nodiscard]] std::string label() const;

 private:
  using Value = std::array<double, 4>;
  [[nodiscard]] Value value(bool is_source, size_t vertex) const;
};

/// The attributes, beside the position, that both have. Reports any that only one should have.
std::vector<ComparedAttribute> compareAttributes(Checks& checks, uint32_t mesh, const Mesh& source);

}  // namespace meshbake
