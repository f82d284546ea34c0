#pragma once

// Decodes the arrays that records hold, as float, double, int32_t or, with the same bits, uint32_t.

#include <functional>

#include "import/fbx/records.hpp"

namespace meshbake::import::fbx {

/// Thread-safe.
template <class T>
Array<T> readArray(Context& context, const Record& record);

/// Whether the array is so long that it had better not be in memory at once.
bool isHuge(const Context& context, const Record& record);

/// The most memory that the result of readArray<float>() takes, or that of an array of integers.
uint64_t bytesOfArray(const Context& context, const Record& record);

/// Each call of the result fills its argument with the array's next values, which there must be.
/// Some damage is noticed only with the last.
template <class T>
std::function<void(std::span<T>)> streamArray(Context& context, const Record& record);

}  // namespace meshbake::import::fbx
