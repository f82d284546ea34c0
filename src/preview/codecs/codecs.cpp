#include "preview/codecs/codecs.hpp"

#include <png.h>
#include <turbojpeg.h>
#include <webp/decode.h>

#include <algorithm>
#include <csetjmp>
#include <memory>
#include <string>
#include <string_view>

#include "base/text.hpp"
#include "meshbake/error.hpp"

namespace meshbake::preview {
namespace {

[[noreturn]] void refuse(const std::string& cause) {
  throw Error(ErrorKind::kInputOutput, cause);
}

/// libpng's simple interface would apply a file's gamma, which spoils a normal map.
class PngReader {
 public:
  explicit PngReader(std::span<const uint8_t> file) : rest_(file) {}
  PngReader(const PngReader&) = delete;
  ~PngReader() { png_destroy_read_struct(&png_, &info_, nullptr); }

  void read(const MakeRoom& make_room) {
    // NOLINTNEXTLINE(cert-err52-cpp, modernize-avoid-setjmp-longjmp): how libpng reports errors.
    if (setjmp(png_jmpbuf(png_)) != 0) refuse("the PNG is damaged: " + error_);
    png_set_read_fn(png_, this, take);
    png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);  // All but tRNS.
    png_set_user_limits(png_, PNG_UINT_31_MAX, PNG_UINT_31_MAX);             // make_room() judges.
    png_read_info(png_, info_);
    const uint32_t width = png_get_image_width(png_, info_);
    const uint32_t height = png_get_image_height(png_, info_);
    uint8_t* const pixels = make_room(width, height);
    if (pixels == nullptr) return;
    png_set_expand(png_);
    png_set_scale_16(png_);
    png_set_gray_to_rgb(png_);
    png_set_add_alpha(png_, 255, PNG_FILLER_AFTER);
    for (int pass = png_set_interlace_handling(png_); pass > 0; --pass) {
      for (size_t y = 0; y < height; ++y) png_read_row(png_, pixels + y * width * 4, nullptr);
    }
  }

 private:
  static void take(png_structp png, png_bytep out, size_t count) {
    std::span<const uint8_t>& rest = static_cast<PngReader*>(png_get_io_ptr(png))->rest_;
    if (count > rest.size()) png_error(png, "it is cut short");
    std::copy_n(rest.begin(), count, out);
    rest = rest.subspan(count);
  }
  static void fail(png_structp png, png_const_charp message) {
    static_cast<PngReader*>(png_get_error_ptr(png))->error_ = message;
    png_longjmp(png, 1);
  }

  std::span<const uint8_t> rest_;
  std::string error_;
  png_structp png_ = png_create_read_struct(PNG_LIBPNG_VER_STRING, this, fail,
                                            [](png_structp, png_const_charp) {});
  png_infop info_ = png_create_info_struct(png_);
};

void decodeJpeg(std::span<const uint8_t> file, const MakeRoom& make_room) {
  // Encoders write about ten scans. Each is a pass over the image, and may take only a few bytes.
  constexpr int kMaxScans = 100;
  const std::unique_ptr<void, decltype(&tj3Destroy)> handle(tj3Init(TJINIT_DECOMPRESS), tj3Destroy);
  void* const jpeg = handle.get();
  const auto check = [&](int result) {
    if (result == 0) return;
    // Viewers show a file with stray bytes, of which the library only warns.
    const std::string cause = tj3GetErrorStr(jpeg);
    if (tj3GetErrorCode(jpeg) == TJERR_FATAL || cause.starts_with("Premature end")) {
      refuse("the JPEG cannot be decoded: " + cause);
    }
  };
  tj3Set(jpeg, TJPARAM_SCANLIMIT, kMaxScans);
  check(tj3DecompressHeader(jpeg, file.data(), file.size()));
  const int width = tj3Get(jpeg, TJPARAM_JPEGWIDTH);
  if (width < 0) refuse("the JPEG ends before its picture");
  uint8_t* const pixels = make_room(width, tj3Get(jpeg, TJPARAM_JPEGHEIGHT));
  if (pixels != nullptr)
    check(tj3Decompress8(jpeg, file.data(), file.size(), pixels, 0, TJPF_RGBA));
}

void decodeWebp(std::span<const uint8_t> file, const MakeRoom& make_room) {
  int width = 0;
  int height = 0;
  if (WebPGetInfo(file.data(), file.size(), &width, &height) == 0) refuse("the WebP is damaged");
  uint8_t* const pixels = make_room(width, height);
  if (pixels != nullptr && WebPDecodeRGBAInto(file.data(), file.size(), pixels,
                                              size_t{4} * width * height, 4 * width) == nullptr) {
    refuse("the WebP is damaged or animated");
  }
}

void decode(std::span<const uint8_t> file, const MakeRoom& make_room) {
  const std::string_view head = asText(file);
  if (head.starts_with("\x89PNG")) return PngReader(file).read(make_room);
  if (head.starts_with("\xFF\xD8\xFF")) return decodeJpeg(file, make_room);
  if (head.starts_with("RIFF") && head.find("WEBP") == 8) return decodeWebp(file, make_room);
  refuse(isLfsPointer(head) ? "it is a Git LFS pointer; run git lfs pull"
                            : "it is not a PNG, JPEG or WebP");
}

void encodePng(const uint8_t* rgba, uint32_t width, uint32_t height,
               const std::function<void(std::span<const uint8_t>)>& take) {
  png_image png = {.version = PNG_IMAGE_VERSION,
                   .width = width,
                   .height = height,
                   .format = PNG_FORMAT_RGBA,
                   .flags = PNG_IMAGE_FLAG_FAST};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): most of it is never touched.
  const auto bytes = std::make_unique_for_overwrite<uint8_t[]>(size);
  if (png_image_write_to_memory(&png, bytes.get(), &size, 0, rgba, 0, nullptr) == 0) {
    refuse(std::string("cannot make the PNG: ") + png.message);
  }
  take({bytes.get(), size});
}

}  // namespace

const Codecs* meshbakeCodecs() {
  static constexpr Codecs kCodecs = {decode, encodePng};
  return &kCodecs;
}

}  // namespace meshbake::preview
