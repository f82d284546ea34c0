#include "import/fbx/arrays.hpp"

#include <algorithm>
#include <cstring>
#include <deque>
#include <optional>

#include "base/parallel.hpp"
#include "import/inflate.hpp"
#include "import/numbers.hpp"
#include "import/text.hpp"

namespace meshbake::import::fbx {
namespace {

#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
constexpr size_t kHugeLength = 32;  // So that small inputs take every path.
constexpr size_t kTextReadBytes = 64;
#else
/// 128 MB of doubles. Shorter arrays are inflated whole, which takes half the time.
constexpr size_t kHugeLength = size_t{16} << 20;
constexpr size_t kTextReadBytes = 16 * kTextPieceBytes;
#endif

template <class T, class In>
T narrow(In value) {
  if constexpr (std::is_integral_v<T>) {
    const auto wide = static_cast<double>(value);
    if (!(wide >= INT32_MIN && wide <= INT32_MAX)) refuseDamaged("an index is out of range");
    return static_cast<T>(static_cast<int32_t>(value));
  } else {
    return static_cast<T>(value);
  }
}

/// `out` may begin where the bytes do, unless its elements are the wider.
template <class In, class T>
void convertFrom(const uint8_t* bytes, std::span<T> out) {
  if constexpr (sizeof(In) == sizeof(T) && std::is_integral_v<In> == std::is_integral_v<T>) {
    if (static_cast<const void*>(bytes) != out.data())
      std::memcpy(out.data(), bytes, out.size_bytes());
  } else {
    std::array<In, 256> block;  // NOLINT(*-member-init): only what is copied is read.
    for (size_t done = 0; done < out.size(); done += block.size()) {
      const size_t count = std::min(block.size(), out.size() - done);
      std::memcpy(block.data(), bytes + done * sizeof(In), count * sizeof(In));
      for (size_t i = 0; i < count; ++i) out[done + i] = narrow<T>(block[i]);
    }
  }
}

template <class T>
void convertElements(char element, const uint8_t* bytes, std::span<T> out) {
  switch (element) {
    case 'd':
      return convertFrom<double>(bytes, out);
    case 'f':
      return convertFrom<float>(bytes, out);
    case 'l':
      return convertFrom<int64_t>(bytes, out);
    case 'i':
      return convertFrom<int32_t>(bytes, out);
    default:
      return convertFrom<uint8_t>(bytes, out);
  }
}

void checkInflated(bool succeeded) {
  if (!succeeded) refuseDamaged("an array does not decompress");
}

template <class T>
Array<T> inflateArray(const InputFile& file, const Stored& array) {
  Array<uint8_t> deflated(array.size);
  array.read(file, 0, deflated);
  const size_t size = array.length * array.elementSize();
  // Doubles are narrowed where they lie, unless the room that this leaves unused would matter.
  const bool in_place = array.elementSize() == sizeof(T) ||
                        (array.elementSize() > sizeof(T) && array.length <= kHugeLength / 16);
  Array<T> out(in_place ? size / sizeof(T) : array.length);
  Array<uint8_t> apart(in_place ? 0 : size);
  uint8_t* bytes = in_place ? reinterpret_cast<uint8_t*>(out.data()) : apart.data();
  checkInflated(inflateWhole(deflated, Wrapper::kZlib, {bytes, size}));
  convertElements(array.element, bytes, std::span(out).first(array.length));
  out.resize(array.length);
  return out;
}

template <class T>
class BinaryStream {
 public:
  BinaryStream(const InputFile& file, const Stored& array) : file_(file), array_(array) {
    if (array.encoding == Stored::kDeflated) inflater_.emplace(file, array.offset, array.size);
  }

  void read(std::span<T> out) {
    constexpr size_t kBlockLength = 1 << 15;
    while (!out.empty()) {
      const size_t count = std::min(kBlockLength, out.size());
      bytes_.resize(count * array_.elementSize());
      if (inflater_) {
        checkInflated(inflater_->read(bytes_) &&
                      (done_ + count < array_.length || inflater_->finish()));
      } else {
        array_.read(file_, done_ * array_.elementSize(), bytes_);
      }
      convertElements(array_.element, bytes_.data(), out.first(count));
      done_ += count;
      out = out.subspan(count);
    }
  }

 private:
  const InputFile& file_;
  const Stored& array_;
  std::optional<Inflater> inflater_;
  Array<uint8_t> bytes_;
  uint64_t done_ = 0;
};

/// Reads a number as exporters mostly write it, and returns its end; else null.
template <class T>
const char* readUsualNumber(const char* at, T& value) {
  if constexpr (std::is_integral_v<T>) {
    const bool negative = *at == '-';
    at += negative ? 1 : 0;
    const Digits digits = leadingDigits(at);
    value = static_cast<T>(negative ? 0 - digits.value : digits.value);
    return digits.count > 0 ? at + digits.count : nullptr;
  } else {
    double number = 0;
    at = readPlainDecimal(at, number);
    value = static_cast<T>(number);
    return at;
  }
}

/// Numbers with a comma after each but perhaps the last. Padding must follow the text.
template <class T>
Array<T> parseNumbers(std::string_view text) {
  Array<T> values;
  values.reserve(text.size() / sizeof(T) / 2);
  T value = 0;
  for (const char* at = text.data(); at < endOf(text);) {
    if (isBlank(*at)) {
      ++at;
    } else if (const char* end = readUsualNumber(at, value); end != nullptr && *end == ',') {
      at = end + 1;
      values.push_back(value);
    } else {
      std::string_view rest(at, endOf(text));
      const std::optional<double> number = takeNumber(rest, ",");
      if (!number) refuseDamaged("an array lacks numbers");
      values.push_back(narrow<T>(*number));
      at = std::find_if_not(rest.data(), endOf(rest), isBlank);
      if (at == endOf(text)) break;
      if (*at != ',') refuseDamaged("an array lacks a comma");
      ++at;
    }
  }
  return values;
}

template <class T>
class TextStream {
 public:
  TextStream(const InputFile& file, const Stored& array) : file_(file), array_(array) {}

  void read(std::span<T> out) {
    done_ += out.size();
    while (!out.empty()) {
      if (!hasMore()) refuseDamaged("an array lacks numbers");
      const size_t count = std::min(out.size(), pieces_.front().size() - taken_);
      std::copy_n(pieces_.front().data() + taken_, count, out.data());
      taken_ += count;
      out = out.subspan(count);
    }
    if (done_ == array_.length && hasMore())
      refuseDamaged("an array is longer than it claims, as when numbers have decimal commas");
  }

 private:
  /// If so, the first piece has a value that is not taken.
  bool hasMore() {
    while (pieces_.empty() || taken_ == pieces_.front().size()) {
      taken_ = 0;
      if (!pieces_.empty()) {
        pieces_.pop_front();
      } else if (parsed_bytes_ < array_.size) {
        parseMore();
      } else {
        return false;
      }
    }
    return true;
  }

  /// The next text, up to a comma or the array's end, with blanks for its comments.
  [[nodiscard]] Array<uint8_t> readText() const {
    const uint64_t left = array_.size - parsed_bytes_;
    for (uint64_t size = kTextReadBytes;; size *= 2) {
      Array<uint8_t> text;
      text.reserve(std::min(size, left) + kTextPadding);
      text.resize(std::min(size, left));
      array_.read(file_, parsed_bytes_, text);
      if (array_.encoding == Stored::kTextWithComments) {
        bool in_comment = false;
        for (uint8_t& c : text) {
          in_comment = c == ';' || (in_comment && c != '\n' && c != '\r');
          if (in_comment) c = ' ';
        }
      }
      if (size < left) text.resize(asText(text).rfind(',') + 1);
      if (!text.empty()) return text;
    }
  }

  void parseMore() {
    Array<uint8_t> text = readText();
    const size_t size = text.size();
    parsed_bytes_ += size;
    text.resize(size + kTextPadding, '\n');
    const std::vector<std::string_view> pieces = cutIntoPieces(
        asText(text).substr(0, size),
        [](std::string_view rest) { return std::min(rest.find(','), rest.size()) + 1; });
    pieces_.resize(pieces.size());
    parallelFor(pieces.size(), [&](size_t i) { pieces_[i] = parseNumbers<T>(pieces[i]); });
  }

  const InputFile& file_;
  const Stored& array_;
  std::deque<Array<T>> pieces_;
  size_t taken_ = 0;  ///< Of the first piece.
  uint64_t parsed_bytes_ = 0;
  uint64_t done_ = 0;
};

template <class T, template <class> class Stream>
std::function<void(std::span<T>)> openStream(const InputFile& file, const Stored& array) {
  return std::bind_front(&Stream<T>::read, std::make_shared<Stream<T>>(file, array));
}

}  // namespace

bool isHuge(const Context& context, const Record& record) {
  return record.length() >
         std::min<uint64_t>(kHugeLength, context.workingRoom() / 8 / sizeof(double));
}

uint64_t bytesOfArray(const Context& context, const Record& record) {
  const Stored* array = record.value().stored();
  const bool is_wide = array != nullptr && array->elementSize() > sizeof(float);
  return record.length() * (is_wide && !isHuge(context, record) ? sizeof(double) : sizeof(float));
}

template <class T>
std::function<void(std::span<T>)> streamArray(Context& context, const Record& record) {
  context.charge(record.length() * sizeof(double));
  const Stored* array = record.value().stored();
  if (array == nullptr) {
    return [next = record.values.begin()](std::span<T> out) mutable {
      for (T& value : out) value = narrow<T>(next++->number());
    };
  }
  return array->encoding >= Stored::kText ? openStream<T, TextStream>(context.file, *array)
                                          : openStream<T, BinaryStream>(context.file, *array);
}

template <class T>
Array<T> readArray(Context& context, const Record& record) {
  if (record.length() == 0) return {};
  const Stored* array = record.value().stored();
  if (array != nullptr && array->encoding == Stored::kDeflated &&
      (array->elementSize() <= sizeof(T) || !isHuge(context, record))) {
    context.charge(record.length() * sizeof(double));
    return inflateArray<T>(context.file, *array);
  }
  const auto read = streamArray<T>(context, record);
  Array<T> out(record.length());
  read(out);
  return out;
}

template Array<int32_t> readArray(Context&, const Record&);
template Array<uint32_t> readArray(Context&, const Record&);
template Array<float> readArray(Context&, const Record&);
template Array<double> readArray(Context&, const Record&);
template std::function<void(std::span<float>)> streamArray(Context&, const Record&);

}  // namespace meshbake::import::fbx
