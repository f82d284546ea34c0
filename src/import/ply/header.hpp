#pragma once

// What a PLY file declares: elements, which are tables, and their properties, which are columns.

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace meshbake::import::ply {

enum class Type : uint8_t { kInt8, kUint8, kInt16, kUint16, kInt32, kUint32, kFloat, kDouble };

constexpr size_t sizeOf(Type type) {
  return type == Type::kDouble ? 8 : type >= Type::kInt32 ? 4 : type >= Type::kInt16 ? 2 : 1;
}

constexpr bool isWhole(Type type) {
  return type < Type::kFloat;
}

struct Property {
  std::string_view name;
  Type type = Type::kFloat;
  bool is_list = false;
  Type count_type = Type::kUint8;  ///< Of a list.
};

struct Element {
  std::string_view name;
  uint64_t count = 0;
  std::vector<Property> properties = {};
};

enum class Encoding : uint8_t { kText, kLittleEndian, kBigEndian };

struct Header {
  Encoding encoding = Encoding::kText;
  std::vector<std::string_view> textures;  ///< From `comment TextureFile`, in order.
  std::vector<Element> elements;
  size_t size = 0;  ///< In bytes. The body follows.
};

/// From the `start` of a file, into which the result points. Empty if it takes more of the file.
std::optional<Header> readHeader(std::string_view start, bool is_whole_file);

}  // namespace meshbake::import::ply
