#pragma once

// Comments and numbers as exporters spell them in text formats.

#include <optional>
#include <string_view>

#include "base/text.hpp"

namespace meshbake::import {

/// The line up to a # that stands alone. One inside a name is part of it: 3ds Max writes
/// "Material #25".
std::string_view withoutComment(std::string_view line);

/// "line 7", for the line of `text` in which `rest`, a part of it, begins.
std::string lineLabel(std::string_view text, std::string_view rest);

/// The number that the whole word spells. Takes a plus sign, a decimal comma, and the ways that C
/// libraries print infinities and NaNs.
std::optional<double> parseNumber(std::string_view word);

}  // namespace meshbake::import
