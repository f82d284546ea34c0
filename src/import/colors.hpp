#pragma once

// Colours as files give them, four floats each, and as the scene has them.

#include <span>

namespace meshbake::import {

/// Tools write either 0 to 1 or 0 to 255, and do not say which. A value this high means the latter.
inline constexpr float kLeastByteColor = 2;

/// Brings colours, and apart from them their alphas, to the range from 0 to 1.
void guessColorRange(std::span<float> rgba);

/// Undoes the transfer function of sRGB (IEC 61966-2-1). Alpha is linear already.
void srgbToLinear(std::span<float> rgba);

}  // namespace meshbake::import
