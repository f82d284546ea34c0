#include "base/digest.hpp"

#define XXH_INLINE_ALL
#include <fmt/format.h>
#include <xxhash.h>

#include <vector>

#include "base/files.hpp"
#include "base/parallel.hpp"

namespace meshbake {

Digest digestOf(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {hash.high64, hash.low64};
}

Digest digestOf(const ByteSource& bytes) {
  XXH3_state_t state = {};
  XXH3_128bits_reset(&state);
  bytes.forEachBlock([&](std::span<const uint8_t> block) {
    XXH3_128bits_update(&state, block.data(), block.size());
  });
  const XXH128_hash_t hash = XXH3_128bits_digest(&state);
  return {hash.high64, hash.low64};
}

std::string hexOf(const Digest& digest) {
  return fmt::format("{:016x}{:016x}", digest[0], digest[1]);
}

Digest digestOfFile(const std::filesystem::path& path) {
  constexpr size_t kBlock = 1 << 18;
  const InputFile file(path);
  std::vector<Digest> digests(divideUp(file.size(), kBlock));
  parallelBlocks(file.size(), kBlock, [&](size_t begin, size_t end) {
    Array<uint8_t> block(end - begin);
    file.read(begin, block);
    digests[begin / kBlock] = digestOf(asText(block));
  });
  return digestOf({reinterpret_cast<const char*>(digests.data()), digests.size() * sizeof(Digest)});
}

}  // namespace meshbake
