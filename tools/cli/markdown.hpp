#pragma once

// GitHub's Markdown, for a comment on a pull request.

#include <string>
#include <string_view>
#include <vector>

namespace meshbake::cli {

/// Any text, so that it shows as it is in a line or a cell.
std::string markdownText(std::string_view text);

/// The first row is the heading. The first column is aligned to the left, like the last `words`.
std::string markdownTable(const std::vector<std::vector<std::string>>& rows, size_t words = 0);

}  // namespace meshbake::cli
