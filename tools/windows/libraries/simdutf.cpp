// Debian 13 has no source of simdutf, but its headers hold a scalar version of each function.

#include <simdutf.h>

#include <algorithm>

namespace simdutf {

const char* detail::find(const char* begin, const char* end, char letter) noexcept {
  return std::find(begin, end, letter);
}

bool validate_utf8(const char* text, size_t size) noexcept {
  return scalar::utf8::validate(text, size);
}

size_t convert_utf32_to_utf8(const char32_t* text, size_t size, char* out) noexcept {
  return scalar::utf32_to_utf8::convert(text, size, out);
}

size_t maximal_binary_length_from_base64(const char* text, size_t size) noexcept {
  return scalar::base64::maximal_binary_length_from_base64(text, size);
}

result base64_to_binary(const char* text, size_t size, char* out, base64_options options,
                        last_chunk_handling_options ending) noexcept {
  return scalar::base64::base64_to_binary_details_impl(text, size, out, options, ending);
}

size_t binary_to_base64(const char* bytes, size_t size, char* out,
                        base64_options options) noexcept {
  return scalar::base64::tail_encode_base64(out, bytes, size, options);
}

}  // namespace simdutf
