#include "import/ply/body.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "base/parallel.hpp"
#include "import/refusal.hpp"
#include "import/text.hpp"

namespace meshbake::import::ply {
namespace {

/// The items of one parallel task: a few hundred kilobytes.
constexpr size_t kRunItems = size_t{1} << 14;

size_t countWords(std::string_view text) {
  size_t count = isBlank(text[0]) ? 0 : 1;
  for (size_t i = 1; i < text.size(); ++i)
    count += static_cast<size_t>(isBlank(text[i - 1])) & static_cast<size_t>(!isBlank(text[i]));
  return count;
}

template <class T>
double load(const char* bytes, bool reversed) {
  std::array<char, sizeof(T)> copy;
  std::memcpy(copy.data(), bytes, sizeof(T));
  if (reversed) [[unlikely]]
    std::ranges::reverse(copy);
  return static_cast<double>(std::bit_cast<T>(copy));
}

template <class T>
T convert(double value) {
  if constexpr (std::is_integral_v<T>) {
    // A fraction or a NaN becomes a number that is in no list's range.
    const auto whole = std::abs(value) < 0x1p32 ? static_cast<int64_t>(value) : INT32_MAX;
    return static_cast<T>(static_cast<double>(whole) == value ? whole : INT32_MAX);
  } else {
    return static_cast<T>(value);
  }
}

}  // namespace

Body::Body(std::string_view file, const Header& header)
    : file_(file),
      header_(header),
      is_text_(header.encoding == Encoding::kText),
      data_(header.body) {
  if (is_text_) parseText();
  size_t offset = 0;
  for (const Element& element : header.elements) runs_.push_back(findRuns(element, offset));
  checkEnd(offset);
}

void Body::parseText() {
  const std::vector<std::string_view> pieces =
      cutIntoPieces(header_.body, [](std::string_view rest) {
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
  data_ = {reinterpret_cast<const char*>(numbers_.data()),
           std::ranges::min(stops) * sizeof(double)};
}

inline double Body::valueAt(size_t offset, Type type) const {
  const char* bytes = data_.data() + offset;
  if (is_text_) {
    const double value = load<double>(bytes, false);
    if (isWhole(type) &&
        !(std::abs(value) < 0x1p32 && value == static_cast<double>(static_cast<int64_t>(value))))
      refuseValue(offset, "whole number");
    return value;
  }
  const bool reversed = header_.encoding == Encoding::kBigEndian;
  switch (type) {
    case Type::kInt8:
      return load<int8_t>(bytes, reversed);
    case Type::kUint8:
      return load<uint8_t>(bytes, reversed);
    case Type::kInt16:
      return load<int16_t>(bytes, reversed);
    case Type::kUint16:
      return load<uint16_t>(bytes, reversed);
    case Type::kInt32:
      return load<int32_t>(bytes, reversed);
    case Type::kUint32:
      return load<uint32_t>(bytes, reversed);
    case Type::kFloat:
      return load<float>(bytes, reversed);
    default:
      return load<double>(bytes, reversed);
  }
}

inline size_t Body::countAt(size_t offset, Type type) const {
  // The next item's place waits for this, so the usual count goes without conversions.
  if (!is_text_ && type == Type::kUint8) return static_cast<uint8_t>(data_[offset]);
  const double count = valueAt(offset, type);
  if (!(count >= 0 && count < 0x1p32)) refuseValue(offset, "count");
  return static_cast<uint32_t>(count);
}

std::vector<Body::Run> Body::findRuns(const Element& element, size_t& offset) const {
  const std::vector<Property>& properties = element.properties;
  const auto advance = [&](size_t bytes) {
    if (bytes > data_.size() - offset) refuseValue(data_.size(), "number");
    offset += bytes;
  };
  const bool has_lists = std::ranges::any_of(properties, &Property::is_list);
  size_t item_bytes = 0;
  for (const Property& property : properties) item_bytes += storedSize(property.type);

  std::vector<Run> runs;
  std::vector<uint64_t> listed(properties.size());
  for (size_t first = 0; first < element.count && item_bytes > 0; first += kRunItems) {
    runs.push_back({offset, listed});
    const size_t count = std::min<size_t>(kRunItems, element.count - first);
    if (!has_lists) advance(count * item_bytes);
    for (size_t item = 0; item < count && has_lists; ++item) {
      for (size_t i = 0; i < properties.size(); ++i) {
        size_t values = 1;
        if (properties[i].is_list) {
          const size_t start = offset;
          advance(storedSize(properties[i].count_type));
          values = countAt(start, properties[i].count_type);
          listed[i] += values;
        }
        advance(values * storedSize(properties[i].type));
      }
    }
  }
  runs.push_back({offset, listed});
  return runs;
}

void Body::checkEnd(size_t offset) const {
  // Some tools pad the file, but further values mean that a count is wrong.
  constexpr std::string_view kPadding(" \t\r\n\x1A\0", 6);
  constexpr size_t kLeastFaceBytes = 4;
  const std::string_view rest = data_.substr(offset);
  if (is_text_ ? !rest.empty() : rest.find_last_not_of(kPadding) + 1 >= kLeastFaceBytes)
    refuseAt(offset, "it holds more than its header counts; export it again");
}

const std::vector<Body::Run>& Body::runsOf(const Element& element) const {
  return runs_[static_cast<size_t>(&element - header_.elements.data())];
}

template <class Visit>
void Body::forEachItem(const Element& element, const Visit& visit) const {
  const std::vector<Run>& runs = runsOf(element);
  parallelFor(runs.size() - 1, [&](size_t run) {
    std::vector<size_t> offsets(element.properties.size());
    Run place = runs[run];
    const size_t end = std::min<size_t>((run + 1) * kRunItems, element.count);
    for (size_t item = run * kRunItems, offset = place.offset; item < end; ++item) {
      for (size_t i = 0; i < offsets.size(); ++i) {
        const Property& property = element.properties[i];
        offsets[i] = offset;
        offset += property.is_list
                      ? storedSize(property.count_type) +
                            countAt(offset, property.count_type) * storedSize(property.type)
                      : storedSize(property.type);
      }
      visit(place, item, offsets.data());
    }
  });
}

template <class T>
Array<T> Body::scalars(const Element& element, std::span<const Property* const> properties,
                       T missing) const {
  Array<T> values(element.count * properties.size());
  forEachItem(element, [&](Run& /*run*/, size_t item, const size_t* offsets) {
    T* out = &values[item * properties.size()];
    for (const Property* property : properties) {
      *out++ =
          property == nullptr
              ? missing
              : convert<T>(valueAt(offsets[property - element.properties.data()], property->type));
    }
  });
  return values;
}

template <class T>
Lists<T> Body::lists(const Element& element, const Property& property) const {
  const auto column = static_cast<size_t>(&property - element.properties.data());
  const uint64_t total = runsOf(element).back().listed[column];
  if (total > UINT32_MAX) refuse("more than the limit of {} corners; split the model", UINT32_MAX);
  Lists<T> lists = {Array<T>(total), Array<uint32_t>(element.count + 1)};
  lists.starts.back() = static_cast<uint32_t>(total);
  forEachItem(element, [&](Run& run, size_t item, const size_t* offsets) {
    const size_t count = countAt(offsets[column], property.count_type);
    const size_t first = offsets[column] + storedSize(property.count_type);
    T* out = lists.values.data() + run.listed[column];
    lists.starts[item] = static_cast<uint32_t>(run.listed[column]);
    run.listed[column] += count;
    for (size_t i = 0; i < count; ++i)
      out[i] = convert<T>(valueAt(first + i * storedSize(property.type), property.type));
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
  std::string_view rest = header_.body;
  for (size_t i = 0; i < offset / sizeof(double); ++i) takeWord(rest);
  return trim(rest);
}

void Body::refuseAt(size_t offset, std::string_view cause) const {
  if (is_text_) refuse("{}: {}", lineLabel(file_, textFrom(offset)), cause);
  refuse("byte {}: {}", file_.size() - data_.size() + offset, cause);
}

void Body::refuseValue(size_t offset, std::string_view wanted) const {
  std::string_view rest = is_text_ ? textFrom(offset) : data_.substr(offset);
  if (rest.empty()) refuseAt(offset, "the file is truncated; export or copy it again");
  refuseAt(offset, fmt::format("{} is not a {}; export the model again",
                               is_text_ ? quote(takeWord(rest)) : "this", wanted));
}

}  // namespace meshbake::import::ply
