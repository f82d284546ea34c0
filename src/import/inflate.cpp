// libdeflate is the faster library, but it cannot pause. zlib can.

#include "import/inflate.hpp"

#include <libdeflate.h>
#include <zlib.h>

#include <algorithm>

namespace meshbake::import {

bool inflateWhole(std::span<const uint8_t> in, Wrapper wrapper, std::span<uint8_t> out) {
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)>
      decompressor(libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!decompressor) throw std::bad_alloc();
  const auto decompress =
      wrapper == Wrapper::kZlib ? libdeflate_zlib_decompress : libdeflate_deflate_decompress;
  return decompress(decompressor.get(), in.data(), in.size(), out.data(), out.size(), nullptr) ==
         LIBDEFLATE_SUCCESS;
}

struct Inflater::State {
  const InputFile& file;
  uint64_t offset, end;  ///< Of what is yet to be read.
  Array<uint8_t> input = {};
  z_stream stream = {};
  int status = Z_OK;
  uint32_t checksum = 1;

  /// Goes on until `out` is full or the stream ends or fails. Returns how much it filled.
  size_t fill(std::span<uint8_t> out) {
    constexpr uint64_t kInputBytes = 1 << 16;
    stream.next_out = out.data();
    stream.avail_out = static_cast<uInt>(out.size());
    while (stream.avail_out > 0 && status == Z_OK) {
      if (stream.avail_in == 0) {
        input.resize(std::min(kInputBytes, end - offset));
        file.read(offset, input);
        offset += input.size();
        stream.next_in = input.data();
        stream.avail_in = static_cast<uInt>(input.size());
      }
      status = inflate(&stream, Z_NO_FLUSH);
    }
    if (status == Z_MEM_ERROR) throw std::bad_alloc();
    return out.size() - stream.avail_out;
  }
};

Inflater::Inflater(const InputFile& file, uint64_t offset, uint64_t size)
    : state_(std::make_unique<State>(file, offset, offset + size)) {
  if (inflateInit(&state_->stream) != Z_OK) throw std::bad_alloc();
  // zlib's own checksum would take a third of the time.
  inflateValidate(&state_->stream, 0);
}

Inflater::~Inflater() {
  inflateEnd(&state_->stream);
}

bool Inflater::read(std::span<uint8_t> out) {
  if (state_->fill(out) < out.size()) return false;
  state_->checksum = libdeflate_adler32(state_->checksum, out.data(), out.size());
  return true;
}

bool Inflater::finish() {
  std::array<uint8_t, 4> bytes = {};
  if (state_->fill(bytes) > 0 || state_->status != Z_STREAM_END) return false;
  state_->file.read(state_->offset - state_->stream.avail_in - bytes.size(), bytes);
  uint32_t stored = 0;
  for (const uint8_t byte : bytes) stored = stored << 8 | byte;
  return stored == state_->checksum;
}

}  // namespace meshbake::import
