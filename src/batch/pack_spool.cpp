#include "batch/pack_spool.hpp"

#include <utility>

#include "pipeline/bake.hpp"

namespace meshbake {

BakeResult PackSpool::bake(const Scene& scene, const BakeOptions& options,
                           const Progress& progress) {
  Array<uint8_t> small;
  const auto output = [&](std::span<const uint8_t> piece, uint64_t pack_bytes) {
    if (pack_bytes <= kMostHeldBytes) return appendingTo(small)(piece, pack_bytes);
    if (!file_) file_.emplace(output_);
    file_->append(piece);
  };
  BakeResult result = bakeTo(output, scene, options, progress);
  if (file_) {
    bytes_ = file_->bytes();
  } else {
    const std::span<const uint8_t> pack = small;
    hold(std::move(small), pack);
  }
  return result;
}

void PackSpool::hold(Array<uint8_t> storage, std::span<const uint8_t> pack) {
  storage_ = std::move(storage);
  held_ = pack;
  bytes_ = sourceOf(pack);
}

void PackSpool::deliver() {
  if (file_) {
    file_->commitIfChanged();
  } else if (!held_.empty()) {
    updateFile(output_, held_);
  } else {
    updateFile(output_, bytes_);
  }
}

}  // namespace meshbake
