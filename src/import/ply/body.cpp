#include "import/ply/body.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <utility>

#include "base/parallel.hpp"
#include "import/refusal.hpp"
#include "import/text.hpp"

namespace meshbake::import::ply {
namespace {

/// The items of one parallel task: a few hundred kilobytes.
constexpr size_t kRunItems = size_t{1} << 13;
constexpr size_t kMostAlikeBytes = 128;  ///< Of an item. Past it, a wrong guess reads too much.
constexpr size_t kNoCount = SIZE_MAX;
constexpr size_t kWindowBytes = size_t{1} << 18;

size_t countWords(std::string_view text) {
  size_t count = isBlank(text[0]) ? 0 : 1;
  for (size_t i = 1; i < text.size(); ++i)
    count += static_cast<size_t>(isBlank(text[i - 1])) & static_cast<size_t>(!isBlank(text[i]));
  return count;
}

template <class T>
T load(const char* bytes, bool reversed) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  if (!reversed) [[likely]]
    return value;
  std::array<char, sizeof(T)> copy;
  std::reverse_copy(bytes, bytes + sizeof(T), copy.begin());
  return std::bit_cast<T>(copy);
}

bool isWholeNumber(double value) {
  return std::abs(value) < 0x1p32 && value == static_cast<double>(static_cast<int64_t>(value));
}

template <class T, class Stored>
T convert(Stored value) {
  if constexpr (std::is_integral_v<T> && !std::is_integral_v<Stored>) {
    // A fraction or a NaN becomes a number that is in no list's range.
    return static_cast<T>(isWholeNumber(value) ? static_cast<int64_t>(value) : INT32_MAX);
  } else {
    return static_cast<T>(value);  // NOLINT(bugprone-signed-char-misuse): it is a number.
  }
}

/// A binary file is read more than once.
[[noreturn]] void refuseChanged() {
  refuse("changed while it was being read; try again");
}

}  // namespace

/// A stretch of the body.
class Body::Window {
 public:
  explicit Window(const Body& body) : body_(body) {}

  /// The `count` bytes at `offset`, which the body must have. If they have to be read, so are
  /// those up to `ahead` from there.
  const char* at(size_t offset, size_t count, size_t ahead = 0) {
    if (body_.is_text_) return reinterpret_cast<const char*>(body_.numbers_.data()) + offset;
    if (offset < begin_ || offset + count > begin_ + bytes_.size()) [[unlikely]] {
      begin_ = offset;
      bytes_.resize(std::clamp(ahead, count, body_.size_ - offset));
      body_.file_.read(body_.header_.size + offset, bytes_);
    }
    return asText(bytes_).data() + (offset - begin_);
  }

 private:
  const Body& body_;
  size_t begin_ = 0;
  Array<uint8_t> bytes_;
};

Body::Body(const InputFile& file) : file_(file) {
  loadHeader();
  size_ = file.size() - header_.size;
  if (is_text_) parseText();
  size_t offset = 0;
  Window window(*this);
  for (const Element& element : header_.elements)
    runs_.push_back(findRuns(element, window, offset));
  checkEnd(window, offset);
}

void Body::loadHeader() {
  constexpr size_t kGrowth = 16;
  for (size_t size = kWindowBytes / kGrowth;; size *= kGrowth) {
    const bool is_whole = is_text_ || size >= file_.size();
    start_ = Array<uint8_t>(is_whole ? file_.size() : size);
    parallelBlocks(start_.size(), kGrowth * kWindowBytes, [&](size_t begin, size_t end) {
      file_.read(begin, std::span(start_).subspan(begin, end - begin));
    });
    std::optional<Header> header = readHeader(asText(start_), is_whole);
    if (!header) continue;
    header_ = std::move(*header);
    is_text_ = header_.encoding == Encoding::kText;
    if (is_whole || !is_text_) return;
  }
}

void Body::parseText() {
  const std::vector<std::string_view> pieces =
      cutIntoPieces(asText(start_).substr(header_.size), [](std::string_view rest) {
        return static_cast<size_t>(std::ranges::find_if(rest, isBlank) - rest.begin());
      });
  std::vector<size_t> starts(pieces.size() + 1);
  parallelFor(pieces.size(), [&](size_t i) { starts[i + 1] = countWords(pieces[i]); });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  numbers_.resize(starts.back());
  std::vector<size_t> stops(pieces.size() + 1, numbers_.size());
  parallelFor(pieces.size(), [&](size_t i) {
    std::string_view rest = pieces[i];
    for (size_t at = starts[i]; at < starts[i + 1]; ++at) {
      const std::optional<double> number = takeNumber(rest);
      if (!number) {
        stops[i] = at;
        return;
      }
      numbers_[at] = *number;
    }
  });
  size_ = std::ranges::min(stops) * sizeof(double);
}

template <class T, class Use>
void Body::withLoader(Type type, const Use& use) const {
  if (is_text_) {
    return use([this, is_whole = isWhole(type)](const char* place) {
      const auto value = load<double>(place, false);
      if (is_whole && !isWholeNumber(value))
        refuseValue(place - reinterpret_cast<const char*>(numbers_.data()), "whole number");
      return convert<T>(value);
    });
  }
  const auto as = [&]<class Stored>(Stored /*kind*/) {
    use([reversed = header_.encoding == Encoding::kBigEndian](const char* place) {
      return convert<T>(load<Stored>(place, reversed));
    });
  };
  switch (type) {
    case Type::kInt8:
      return as(int8_t{});
    case Type::kUint8:
      return as(uint8_t{});
    case Type::kInt16:
      return as(int16_t{});
    case Type::kUint16:
      return as(uint16_t{});
    case Type::kInt32:
      return as(int32_t{});
    case Type::kUint32:
      return as(uint32_t{});
    case Type::kFloat:
      return as(float{});
    default:
      return as(double{});
  }
}

inline size_t Body::countAt(const char* place, Type type) const {
  // The next item's place waits for this, so the usual count goes without conversions.
  if (!is_text_ && type == Type::kUint8) return static_cast<uint8_t>(*place);
  double count = 0;
  withLoader<double>(type, [&](const auto& read) { count = read(place); });
  return count >= 0 && count < 0x1p32 ? static_cast<size_t>(count) : kNoCount;
}

bool Body::areAlike(const Element& element, std::string_view bytes, size_t count) const {
  const size_t stride = bytes.size() / count;
  size_t offset = 0;
  char difference = 0;
  for (const Property& property : element.properties) {
    size_t values = 1;
    if (property.is_list) {
      const size_t start = std::exchange(offset, offset + storedSize(property.count_type));
      if (offset > stride) return false;
      values = std::min(countAt(&bytes[start], property.count_type), stride);
      for (size_t k = start; k < offset; ++k) {
        for (size_t i = 1; i < count; ++i) difference |= bytes[k + i * stride] ^ bytes[k];
      }
    }
    offset += values * storedSize(property.type);
  }
  return difference == 0 && offset * count == bytes.size();
}

std::vector<Body::Run> Body::findRuns(const Element& element, Window& window,
                                      size_t& next_offset) const {
  const std::vector<Property>& properties = element.properties;
  size_t offset = next_offset;
  const auto advance = [&](size_t bytes) {
    if (bytes > size_ - offset) refuseValue(size_, "number");
    offset += bytes;
  };
  std::vector<Run> runs;
  std::vector<uint64_t> listed(properties.size());
  const bool has_lists = std::ranges::any_of(properties, &Property::is_list);
  size_t item_bytes = 0;
  for (const Property& property : properties) item_bytes += storedSize(property.type);

  for (size_t first = 0; first < element.count && item_bytes > 0; first += kRunItems) {
    runs.push_back({offset, listed});
    const size_t count = std::min<size_t>(kRunItems, element.count - first);
    if (!has_lists) advance(count * item_bytes);
    for (size_t item = 0; item < count && has_lists; ++item) {
      for (size_t i = 0; i < properties.size(); ++i) {
        size_t values = 1;
        if (const Type type = properties[i].count_type; properties[i].is_list) {
          const size_t start = offset;
          advance(storedSize(type));
          values = countAt(window.at(start, storedSize(type), item == 0 ? 0 : kWindowBytes), type);
          if (values == kNoCount) refuseValue(start, "count");
          listed[i] += values;
        }
        advance(values * storedSize(properties[i].type));
      }
      // Usually all are like the first, and then no item's place waits for the one before.
      const size_t begin = runs.back().offset;
      const size_t bytes = count * (offset - begin);
      if (item > 0 || offset - begin > kMostAlikeBytes || bytes > size_ - begin ||
          !areAlike(element, {window.at(begin, bytes), bytes}, count))
        continue;
      for (size_t i = 0; i < listed.size(); ++i)
        listed[i] += (count - 1) * (listed[i] - runs.back().listed[i]);
      offset = begin + bytes;
      break;
    }
  }
  runs.push_back({offset, listed});
  next_offset = offset;
  return runs;
}

void Body::checkEnd(Window& window, size_t offset) const {
  // Some tools pad the file, but further values mean that a count is wrong.
  constexpr std::string_view kPadding(" \t\r\n\x1A\0", 6);
  constexpr size_t kLeastFaceBytes = 4;
  const std::string_view rest(window.at(offset, size_ - offset), size_ - offset);
  if (is_text_ ? !rest.empty() : rest.find_last_not_of(kPadding) + 1 >= kLeastFaceBytes)
    refuseAt(offset, "it holds more than its header counts; export it again");
}

const std::vector<Body::Run>& Body::runsOf(const Element& element) const {
  return runs_[static_cast<size_t>(&element - header_.elements.data())];
}

void Body::findPlaces(const Element& element, const Property& wanted, std::string_view bytes,
                      std::span<const char*> places) const {
  const char* const first = bytes.data();
  const bool alike = areAlike(element, bytes, places.size());
  size_t offset = 0;
  for (const char*& place : places.first(alike ? 1 : places.size())) {
    for (const Property& property : element.properties) {
      if (&property == &wanted) place = first + offset;
      size_t values = 1;
      if (property.is_list) {
        const size_t start = std::exchange(offset, offset + storedSize(property.count_type));
        if (offset > bytes.size()) refuseChanged();
        values = std::min(countAt(first + start, property.count_type), bytes.size());
      }
      offset += values * storedSize(property.type);
    }
  }
  if (!alike && offset != bytes.size()) refuseChanged();
  const char* const own = places[0];
  for (size_t i = 1; i < places.size() && alike; ++i) places[i] = own + i * offset;
}

template <class Visit>
void Body::forEachRun(const Element& element, const Visit& visit) const {
  const std::vector<Run>& runs = runsOf(element);
  parallelFor(runs.size() - 1, [&](size_t run) {
    Window window(*this);
    const size_t size = runs[run + 1].offset - runs[run].offset;
    const std::string_view bytes(window.at(runs[run].offset, size), size);
    std::vector<const char*> places(std::min<size_t>(kRunItems, element.count - run * kRunItems));
    visit(run, [&](const Property& property) -> std::span<const char* const> {
      findPlaces(element, property, bytes, places);
      return places;
    });
  });
}

template <class T>
Array<T> Body::scalars(const Element& element, std::span<const Property* const> properties,
                       T missing) const {
  const size_t width = properties.size();
  Array<T> values(element.count * width);
  forEachRun(element, [&](size_t run, const auto& places_of) {
    const size_t count = std::min<size_t>(kRunItems, element.count - run * kRunItems);
    for (size_t k = 0; k < width; ++k) {
      T* const out = &values[run * kRunItems * width + k];
      if (properties[k] == nullptr) {
        for (size_t i = 0; i < count; ++i) out[i * width] = missing;
        continue;
      }
      const char* const* const places = places_of(*properties[k]).data();
      withLoader<T>(properties[k]->type, [=](const auto read) {
        for (size_t i = 0; i < count; ++i) out[i * width] = read(places[i]);
      });
    }
  });
  return values;
}

template <class T>
Lists<T> Body::lists(const Element& element, const Property& property) const {
  const auto column = static_cast<size_t>(&property - element.properties.data());
  const std::vector<Run>& runs = runsOf(element);
  const uint64_t total = runs.back().listed[column];
  if (total > UINT32_MAX) refuse("more than the limit of {} corners; split the model", UINT32_MAX);
  Lists<T> lists = {Array<T>(total), Array<uint32_t>(element.count + 1)};
  lists.starts.back() = static_cast<uint32_t>(total);
  const size_t count_size = storedSize(property.count_type);
  const size_t value_size = storedSize(property.type);
  forEachRun(element, [&](size_t run, const auto& places_of) {
    const std::span places = places_of(property);
    withLoader<T>(property.type, [&, count_size, value_size](const auto read) {
      T* const values = lists.values.data();
      uint32_t* start = &lists.starts[run * kRunItems];
      size_t next = runs[run].listed[column];
      const size_t end = runs[run + 1].listed[column];
      const Type count_type = property.count_type;
      for (const char* place : places) {
        const size_t count = countAt(place, count_type);
        if (count > end - next) refuseChanged();
        *start++ = static_cast<uint32_t>(next);
        for (size_t i = 0; i < count; ++i)
          values[next++] = read(place + count_size + i * value_size);
      }
      if (next != end) refuseChanged();
    });
  });
  return lists;
}

template Array<float> Body::scalars(const Element&, std::span<const Property* const>, float) const;
template Array<double> Body::scalars(const Element&, std::span<const Property* const>,
                                     double) const;
template Array<int32_t> Body::scalars(const Element&, std::span<const Property* const>,
                                      int32_t) const;
template Lists<float> Body::lists(const Element&, const Property&) const;
template Lists<uint32_t> Body::lists(const Element&, const Property&) const;

/// The text from the word that gave the number at `offset`.
std::string_view Body::textFrom(size_t offset) const {
  std::string_view rest = asText(start_).substr(header_.size);
  for (size_t i = 0; i < offset / sizeof(double); ++i) takeWord(rest);
  return trim(rest);
}

void Body::refuseAt(size_t offset, std::string_view cause) const {
  if (is_text_) refuse("{}: {}", lineLabel(asText(start_), textFrom(offset)), cause);
  refuse("byte {}: {}", header_.size + offset, cause);
}

void Body::refuseValue(size_t offset, std::string_view wanted) const {
  std::string_view rest = is_text_ ? textFrom(offset) : "";
  if (is_text_ ? rest.empty() : offset == size_)
    refuseAt(offset, "the file is truncated; export or copy it again");
  refuseAt(offset, fmt::format("{} is not a {}; export the model again",
                               is_text_ ? quote(takeWord(rest)) : "this", wanted));
}

}  // namespace meshbake::import::ply
