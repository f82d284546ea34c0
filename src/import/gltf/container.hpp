#pragma once

#include <optional>

#include "import/gltf/buffers.hpp"

namespace meshbake::import::gltf {

/// The parts of a glTF file, as text or as GLB.
struct Container {
  Bytes json;
  std::optional<Bytes> binary;

  [[nodiscard]] JsonDocument parseJson() const;
};

Container openContainer(const InputFile& file);

}  // namespace meshbake::import::gltf
