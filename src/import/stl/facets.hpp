#pragma once

// The facets of an STL file, and the mesh that they make.

#include <array>
#include <functional>
#include <span>
#include <string>

#include "meshbake/scene.hpp"

namespace meshbake::import::stl {

/// A facet as a binary file stores it: floats for the normal and the three corners, and two bytes
/// that some tools use for a colour. It is not aligned.
struct Facet {
  using Vector = std::array<uint8_t, 3 * sizeof(float)>;
  Vector normal;
  std::array<Vector, 3> corners;
  std::array<uint8_t, 2> spare;
};
static_assert(sizeof(Facet) == 50);

/// Fills `out` with the facets from number `first` on. Any number of threads may call it at once.
using FacetSource = std::function<void(size_t first, std::span<Facet> out)>;

/// Whether any facet states a normal. Many tools write only zeros.
bool hasNormals(size_t count, const FacetSource& source);

/// `header` is a binary file's, which tells how to read colours.
Mesh makeMesh(size_t count, const FacetSource& source, bool with_normals,
              std::string_view header = "");

/// What a text file holds.
struct Solids {
  struct Solid {
    std::string name;
    size_t first;  ///< Its facets end where the next one's begin.
  };
  std::vector<Solid> solids;
  Array<Facet> facets;
  /// What was taken away from every position, so that far-off coordinates fit floats.
  std::array<double, 3> origin = {};
};

Solids parseText(std::string_view file);

}  // namespace meshbake::import::stl
