#pragma once

// The names that users give to files and nodes.

#include <string>
#include <string_view>

namespace meshbake {

/// Whether the whole name matches a pattern with `*`, `?` and `[a-z]`, in either case, or is the
/// pattern's very text.
bool matchesName(std::string_view pattern, std::string_view name);

/// The same text for names that differ only in the case of Latin, Greek or Cyrillic letters, which
/// Windows and macOS take for one file.
std::string foldCase(std::string_view name);

/// Any text as one word: `%`, spaces and control characters become `%XX`.
std::string escapeWord(std::string_view text);

/// Decodes `%XX`, and leaves any other percent sign as it is.
std::string decodePercents(std::string_view word);

}  // namespace meshbake
