#include "import/gltf/buffers.hpp"

#include <algorithm>

#include "base/meshoptimizer.hpp"
#include "base/names.hpp"
#include "base/parallel.hpp"
#include "import/gltf/uri.hpp"

namespace meshbake::import::gltf {
namespace {

/// Further files are opened for each read, so that thousands of them do not use up descriptors.
constexpr size_t kMostOpenFiles = 8;

/// The 8-bit forms of two filters estimate reciprocals, which differ from one CPU to another. This
/// goes through their 16-bit forms, which divide. `signs` has a bit for each signed component.
template <class Narrow>
void filterBytes(std::span<uint8_t> bytes, void (*filter)(void*, size_t, size_t), unsigned signs,
                 const Narrow& narrow) {
  Array<int16_t> wide(bytes.size());
  for (size_t i = 0; i < bytes.size(); ++i) {
    wide[i] =
        static_cast<int16_t>(bytes[i] - ((signs >> i % 4 & 1) != 0 ? 2 * (bytes[i] & 0x80) : 0));
  }
  filter(wide.data(), bytes.size() / 4, 8);
  for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<uint8_t>(narrow(wide[i], i % 4));
}

/// EXT_meshopt_compression, and KHR_meshopt_compression, which adds to it.
void decodeMeshopt(Json description, const Bytes& source, std::span<uint8_t> out) {
  const size_t count = description["count"].size();
  const size_t stride = description["byteStride"].size();
  const std::string_view mode = description["mode"].text();
  const std::string_view filter = description["filter"] ? description["filter"].text() : "NONE";
  Array<uint8_t> scratch;
  const uint8_t* data = source.fetch(0, source.size, scratch);

  // The library asserts these conditions rather than reporting them.
  const bool index_sized = stride == 2 || stride == 4;
  int result = -1;
  if (mode == "ATTRIBUTES" && stride % 4 == 0) {
    result = meshopt_decodeVertexBuffer(out.data(), count, stride, data, source.size);
  } else if (mode == "TRIANGLES" && index_sized && count % 3 == 0) {
    result = meshopt_decodeIndexBuffer(out.data(), count, stride, data, source.size);
  } else if (mode == "INDICES" && index_sized) {
    result = meshopt_decodeIndexSequence(out.data(), count, stride, data, source.size);
  }
  if (result != 0) refuse("its meshopt-compressed data is damaged; export the model again");

  if (filter == "OCTAHEDRAL" && stride == 4) {
    filterBytes(out, meshopt_decodeFilterOct, 15, [](int value, size_t component) {
      return component == 3 ? value : ((value + 32767) * 127 + 16383) / 32767 - 127;
    });
  } else if (filter == "COLOR" && stride == 4) {
    filterBytes(out, meshopt_decodeFilterColor, 6,
                [](uint16_t value, size_t) { return (value + 128) / 257; });
  } else if (filter == "OCTAHEDRAL" && stride == 8) {
    meshopt_decodeFilterOct(out.data(), count, stride);
  } else if (filter == "COLOR" && stride == 8) {
    meshopt_decodeFilterColor(out.data(), count, stride);
  } else if (filter == "QUATERNION" && stride == 8) {
    meshopt_decodeFilterQuat(out.data(), count, stride);
  } else if (filter == "EXPONENTIAL" && stride % 4 == 0) {
    meshopt_decodeFilterExp(out.data(), count, stride);
  } else if (filter != "NONE") {
    refuse("the meshopt filter {} is not known for a stride of {}; export without compression",
           quote(filter), stride);
  }
}

}  // namespace

Bytes Bytes::part(uint64_t begin, uint64_t count) const {
  if (begin > size || count > size - begin) {
    refuse("it needs {} bytes from offset {}, but there are only {}; export the model again", count,
           begin, size);
  }
  return {file, memory, offset + begin, count, reader};
}

void Bytes::read(uint64_t begin, std::span<uint8_t> out) const {
  if (file != nullptr) {
    file->read(offset + begin, out);
  } else if (reader != nullptr) {
    (*reader)(offset + begin, out);
  } else {
    std::copy_n(memory + offset + begin, out.size(), out.data());
  }
}

const uint8_t* Bytes::fetch(uint64_t begin, size_t count, Array<uint8_t>& scratch) const {
  if (file == nullptr && reader == nullptr) return memory + offset + begin;
  scratch.resize(count);
  read(begin, scratch);
  return scratch.data();
}

Buffers::Buffers(Context& context, Json root, std::optional<Bytes> binary)
    : context_(context),
      binary_(binary),
      buffer_list_(root["buffers"].items()),
      view_list_(root["bufferViews"].items()),
      buffers_(buffer_list_.size()),
      views_(view_list_.size()),
      sources_(std::make_shared<Sources>()) {
  sources_->model = context.shared_file;
}

Bytes Buffers::keep(Array<uint8_t> bytes) {
  const Array<uint8_t>& kept = memory_.emplace_back(std::move(bytes));
  return {nullptr, kept.data(), 0, kept.size()};
}

Bytes Buffers::openFile(std::string_view uri, uint64_t length) {
  if (uri.find("://") != std::string_view::npos) {
    refuse("{} is an address, not a file beside the model; download it and give its relative path",
           quote(uri));
  }
  std::filesystem::path path = context_.locate(decodePercents(uri));
  // Some exporters do not escape a percent sign that is part of the name.
  if (!isPresent(path) && isPresent(context_.locate(uri))) path = context_.locate(uri);
  if (!isPresent(path))
    refuse("its file {} is missing; keep it with the model, under exactly that name", quote(uri));

  const auto [entry, added] = by_path_.try_emplace(std::filesystem::weakly_canonical(path));
  if (added) {
    std::deque<InputFile>& files = sources_->files;
    const InputFile& file = files.emplace_back(path);
    within([&] { return quote(uri); }, [&] { refusePlaceholder(readHead(file)); });
    context_.allowFor(file.size());
    entry->second = {&file, nullptr, 0, file.size()};
    if (files.size() > kMostOpenFiles) {
      files.pop_back();
      entry->second.file = nullptr;
      entry->second.reader = &sources_->readers.emplace_back(
          [path](uint64_t offset, std::span<uint8_t> out) { InputFile(path).read(offset, out); });
    }
  }
  if (entry->second.size < length) {
    refuse("{} is truncated: it has {} of {} bytes; export or copy it again", quote(uri),
           entry->second.size, length);
  }
  return entry->second;
}

Bytes Buffers::openBuffer(uint32_t index) {
  const Json uri = buffer_list_[index]["uri"];
  const uint64_t length = buffer_list_[index]["byteLength"].size();
  if (!uri && (index != 0 || !binary_)) refuse("it has no data; export the model again");
  const Bytes bytes = !uri                    ? *binary_
                      : isDataUri(uri.text()) ? keep(decodeDataUri(uri.text()))
                                              : openFile(uri.text(), length);
  if (bytes.size < length)
    refuse("it is truncated, with {} of {} bytes; export the model again", bytes.size, length);
  return bytes;
}

Bytes Buffers::range(Json description) {
  const uint32_t index = description["buffer"].index(buffers_.size());
  if (!buffers_[index]) {
    buffers_[index] =
        within([&] { return label("buffer", "", index); }, [&] { return openBuffer(index); });
  }
  return buffers_[index]->part(description["byteOffset"].size(0), description["byteLength"].size());
}

View Buffers::view(Json index) {
  const uint32_t number = index.index(views_.size());
  if (views_[number]) return *views_[number];
  const Json json = view_list_[number];
  Json meshopt = json["extensions"]["KHR_meshopt_compression"];
  if (!meshopt) meshopt = json["extensions"]["EXT_meshopt_compression"];
  View view = {.bytes = {}, .stride = json["byteStride"].size(0)};
  if (meshopt) {
    const uint64_t stride = meshopt["byteStride"].index(257);
    if (stride == 0) refuse("'byteStride' should not be 0; export the model again");
    const Bytes source = range(meshopt);
    const uint64_t size = meshopt["count"].size() * stride;
    context_.charge(size);
    Compressed& item = compressed_.emplace_back(number, meshopt, source, size, nullptr, nullptr);
    decompressed_bytes_ += size;
    if (context_.mayKeep(2 * decompressed_bytes_)) {  // The meshes made of it need room too.
      view.bytes = keep(Array<uint8_t>(size));
      item.memory = memory_.back().data();
    } else {
      requireMemory(context_.options.memory, size + source.size,
                    fmt::format("{}: buffer view {}", textOf(context_.file.path()), number));
      item.reader = &sources_->readers.emplace_back();
      view.bytes = {.size = size, .reader = item.reader};
    }
  } else {
    view.bytes = range(json);
  }
  return *(views_[number] = view);
}

void Buffers::decompress() {
  std::vector<uint64_t> needs;
  needs.reserve(compressed_.size());
  for (const Compressed& item : compressed_) needs.push_back(item.size + item.source.size);
  parallelWithin(needs, context_.workingRoom(), [&](size_t i) {
    const Compressed& item = compressed_[i];
    Array<uint8_t> own(item.reader != nullptr ? item.size : 0);
    const std::span out =
        item.reader != nullptr ? std::span(own) : std::span(item.memory, item.size);
    within([&] { return label("buffer view", "", item.view); },
           [&] { decodeMeshopt(item.description, item.source, out); });
    if (item.reader == nullptr) return;
    *item.reader = [shelf = context_.shelf, start = context_.shelf->put(own).offset](
                       uint64_t offset, std::span<uint8_t> to) { shelf->read(start + offset, to); };
  });
  compressed_.clear();
}

}  // namespace meshbake::import::gltf
