#include "import/gltf/accessor.hpp"

#include <algorithm>
#include <cstring>
#include <limits>
#include <type_traits>

#include "base/parallel.hpp"
#include "import/limits.hpp"
#include "import/vertices.hpp"

namespace meshbake::import::gltf {
namespace {

constexpr size_t kBlockBytes = size_t{1} << 20;
/// Pieces that are converted stay in cache, and below the size at which malloc maps fresh pages.
constexpr size_t kPieceBytes = size_t{64} << 10;

/// Calls visit(T{}) for the C++ type of a component.
template <class Visit>
auto withType(ComponentType type, const Visit& visit) {
  switch (type) {
    case kByte:
      return visit(int8_t{});
    case kUnsignedByte:
      return visit(uint8_t{});
    case kShort:
      return visit(int16_t{});
    case kUnsignedShort:
      return visit(uint16_t{});
    case kInt:
      return visit(int32_t{});
    case kUnsignedInt:
      return visit(uint32_t{});
    case kFloat:
      return visit(float{});
  }
  refuse("{} is not a component type; export the model again", static_cast<uint32_t>(type));
}

size_t sizeOf(ComponentType type) {
  return withType(type, [](auto value) { return sizeof(value); });
}

ComponentType componentType(Json description) {
  return static_cast<ComponentType>(description["componentType"].index(UINT16_MAX));
}

uint32_t componentCount(std::string_view type) {
  if (type == "SCALAR") return 1;
  if (type == "VEC2" || type == "VEC3" || type == "VEC4")
    return static_cast<uint32_t>(type[3] - '0');
  return type == "MAT4" ? 16 : 0;
}

template <class In, class Out>
void convert(const Accessor& accessor, const uint8_t* in, size_t count, Out* out, size_t width) {
  const auto load = [](const uint8_t* at) {
    In value;
    std::memcpy(&value, at, sizeof(In));
    return static_cast<Out>(value);
  };
  const size_t stride = accessor.view->stride;
  const size_t components = accessor.components;
  const auto copy = [&](size_t known_components) {
    for (size_t i = 0; i < count; ++i) {
      for (size_t k = 0; k < known_components; ++k)
        out[i * width + k] = load(in + i * stride + k * sizeof(In));
    }
  };
  if (stride == components * sizeof(In) && width == components) {
    for (size_t i = 0; i < count * width; ++i) out[i] = load(in + i * sizeof(In));
  } else if (components == 3) {
    copy(3);
  } else {
    copy(components);
  }
  for (size_t k = components; k < width; ++k) {
    for (size_t i = 0; i < count; ++i)
      out[i * width + k] = std::is_integral_v<In> && accessor.normalized
                               ? static_cast<Out>(std::numeric_limits<In>::max())
                               : 1;
  }
  if constexpr (std::is_integral_v<In> && std::is_floating_point_v<Out>) {
    if (!accessor.normalized) return;
    for (size_t i = 0; i < count * width; ++i)
      out[i] = std::max(out[i] / static_cast<Out>(std::numeric_limits<In>::max()), Out{-1});
  }
}

template <class Out>
void readBlock(const Accessor& accessor, size_t begin, size_t end, Out* out, size_t width) {
  if (!accessor.view) {
    for (size_t i = begin * width; i < end * width; ++i)
      out[i] = i % width < accessor.components ? 0 : 1;
    return;
  }
  const auto& [bytes, stride] = *accessor.view;
  withType(accessor.type, [&]<class In>(In /*type*/) {
    const size_t element = accessor.components * sizeof(In);
    if (std::is_same_v<In, Out> && stride == element && width == accessor.components) {
      bytes.read(begin * stride,
                 {reinterpret_cast<uint8_t*>(out + begin * width), (end - begin) * stride});
      return;
    }
    Array<uint8_t> scratch;
    const size_t piece = divideUp(kPieceBytes, stride);
    for (size_t first = begin; first < end; first += piece) {
      const size_t count = std::min(piece, end - first);
      convert<In>(accessor, bytes.fetch(first * stride, (count - 1) * stride + element, scratch),
                  count, out + first * width, width);
    }
  });
}

template <class Out>
Array<Out> readDense(const Accessor& accessor, size_t width) {
  Array<Out> out(accessor.count * width);
  parallelBlocks(
      accessor.count, kBlockBytes / (width * sizeof(Out)),
      [&](size_t begin, size_t end) { readBlock(accessor, begin, end, out.data(), width); });
  return out;
}

template <class Out>
Array<Out> readAll(const Accessor& accessor, size_t width) {
  Array<Out> out = readDense<Out>(accessor, width);
  const Accessor::Sparse& sparse = accessor.sparse;
  if (sparse.count == 0) return out;
  const Array<uint32_t> places = readDense<uint32_t>(
      {sparse.count, 1, sparse.index_type, false, View{sparse.indices, sizeOf(sparse.index_type)}},
      1);
  const Array<Out> values =
      readDense<Out>({sparse.count, accessor.components, accessor.type, accessor.normalized,
                      View{sparse.values, accessor.components * sizeOf(accessor.type)}},
                     width);
  for (size_t i = 0; i < places.size(); ++i) {
    if (places[i] >= accessor.count)
      refuse("sparse index out of range: {} of {}; export the model again", places[i],
             accessor.count);
    std::copy_n(&values[i * width], width, &out[places[i] * width]);
  }
  return out;
}

void checkIndexType(ComponentType type) {
  if (type == kFloat) refuse("indices should be integers; export the model again");
}

}  // namespace

Array<float> Accessor::readFloats(uint32_t width) const {
  return readAll<float>(*this, width);
}

Array<float> Accessor::pickFloats(uint32_t width, std::span<const uint32_t> picked,
                                  Context& context) const {
  Accessor part = *this;
  Array<uint32_t> places(picked.begin(), picked.end());
  if (view && sparse.count == 0) {
    const IndexRange range = rangeOf(picked);
    const uint64_t skipped = range.least * view->stride;
    part.count = range.size();
    part.view->bytes = view->bytes.part(skipped, view->bytes.size - skipped);
    for (uint32_t& place : places) place -= range.least;
  }
  context.charge(part.count * width * sizeof(float));
  return gather(part.readFloats(width), width, places);
}

Array<uint32_t> Accessor::readIndices() const {
  checkIndexType(type);
  return readAll<uint32_t>(*this, 1);
}

Accessor Accessors::open(uint32_t index, uint32_t least, uint32_t most, bool in_draco) {
  return within(
      [&] { return label("accessor", "", index); },
      [&] {
        const Json json = list_[index];
        Accessor accessor = {json["count"].size(),
                             componentCount(json["type"].text()),
                             componentType(json),
                             json["normalized"].isTrue(),
                             {}};
        if (accessor.components < least || accessor.components > most) {
          refuse("type {} does not suit its use; export the model again",
                 quote(json["type"].text()));
        }
        if (accessor.count > (most == 1 ? 3 * kMaxMeshTriangles : kMaxVertices)) {
          refuse("its {} elements are past the limit on vertices and triangles; split the model",
                 accessor.count);
        }
        const uint64_t element = accessor.components * sizeOf(accessor.type);
        if (in_draco) return accessor;
        if (const Json view_index = json["bufferView"]; view_index && accessor.count > 0) {
          const View view = buffers_.view(view_index);
          const uint64_t stride = view.stride == 0 ? element : view.stride;
          if (stride < element || stride > UINT16_MAX)
            refuse("a stride of {} does not suit elements of {} bytes; export the model again",
                   stride, element);
          accessor.view = {
              view.bytes.part(json["byteOffset"].size(0), (accessor.count - 1) * stride + element),
              stride};
        }
        if (const Json sparse = json["sparse"]) {
          const uint64_t count = sparse["count"].index(accessor.count + 1);
          const ComponentType index_type = componentType(sparse["indices"]);
          checkIndexType(index_type);
          const auto bytes = [&](Json part, uint64_t size) {
            return buffers_.view(part["bufferView"])
                .bytes.part(part["byteOffset"].size(0), count * size);
          };
          accessor.sparse = {count, index_type, bytes(sparse["indices"], sizeOf(index_type)),
                             bytes(sparse["values"], element)};
        }
        return accessor;
      });
}

Array<float> Accessors::read(Json index, uint32_t components) {
  const Accessor accessor = open(indexOf(index), components, components);
  context_.charge(accessor.count * components * sizeof(float));
  buffers_.decompress();
  return accessor.readFloats(components);
}

}  // namespace meshbake::import::gltf
