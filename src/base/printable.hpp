#pragma once

#include <string>
#include <string_view>

namespace meshbake {

/// Users' text as one line of valid UTF-8 that is safe on a terminal and legal in XML. Each byte of
/// a control character, a bidirectional override or a broken sequence becomes `\xNN`.
std::string printable(std::string_view text);

}  // namespace meshbake
