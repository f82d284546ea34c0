// Decodes the arrays that records hold.

#include <libdeflate.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "import/fbx/records.hpp"
#include "import/text.hpp"

namespace meshbake::import::fbx {
namespace {

template <class T, class In>
T narrow(In value) {
  if constexpr (std::is_integral_v<T> && !std::is_same_v<T, In>) {
    const auto wide = static_cast<double>(value);
    if (!(wide >= INT32_MIN && wide <= INT32_MAX)) refuseDamaged("an index is out of range");
  }
  return static_cast<T>(value);
}

/// libdeflate takes a third of the time of the zlib that Assimp would use.
void inflate(std::string_view in, void* out, size_t size) {
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)>
      decompressor(libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!decompressor) throw std::bad_alloc();
  if (libdeflate_zlib_decompress(decompressor.get(), in.data(), in.size(), out, size, nullptr) !=
      LIBDEFLATE_SUCCESS) {
    refuseDamaged("an array does not decompress");
  }
}

template <class In, class T>
void decodeBinary(const Value& array, Array<T>& out) {
  Array<In> other(std::is_same_v<In, T> ? 0 : out.size());
  void* target = std::is_same_v<In, T> ? static_cast<void*>(out.data()) : other.data();
  if (array.deflated) {
    inflate(array.bytes, target, out.size() * sizeof(In));
  } else {
    std::memcpy(target, array.bytes.data(), array.bytes.size());
  }
  std::ranges::transform(other, out.begin(), narrow<T, In>);
}

template <class T>
void decodeText(std::string_view text, Array<T>& out) {
  for (T& value : out) {
    const size_t comma = std::min(text.find(','), text.size());
    const std::optional<double> number = parseNumber(trim(text.substr(0, comma)));
    if (!number) refuseDamaged("an array lacks numbers");
    value = narrow<T>(*number);
    text.remove_prefix(std::min(comma + 1, text.size()));
  }
  if (!trim(text).empty())
    refuseDamaged("an array is longer than it claims, as when numbers have decimal commas");
}

}  // namespace

template <class T>
Array<T> readArray(Context& context, const Record& record) {
  context.charge(record.length() * sizeof(double));
  Array<T> out(record.length());
  const Value& array = record.value();
  if (out.empty()) return out;
  if (array.kind == Value::kTextArray) {
    decodeText(array.bytes, out);
  } else if (array.kind != Value::kArray) {
    std::ranges::transform(record.values, out.begin(),
                           [](const Value& value) { return narrow<T>(value.number); });
  } else {
    switch (array.element) {
      case 'd':
        decodeBinary<double>(array, out);
        break;
      case 'f':
        decodeBinary<float>(array, out);
        break;
      case 'l':
        decodeBinary<int64_t>(array, out);
        break;
      case 'i':
        decodeBinary<int32_t>(array, out);
        break;
      default:
        decodeBinary<uint8_t>(array, out);
    }
  }
  return out;
}

template Array<int32_t> readArray(Context&, const Record&);
template Array<float> readArray(Context&, const Record&);
template Array<double> readArray(Context&, const Record&);

}  // namespace meshbake::import::fbx
