#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "meshbake/reader.hpp"

namespace meshbake::preview {

struct Part {
  std::string name;  ///< Fit to be shown.
  uint32_t parent, depth;
  uint32_t end;  ///< The parts between this one and that are below it.
  bool is_shown = true, is_open = false;
};

/// The nodes that have something to draw, with a part for each instance of a node that has several.
/// The window's module calls the methods, so they are inline.
struct PartTree {
  std::vector<Part> parts;
  std::vector<uint32_t> instance_parts;  ///< MB_NONE for an instance that the model hides.

  /// With all below it.
  void show(uint32_t part, bool is_shown) {
    for (uint32_t i = part; i < parts[part].end; ++i) parts[i].is_shown = is_shown;
  }
  void showAll(bool is_shown) {
    for (Part& part : parts) part.is_shown = is_shown;
  }
  void isolate(uint32_t part) {
    showAll(false);
    show(part, true);
  }

  /// For Settings::hidden.
  [[nodiscard]] std::vector<uint32_t> hiddenInstances() const {
    std::vector<uint32_t> hidden;
    for (uint32_t i = 0; i < instance_parts.size(); ++i) {
      if (instance_parts[i] != MB_NONE && !parts[instance_parts[i]].is_shown) hidden.push_back(i);
    }
    return hidden;
  }
};

/// A part that has the same names up to its root in `before` stays as it was there.
PartTree partTreeOf(const Pack& pack, const PartTree& before = {});

}  // namespace meshbake::preview
