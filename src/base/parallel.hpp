#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <span>
#include <vector>

namespace meshbake {

/// Calls body(i) for each i below count, on any thread; calls may nest. They begin about in order,
/// so put the longest first. If bodies throw, the exception of the lowest i is rethrown, so that
/// errors do not depend on the threads.
void parallelFor(size_t count, const std::function<void(size_t)>& body,
                 size_t most_at_once = SIZE_MAX);

/// Calls body(i) for each of `needs`, the largest first, and at once only for as many as fit in
/// `room` together; both are bytes. Loops within a body still use every thread.
void parallelWithin(std::span<const uint64_t> needs, uint64_t room,
                    const std::function<void(size_t)>& body);

/// Runs tasks of different kinds beside each other, as parallelFor() does.
inline void runTogether(std::initializer_list<std::function<void()>> tasks) {
  parallelFor(tasks.size(), [&](size_t i) { std::data(tasks)[i](); });
}

constexpr size_t divideUp(size_t count, size_t by) {
  return (count + by - 1) / by;
}

/// Calls body(begin, end) for consecutive blocks of `block` items that cover 0 to count.
template <class Body>
void parallelBlocks(size_t count, size_t block, const Body& body) {
  if (count <= block) {
    if (count > 0) body(size_t{0}, count);
    return;
  }
  parallelFor(divideUp(count, block),
              [&](size_t i) { body(i * block, std::min(count, (i + 1) * block)); });
}

/// What tasks made, each in a list of its own, as one list.
template <class T>
std::vector<T> flatten(std::vector<std::vector<T>> lists) {
  std::vector<T> all;
  for (std::vector<T>& list : lists) std::ranges::move(list, std::back_inserter(all));
  return all;
}

}  // namespace meshbake
