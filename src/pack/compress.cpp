#include "pack/compress.hpp"

#include <zstd.h>

#include <algorithm>
#include <memory>

namespace meshbake {
namespace {

/// A shorter part does not repay a block's header and code.
constexpr size_t kLeastBlockBytes = 128;

/// Up to this size a closer search takes under a millisecond. A pack has few such pages, unless
/// they and its directory are all of it.
constexpr size_t kSmallBytes = size_t{32} << 10;
constexpr int kFastLevel = 1;
constexpr int kLazyLevel = 8;  ///< The next few levels gain nothing.
constexpr int kBestLevel = 19;

}  // namespace

ZstdFrame compressParts(std::span<const uint8_t> plain, std::span<const size_t> ends,
                        Effort effort) {
  thread_local const std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> context(ZSTD_createCCtx(),
                                                                                ZSTD_freeCCtx);
  ZSTD_CCtx* zstd = context.get();
  if (zstd == nullptr) throw std::bad_alloc();
  ZSTD_CCtx_reset(zstd, ZSTD_reset_session_and_parameters);
  const bool small = plain.size() <= kSmallBytes;
  ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel,
                         effort == Effort::kMax ? kBestLevel
                         : small                ? kLazyLevel
                                                : kFastLevel);
  // The streams are mostly noise with a skewed alphabet, in which short matches cost more than
  // they save.
  if (effort == Effort::kNormal && !small) ZSTD_CCtx_setParameter(zstd, ZSTD_c_minMatch, 7);
  ZSTD_CCtx_setPledgedSrcSize(zstd, plain.size());

  ZstdFrame frame;
  Array<uint8_t> buffer(ZSTD_compressBound(plain.size()) + 4 * ends.size());
  ZSTD_outBuffer out = {buffer.data(), buffer.size(), 0};
  ZSTD_inBuffer in = {plain.data(), 0, 0};
  for (const size_t end : ends) {
    const size_t before = out.pos;
    if (end > in.size && (end - in.size >= kLeastBlockBytes || end == plain.size())) {
      in.size = end;
      // With room for the worst case, only a failed allocation leaves anything undone.
      const auto step = end == plain.size() ? ZSTD_e_end : ZSTD_e_flush;
      if (ZSTD_compressStream2(zstd, &out, &in, step) != 0) throw std::bad_alloc();
    }
    frame.part_bytes.push_back(static_cast<uint32_t>(out.pos - before));
  }
  frame.bytes.resize(out.pos);
  std::copy_n(buffer.data(), out.pos, frame.bytes.data());
  return frame;
}

}  // namespace meshbake
