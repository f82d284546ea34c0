#include "import/gltf/container.hpp"

#include "import/text.hpp"

namespace meshbake::import::gltf {

JsonDocument Container::parseJson() const {
  Array<uint8_t> text;
  text.reserve(json.size + JsonDocument::kPadding);
  text.resize(json.size);
  json.read(0, text);
  return JsonDocument(std::move(text));
}

Container openContainer(const InputFile& file) {
  const Bytes whole = {&file, nullptr, 0, file.size()};
  const std::string head = readHead(file);
  if (!head.starts_with("glTF")) {
    refuseWideText(head);
    const std::string_view text = trim(withoutUtf8Mark(head));
    if (!text.empty() && !text.starts_with('{'))
      refuse("not a glTF file: it is neither JSON nor GLB; export or download it again");
    return {whole, std::nullopt};
  }
  const auto part = [&](uint64_t offset, uint64_t size) {
    if (offset + size > whole.size) {
      refuse("the file is truncated: it has {} of at least {} bytes; export or copy it again",
             whole.size, offset + size);
    }
    return whole.part(offset, size);
  };
  const auto word = [&](uint64_t offset) {
    uint32_t value = 0;
    part(offset, 4).read(0, {reinterpret_cast<uint8_t*>(&value), 4});
    return value;
  };
  constexpr uint32_t kJsonChunk = 0x4E4F534A;
  constexpr uint32_t kBinaryChunk = 0x004E4942;
  if (word(4) != 2) refuse("this is GLB version {}; export it as glTF 2.0", word(4));
  const uint64_t length = part(0, word(8)).size;
  if (word(16) != kJsonChunk) refuse("the GLB does not begin with JSON; export it again");
  Container container = {part(20, word(12)), std::nullopt};
  const uint64_t next = 20 + container.json.size;
  if (next + 8 <= length && word(next + 4) == kBinaryChunk)
    container.binary = part(next + 8, word(next));
  return container;
}

}  // namespace meshbake::import::gltf
