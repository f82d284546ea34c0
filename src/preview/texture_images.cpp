#include "preview/texture_images.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "base/parallel.hpp"
#include "meshbake/error.hpp"

namespace meshbake::preview {
namespace {

/// For all mipmaps together. It leaves a GPU of 4 GiB room for the rest.
constexpr uint64_t kTextureBudget = uint64_t{2} << 30;
/// The largest image takes this much with no compression.
constexpr uint64_t kMaxImageBytes = uint64_t{kMaxImageSide} * kMaxImageSide * sizeof(Pixel);
/// Larger images take up to a gigabyte each while they are decoded, so they take turns.
constexpr uint64_t kMaxPixelsSideBySide = uint64_t{8192} * 8192;

class ImageJob {
 public:
  ImageJob(TextureImages::value_type& entry, const ImageSources& sources)
      : uri_(&entry.first), image_(&entry.second) {
    if (const auto found = sources.find(*uri_); found != sources.end()) source_ = &found->second;
  }

  void measure() {
    attempt([&] { size_ = sizeOfImage(read()); });
  }

  [[nodiscard]] uint64_t pixels() const { return uint64_t{size_.width} * size_.height; }

  [[nodiscard]] uint64_t bytesWithin(uint32_t max_side) const {
    uint64_t bytes = pixels() * sizeof(Pixel) * image_->places.size() * 4 / 3;  // With mipmaps.
    for (uint32_t side = std::max(size_.width, size_.height); side > max_side; side /= 2)
      bytes /= 4;
    return bytes;
  }

  void decode(uint32_t max_side) {
    attempt([&] {
      Image image = decodeImage(read());
      image_->has_alpha = std::ranges::any_of(image.pixels, [](Pixel it) { return it[3] < 255; });
      const std::map<Encoding, uint32_t>& wanted = image_->places;
      if (wanted.size() > 1) mipmaps_.emplace_back(image, wanted.begin()->first, max_side);
      mipmaps_.emplace_back(std::move(image), wanted.rbegin()->first, max_side);
    });
  }

  void deliver(std::vector<Mipmaps>& all) {
    for (Mipmaps& mipmaps : mipmaps_) {
      image_->places[mipmaps.encoding] = static_cast<uint32_t>(all.size());
      all.push_back(std::move(mipmaps));
    }
  }

 private:
  [[nodiscard]] Array<uint8_t> read() const {
    const auto refusal = [](const char* cause) { return Error(ErrorKind::kInputOutput, cause); };
    if (source_ == nullptr)
      throw refusal("it is embedded in the model, and a pack does not carry it");
    if (!source_->file.empty()) {
      std::error_code error;
      const uint64_t bytes = source_->embedded ? source_->size : file_size(source_->file, error);
      if (error) throw refusal("there is no such file");
      if (bytes > kMaxImageBytes) throw refusal("it is larger than 1 GiB");
    } else if (source_->bytes.empty()) {
      throw refusal(source_->embedded ? "it is damaged" : "it is not a file under the root folder");
    }
    return readImage(*source_);
  }

  void attempt(const std::function<void()>& step) {
    try {
      if (image_->problem.empty()) step();
    } catch (const Error& error) {
      const bool has_name = source_ != nullptr && source_->embedded && !source_->name.empty();
      image_->problem = fmt::format("image {}{} is drawn neutral: {}", *uri_,
                                    has_name ? " (" + source_->name + ")" : "", error.what());
    }
  }

  const std::string* uri_;
  TextureImage* image_;
  const SourceImage* source_ = nullptr;
  Size size_{0, 0};
  std::vector<Mipmaps> mipmaps_;
};

}  // namespace

std::vector<Mipmaps> loadTextureImages(TextureImages& images, const ImageSources& sources,
                                       uint32_t max_side) {
  std::vector<ImageJob> jobs;
  for (auto& entry : images) jobs.emplace_back(entry, sources);
  parallelFor(jobs.size(), [&](size_t i) { jobs[i].measure(); });
  for (; max_side > 1; max_side /= 2) {
    uint64_t bytes = 0;
    for (const ImageJob& job : jobs) bytes += job.bytesWithin(max_side);
    if (bytes <= kTextureBudget) break;
  }

  std::ranges::stable_sort(jobs, std::greater(), &ImageJob::pixels);
  size_t done = 0;
  while (done < jobs.size() && jobs[done].pixels() > kMaxPixelsSideBySide)
    jobs[done++].decode(max_side);
  parallelFor(jobs.size() - done, [&](size_t i) { jobs[done + i].decode(max_side); });
  std::vector<Mipmaps> all;
  for (ImageJob& job : jobs) job.deliver(all);
  return all;
}

}  // namespace meshbake::preview
