#pragma once

// The binary side of a glTF file: buffers and views of them. Only those that are asked for are
// opened, and a file's bytes are read only when an accessor needs them, so images cost nothing.

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "import/context.hpp"
#include "import/gltf/json.hpp"

namespace meshbake::import::gltf {

/// Fills its second argument from an offset.
using ByteReader = std::function<void(uint64_t, std::span<uint8_t>)>;

/// A run of bytes in an open file, in memory, or behind a reader.
struct Bytes {
  const InputFile* file = nullptr;
  const uint8_t* memory = nullptr;
  uint64_t offset = 0;
  uint64_t size = 0;
  const ByteReader* reader = nullptr;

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

  /// While this lasts, so do all Bytes that are not in memory.
  [[nodiscard]] std::shared_ptr<const void> sources() const { return sources_; }

 private:
  struct Compressed {
    uint32_t view;
    Json description;
    Bytes source;
    uint64_t size;
    uint8_t* memory;     ///< Where it goes, or else
    ByteReader* reader;  ///< what is to find it on the shelf.
  };
  struct Sources {
    std::shared_ptr<const InputFile> model;
    std::deque<InputFile> files;
    std::deque<ByteReader> readers;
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
  std::shared_ptr<Sources> sources_;
  uint64_t decompressed_bytes_ = 0;
  std::deque<Array<uint8_t>> memory_;
};

}  // namespace meshbake::import::gltf
