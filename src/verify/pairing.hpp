#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <utility>

namespace meshbake {

using Fits = std::function<bool(size_t left, size_t right)>;
/// A number that an item is likely to share with its partner.
using Hint = std::function<uint64_t(size_t kind, bool is_right, size_t item)>;

/// Pairs two sets of `count` items, one to one, so that `fits` holds for each pair. It tries each
/// kind of hint in turn, and takes time in the square of the items that are then left.
/// Returns nothing if there is such a pairing, else a left and a right item that are left over.
std::optional<std::pair<size_t, size_t>> findUnpaired(size_t count, const Fits& fits,
                                                      size_t hint_kinds, const Hint& hint);

}  // namespace meshbake
