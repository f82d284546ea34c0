#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string>
#include <string_view>

#include "compiler/hints.hpp"

namespace meshbake::import {

/// Why a model cannot be imported. importModel() puts the file's name before it.
class Refusal : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <class... Args>
[[noreturn]] MESHBAKE_COLD void refuse(fmt::format_string<Args...> format, Args&&... args) {
  throw Refusal(fmt::format(format, std::forward<Args>(args)...));
}

[[noreturn]] inline void refuseTruncated() {
  refuse("the file is truncated; export or copy it again");
}

/// Returns body(). If that refuses, place() says where, ahead of the cause.
template <class Place, class Body>
decltype(auto) within(const Place& place, const Body& body) {
  try {
    return body();
  } catch (const Refusal& refusal) {
    refuse("{}: {}", place(), refusal.what());
  }
}

/// Text from a model, quoted and cut to a length that suits a message.
inline std::string quote(std::string_view text) {
  constexpr size_t kLongest = 200;
  return fmt::format("'{}{}'", text.substr(0, kLongest), text.size() > kLongest ? "..." : "");
}

/// "mesh 'Wheel'", or "mesh 3" if it has no name.
inline std::string label(std::string_view kind, std::string_view name, size_t index) {
  return fmt::format("{} {}", kind, name.empty() ? std::to_string(index) : quote(name));
}

/// What follows the first of `count` things in a message.
inline std::string andMore(size_t count) {
  return count > 1 ? fmt::format(" and {} more", count - 1) : "";
}

}  // namespace meshbake::import
