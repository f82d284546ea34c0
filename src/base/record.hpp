#pragma once

// Values as bytes, for the cache, scratch files and messages between processes of one build. A
// struct lists its members once, in `static auto members(auto& self) { return std::tie(...); }`.

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>

namespace meshbake {

/// A vector whose items are copied all at once.
template <class T>
concept PlainItems =
    std::is_trivially_copyable_v<typename T::value_type> && requires(T items) { items.data(); } &&
    !requires(T items) { T::value_type::members(items[0]); } &&
    !std::is_convertible_v<typename T::value_type, std::string_view>;

template <class T>
void put(std::string& out, const T& value) {
  if constexpr (requires { T::members(value); }) {
    std::apply([&](const auto&... member) { (put(out, member), ...); }, T::members(value));
  } else if constexpr (std::is_convertible_v<T, std::string_view>) {
    put(out, std::string_view(value).size());
    out += value;
  } else if constexpr (std::is_trivially_copyable_v<T>) {
    out.append(reinterpret_cast<const char*>(&value), sizeof(T));
  } else if constexpr (requires { value.second; }) {
    put(out, value.first);
    put(out, value.second);
  } else if constexpr (PlainItems<T>) {
    put(out, value.size());
    out.append(reinterpret_cast<const char*>(value.data()), std::span(value).size_bytes());
  } else {
    put(out, value.size());
    for (const auto& item : value) put(out, item);
  }
}

template <class... T>
std::string record(const T&... values) {
  std::string out;
  (put(out, values), ...);
  return out;
}

/// Reads what put() wrote and moves `in` past it. Past the end it reads nothing. A std::string_view
/// points into `in`.
template <class T>
void take(std::string_view& in, T& value) {
  if constexpr (requires { T::members(value); }) {
    std::apply([&](auto&... member) { (take(in, member), ...); }, T::members(value));
  } else if constexpr (std::is_trivially_copyable_v<T> && !std::is_same_v<T, std::string_view>) {
    if (in.size() >= sizeof(T)) in.copy(reinterpret_cast<char*>(&value), sizeof(T));
    in.remove_prefix(std::min(in.size(), sizeof(T)));
  } else {
    size_t count = 0;
    take(in, count);
    count = std::min(count, in.size());
    if constexpr (std::is_convertible_v<T, std::string_view>) {
      value = in.substr(0, count);
      in.remove_prefix(count);
    } else if constexpr (requires { typename T::mapped_type; }) {
      for (; count > 0; --count) {
        typename T::key_type key;
        take(in, key);
        take(in, value.try_emplace(value.end(), std::move(key))->second);
      }
    } else if constexpr (PlainItems<T>) {
      value.resize(std::min(count, in.size() / sizeof(typename T::value_type)));
      in.remove_prefix(
          in.copy(reinterpret_cast<char*>(value.data()), std::span(value).size_bytes()));
    } else {
      value.resize(count);
      for (auto& item : value) take(in, item);
    }
  }
}

}  // namespace meshbake
