#include "base/printable.hpp"

#include <fmt/format.h>
#include <simdutf.h>

#include <algorithm>
#include <bit>
#include <cstdint>

namespace meshbake {
namespace {

/// Takes one valid UTF-8 sequence. These sort as their code points do.
bool isSafe(std::string_view character) {
  const auto within = [&](std::string_view first, std::string_view last) {
    return character >= first && character <= last;
  };
  return character >= " " && !within("\x7f", "\u009f") && !within("\u2028", "\u202e") &&
         !within("\u2066", "\u2069") && !within("\ufffe", "\uffff");
}

}  // namespace

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const auto lead = static_cast<uint8_t>(text[0]);
    std::string_view character = text.substr(0, std::max(std::countl_one(lead), 1));
    if ((lead < 0x80 || simdutf::validate_utf8(character)) && isSafe(character)) {
      result += character;
    } else {
      character = text.substr(0, 1);
      result += fmt::format("\\x{:02x}", lead);
    }
    text.remove_prefix(character.size());
  }
  return result;
}

}  // namespace meshbake
