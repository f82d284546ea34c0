#include "export/glb_file.hpp"

#include <algorithm>
#include <cstring>
#include <limits>
#include <utility>

#include "base/parallel.hpp"
#include "format/format.hpp"
#include "meshbake/error.hpp"

namespace meshbake {

size_t GlbFile::addView(std::span<const std::byte> bytes, Target target) {
  const size_t offset = binary_bytes_;
  pieces_.push_back({offset, bytes});
  binary_bytes_ += format::padTo(bytes.size(), 4);
  return list("bufferViews")
      .add(R"({{"buffer":0,"byteOffset":{},"byteLength":{}{}}})", offset, bytes.size(),
           target == Target::kNone ? "" : fmt::format(R"(,"target":{})", fmt::underlying(target)));
}

std::string GlbFile::document() const {
  std::string json = R"({"asset":{"version":"2.0","generator":"meshbake export"},"scene":0)";
  if (binary_bytes_ > 0) json += fmt::format(R"(,"buffers":[{{"byteLength":{}}}])", binary_bytes_);
  for (const auto& [key, names] :
       {std::pair("extensionsUsed", &used_), {"extensionsRequired", &required_}}) {
    std::vector<std::string> quoted;
    for (const std::string& name : *names) quoted.push_back(jsonString(name));
    if (!quoted.empty()) json += fmt::format(R"(,"{}":{})", key, jsonArray(quoted));
  }
  for (const auto& [name, list] : lists_) {
    if (list.size() > 0) json += fmt::format(R"(,"{}":[{}])", name, list.text());
  }
  return json + "}";
}

Array<uint8_t> GlbFile::finish() const {
  std::string json = document();
  json.resize(format::padTo(json.size(), 4), ' ');
  const size_t binary_begin = 28 + json.size();
  const size_t size = binary_begin + binary_bytes_;
  if (size > std::numeric_limits<uint32_t>::max()) {
    throw Error(ErrorKind::kInputOutput, "the scene needs more than the 4 GiB of a GLB file");
  }
  Array<uint8_t> file(size);
  const auto put = [&](size_t at, std::initializer_list<size_t> words) {
    for (const size_t word : words) std::memcpy(&file[std::exchange(at, at + 4)], &word, 4);
  };
  put(0, {0x46546C67 /* glTF */, 2, size, json.size(), 0x4E4F534A /* JSON */});
  std::ranges::copy(json, &file[20]);
  put(binary_begin - 8, {binary_bytes_, 0x004E4942 /* BIN */});
  parallelFor(pieces_.size(), [&](size_t i) {
    const Piece& piece = pieces_[i];
    const size_t padding = format::padTo(piece.bytes.size(), 4) - piece.bytes.size();
    std::fill_n(file.data() + binary_begin + piece.offset + piece.bytes.size(), padding, 0);
    parallelBlocks(piece.bytes.size(), size_t{4} << 20, [&](size_t begin, size_t end) {
      std::memcpy(&file[binary_begin + piece.offset + begin], &piece.bytes[begin], end - begin);
    });
  });
  return file;
}

}  // namespace meshbake
