#pragma once

#include "import/gltf/buffers.hpp"

namespace meshbake::import::gltf {

enum ComponentType : uint32_t {
  kByte = 5120,
  kUnsignedByte = 5121,
  kShort = 5122,
  kUnsignedShort = 5123,
  kInt = 5124,  ///< Not glTF, but exporters and Draco use it.
  kUnsignedInt = 5125,
  kFloat = 5126,
};

/// Typed elements, checked to lie within their bytes. Any number of threads may read them.
struct Accessor {
  struct Sparse {
    uint64_t count = 0;
    ComponentType index_type = kUnsignedInt;
    Bytes indices;
    Bytes values;
  };

  uint64_t count = 0;
  uint32_t components = 1;
  ComponentType type = kFloat;
  bool normalized = false;
  std::optional<View> view;  ///< With its stride filled in. Without one, elements are zero.
  Sparse sparse = {};

  /// `width` floats per element, no fewer than `components`; the rest are 1.
  [[nodiscard]] Array<float> readFloats(uint32_t width) const;
  [[nodiscard]] Array<uint32_t> readIndices() const;
  /// The elements `picked`, as readFloats() gives them, without reading those far from any.
  [[nodiscard]] Array<float> pickFloats(uint32_t width, std::span<const uint32_t> picked,
                                        Context& context) const;

  [[nodiscard]] bool usesMemory() const {
    return (view && view->bytes.memory != nullptr) || sparse.indices.memory != nullptr ||
           sparse.values.memory != nullptr;
  }
};

class Accessors {
 public:
  Accessors(Context& context, Json root, Buffers& buffers)
      : context_(context), buffers_(buffers), list_(root["accessors"].items()) {}

  [[nodiscard]] uint32_t indexOf(Json index) const { return index.index(list_.size()); }

  /// Checks an accessor, which must have `least` to `most` components, and opens its buffers. Those
  /// of one whose data is `in_draco` are only a fallback, and stay closed.
  Accessor open(uint32_t index, uint32_t least, uint32_t most, bool in_draco = false);

  /// Reads at once one that must have `components`.
  Array<float> read(Json index, uint32_t components);

 private:
  Context& context_;
  Buffers& buffers_;
  std::vector<Json> list_;
};

}  // namespace meshbake::import::gltf
