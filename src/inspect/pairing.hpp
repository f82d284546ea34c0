#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <utility>

namespace meshbake {

/// Pairs two sets of equal size, one to one, so that `fits(left, right)` holds for each pair.
/// `guesses` has, for each left item, a likely right item that no other has, or MB_NONE.
/// Returns nothing if there is such a pairing, else a left and a right item that are left over.
std::optional<std::pair<size_t, size_t>> findUnpaired(
    std::span<const uint32_t> guesses, const std::function<bool(size_t, size_t)>& fits);

}  // namespace meshbake
