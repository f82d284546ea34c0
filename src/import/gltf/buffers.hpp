#pragma once

// The binary side of a glTF file: buffers and views of them. Only those that are asked for are
// opened, and a file's bytes are read only when an accessor needs them, so images cost nothing.

#include <deque>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "import/context.hpp"
#include "import/gltf/json.hpp"

namespace meshbake::import::gltf {

/// A run of bytes in a file or in memory.
struct Bytes {
  const InputFile* file = nullptr;
  const uint8_t* memory = nullptr;
  uint64_t offset = 0;
  uint64_t size = 0;

  /// Refuses a part that does not fit.
  [[nodiscard]] Bytes part(uint64_t begin, uint64_t count) const;
  void read(uint64_t begin, std::span<uint8_t> out) const;
  /// The bytes where they lie, or else read into `scratch`.
  const uint8_t* fetch(uint64_t begin, size_t count, Array<uint8_t>& scratch) const;
};

struct View {
  Bytes bytes;
  uint64_t stride = 0;  ///< 0 if tightly packed.
};

class Buffers {
 public:
  /// `binary` is a GLB's own buffer.
  Buffers(Context& context, Json root, std::optional<Bytes> binary);

  /// Opens the view that `index` names. If it is compressed, it can be read after decompress().
  View view(Json index);
  /// Decodes, in parallel, the compressed views opened since the last call.
  void decompress();

 private:
  struct Compressed {
    uint32_t view;
    Json description;
    Bytes source;
    std::span<uint8_t> out;
  };

  Bytes range(Json description);
  Bytes openBuffer(uint32_t index);
  Bytes openFile(std::string_view uri, uint64_t length);
  Bytes keep(Array<uint8_t> bytes);

  Context& context_;
  std::optional<Bytes> binary_;
  std::vector<Json> buffer_list_;
  std::vector<Json> view_list_;
  std::vector<std::optional<Bytes>> buffers_;
  std::vector<std::optional<View>> views_;
  std::vector<Compressed> compressed_;
  std::map<std::filesystem::path, Bytes> by_path_;
  std::deque<InputFile> files_;
  std::deque<Array<uint8_t>> memory_;
};

}  // namespace meshbake::import::gltf
