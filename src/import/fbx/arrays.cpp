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
  if constexpr (std::is_integral_v<T>) {
    const auto wide = static_cast<double>(value);
    if (!(wide >= INT32_MIN && wide <= INT32_MAX)) refuseDamaged("an index is out of range");
    return static_cast<T>(static_cast<int32_t>(value));
  } else {
    return static_cast<T>(value);
  }
}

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
  constexpr bool kSameBits =
      sizeof(In) == sizeof(T) && std::is_integral_v<In> == std::is_integral_v<T>;
  if (kSameBits && array.deflated) return inflate(array.bytes, out.data(), out.size() * sizeof(T));
  Array<char> inflated(array.deflated ? out.size() * sizeof(In) : 0);
  if (array.deflated) inflate(array.bytes, inflated.data(), inflated.size());
  const char* bytes = array.deflated ? inflated.data() : array.bytes.data();
  for (size_t i = 0; i < out.size(); ++i) {
    In value;
    std::memcpy(&value, bytes + i * sizeof(In), sizeof(In));
    out[i] = narrow<T>(value);
  }
}

void skipComments(std::string_view& text) {
  while (!text.empty() && (text[0] == ';' || isBlank(text[0]))) {
    if (text[0] == ';') {
      takeLine(text);
    } else {
      text.remove_prefix(1);
    }
  }
}

template <class T>
void decodeText(std::string_view text, Array<T>& out) {
  skipComments(text);
  for (T& value : out) {
    const std::optional<double> number = takeNumber(text, ",;");
    if (!number) refuseDamaged("an array lacks numbers");
    value = narrow<T>(*number);
    skipComments(text);
    if (text.empty()) continue;
    if (text[0] != ',') refuseDamaged("an array lacks a comma");
    text.remove_prefix(1);
    skipComments(text);
  }
  if (!text.empty())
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
template Array<uint32_t> readArray(Context&, const Record&);
template Array<float> readArray(Context&, const Record&);
template Array<double> readArray(Context&, const Record&);

}  // namespace meshbake::import::fbx
