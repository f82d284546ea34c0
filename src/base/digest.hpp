#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace meshbake {

/// 128 bits of XXH3: proof against accident, not against forgery.
using Digest = std::array<uint64_t, 2>;

struct ByteSource;

/// These two give the same for the same bytes.
Digest digestOf(std::string_view bytes);
Digest digestOf(const ByteSource& bytes);

std::string hexOf(const Digest& digest);

/// Reads the file in blocks, on all cores. Throws Error if it cannot.
Digest digestOfFile(const std::filesystem::path& path);

}  // namespace meshbake
