#include "import/fbx/records.hpp"

#include <algorithm>
#include <cstring>
#include <memory>
#include <utility>
#include <vector>

#include "import/text.hpp"

namespace meshbake::import::fbx {
namespace {

constexpr std::string_view kBinaryMagic = "Kaydara FBX Binary  ";
/// From this version on, a binary record's three header fields have 64 bits rather than 32.
constexpr uint32_t kWideVersion = 7500;
constexpr int kMaxRecordDepth = 32;

#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
constexpr size_t kReadBytes = 16;  // So that small inputs take several reads.
constexpr size_t kMostKeptBytes = 16;
#else
constexpr size_t kReadBytes = size_t{32} << 10;
/// A shorter array is not worth a read of its own.
constexpr size_t kMostKeptBytes = 512;
#endif

void checkVersion(int64_t version) {
  if (version < 7000)
    refuse("this is FBX {}, from before 2011; re-export it as FBX 7 (2013 or later)",
           version / 1000);
}

/// What both syntaxes need: a window that moves through the file, and a place for the results.
class Parser {
 public:
  Parser(const InputFile& file, std::pmr::memory_resource& memory, uint64_t start)
      : file_size_(file.size()), file_(file), memory_(memory), end_(start) {}

 protected:
  [[nodiscard]] uint64_t offset() const { return end_ - rest_.size(); }

  /// Makes rest_ longer, unless the file ends. That moves its bytes.
  bool extend() {
    if (end_ == file_size_) return false;
    const uint64_t start = offset();
    window_.resize(std::min<uint64_t>(kReadBytes + 2 * rest_.size(), file_size_ - start));
    file_.read(start, window_);
    rest_ = asText(window_);
    end_ = start + rest_.size();
    return true;
  }

  void moveTo(uint64_t place) {
    if (place > file_size_) refuseTruncated();
    if (place < end_ - window_.size() || place > end_) {
      window_.clear();
      end_ = place;
    }
    rest_ = asText(window_).substr(window_.size() - (end_ - place));
  }

  /// The result lasts until the window moves.
  std::string_view take(size_t count) {
    if (count > rest_.size()) [[unlikely]] {
      if (count > file_size_ - offset()) refuseTruncated();
      while (count > rest_.size()) extend();
    }
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  template <class T>
  std::span<const T> keep(std::span<const T> items) {
    if (items.empty()) return {};
    T* place = static_cast<T*>(memory_.allocate(items.size_bytes(), alignof(T)));
    return {place, std::uninitialized_copy(items.begin(), items.end(), place)};
  }

  std::string_view keep(std::string_view text) {
    if (text.size() > UINT32_MAX) refuseDamaged("a text does not end");
    return {keep<char>(text).data(), text.size()};
  }

  /// For an array that was just passed over.
  Value keep(Stored stored) {
    if (stored.size <= kMostKeptBytes) {
      moveTo(stored.offset);
      stored.kept = keep(take(stored.size)).data();
    }
    return Value(keep<Stored>({&stored, 1}).data());
  }

  /// Gives the latest record the values that were gathered.
  void keepValues() {
    if (!values_.empty()) records_.back().values = keep<Value>(values_);
    values_.clear();
  }

  /// Makes the records from `first` on the children of the one before them.
  void keepChildren(size_t first) {
    records_[first - 1].first_child = keep<Record>(std::span(records_).subspan(first)).data();
    records_[first - 1].child_count = records_.size() - first;
    records_.resize(first);
  }

  // NOLINTBEGIN(*-non-private-member-variables-in-classes)
  const uint64_t file_size_;
  std::string_view rest_;                     ///< Of the window, from offset() on.
  std::vector<Record> records_ = {Record()};  ///< The root, then those whose parents are open.
  std::vector<Value> values_;
  // NOLINTEND(*-non-private-member-variables-in-classes)

 private:
  const InputFile& file_;
  std::pmr::memory_resource& memory_;
  Array<uint8_t> window_;
  uint64_t end_;  ///< Of the window, in the file.
};

class BinaryParser : Parser {
 public:
  using Parser::Parser;

  Record parse() {
    if (take(3)[2] != 0) refuse("this FBX file is big-endian; re-export it with a current tool");
    const auto version = read<uint32_t>();
    checkVersion(version);
    wide_ = version >= kWideVersion;
    while (readRecord(file_size_, 0)) {
    }
    keepChildren(1);
    return records_[0];
  }

 private:
  template <class T>
  T read() {
    T value;
    std::memcpy(&value, take(sizeof(T)).data(), sizeof(T));
    return value;
  }

  uint64_t readField() { return wide_ ? read<uint64_t>() : read<uint32_t>(); }

  /// Passes over a size and that many bytes.
  Stored skipBytes() {
    const uint64_t size = read<uint32_t>();
    const Stored stored = {offset(), size, size};
    moveTo(stored.offset + size);
    return stored;
  }

  Value readArray(char element) {
    const auto length = read<uint32_t>();
    const bool deflated = read<uint32_t>() != 0;
    const Stored bytes = skipBytes();
    const Stored array = {bytes.offset, bytes.size, length,
                          deflated ? Stored::kDeflated : Stored::kPlain, element};
    if (!deflated && array.size != array.length * array.elementSize())
      refuseDamaged("an array has the wrong size");
    return keep(array);
  }

  Value readValue() {
    const char type = read<char>();
    switch (type) {
      case 'B':
      case 'C':
      case 'Z':
        return Value(int64_t{read<uint8_t>()});
      case 'Y':
        return Value(int64_t{read<int16_t>()});
      case 'I':
        return Value(int64_t{read<int32_t>()});
      case 'L':
        return Value(read<int64_t>());
      case 'F':
        return Value(double{read<float>()});
      case 'D':
        return Value(read<double>());
      case 'S':
      case 'R':
        if (records_.back().name == "Content") return keep(skipBytes());
        return Value(keep(take(read<uint32_t>())));
      case 'b':
      case 'c':
      case 'i':
      case 'l':
      case 'f':
      case 'd':
        return readArray(type);
      default:
        refuseDamaged(fmt::format("unknown type at byte {}", offset() - 1));
    }
  }

  /// Returns false at the empty record that ends a list.
  bool readRecord(uint64_t parent_end, int depth) {
    const uint64_t end = readField();
    const uint64_t value_count = readField();
    const uint64_t value_bytes = readField();
    const std::string_view name = keep(take(read<uint8_t>()));
    if (end == 0) return false;
    if (end > file_size_) refuseTruncated();
    if (end > parent_end || end < offset() || value_bytes > end - offset() ||
        value_count > value_bytes / 2 || depth > kMaxRecordDepth) {
      refuseDamaged(fmt::format("bad record at byte {}", offset()));
    }
    records_.push_back({name});
    const uint64_t values_end = offset() + value_bytes;
    while (values_.size() < value_count && offset() < values_end) values_.push_back(readValue());
    if (offset() > values_end) refuseDamaged(fmt::format("bad value before byte {}", offset()));
    keepValues();
    moveTo(values_end);
    const size_t first = records_.size();
    // Of a curve, only what it drives matters.
    while (offset() < end && !name.starts_with("AnimationCurve") && readRecord(end, depth + 1)) {
    }
    keepChildren(first);
    moveTo(end);
    return true;
  }

  bool wide_ = false;
};

class TextParser : Parser {
 public:
  using Parser::Parser;

  Record parse() {
    readChildren(0);
    const Record root = records_[0];
    if (!root["FBXHeaderExtension"] && !root["Objects"]) refuseForeign();
    if (const Record& version = root["FBXHeaderExtension"]["FBXVersion"])
      checkVersion(version.integer());
    return root;
  }

 private:
  [[noreturn]] static void refuseForeign() {
    refuse("not an FBX file; export or download it again");
  }

  /// How many characters come before the first, from `from` on, that `ends` them or the file.
  template <class Ends>
  size_t countUntil(size_t from, const Ends& ends) {
    for (;;) {
      while (from < rest_.size() && !ends(rest_[from])) ++from;
      if (from < rest_.size() || !extend()) return from;
    }
  }

  void skipComment() {
    take(countUntil(0, [](char c) { return c == '\n' || c == '\r'; }));
  }

  /// Skips to the next token and returns its first character, or 0 at the end.
  char peek() {
    for (;; skipComment()) {
      take(countUntil(0, [](char c) { return c != ',' && !isBlank(c); }));
      if (rest_.empty()) return 0;
      if (rest_.front() != ';') return rest_.front();
    }
  }

  std::string_view takeThrough(char last) {
    size_t end = rest_.find(last);
    for (; end == std::string_view::npos; end = rest_.find(last)) {
      if (!extend()) refuseTruncated();
    }
    return take(end + 1).substr(0, end);
  }

  std::string_view takeToken() {
    return take(countUntil(
        1, [](char c) { return isBlank(c) || c == ',' || c == ':' || c == '{' || c == '}'; }));
  }

  /// Passes over `{ a: 1,2,3 }` up to its last brace, and returns where the numbers are.
  Stored skipArray() {
    // Many comments must not each cost a search of the whole window.
    constexpr size_t kSearchBytes = 2048;
    peek();
    takeThrough('{');
    if (peek() == 'a') takeThrough(':');
    Stored array = {.offset = offset(), .encoding = Stored::kText};
    while (!rest_.starts_with('}')) {
      if (rest_.empty() && !extend()) refuseTruncated();
      const std::string_view ahead = rest_.substr(0, kSearchBytes);
      const std::string_view numbers = ahead.substr(0, ahead.find('}'));
      take(std::min(numbers.find(';'), numbers.size()));
      if (!rest_.starts_with(';')) continue;
      array.encoding = Stored::kTextWithComments;
      skipComment();
    }
    array.size = offset() - array.offset;
    return array;
  }

  Value valueOf(std::string_view token) {
    if (token.starts_with('*')) {
      const uint64_t length = parseInteger<uint64_t>(token.substr(1)).value_or(UINT64_MAX);
      Stored array = skipArray();
      if (length > array.size) refuseDamaged("an array is shorter than it claims");
      array.length = length;
      const Value value = keep(array);
      take(1);
      return value;
    }
    if (const auto integer = parseInteger<int64_t>(token)) return Value(*integer);
    if (const auto id = parseInteger<uint64_t>(token)) return Value(static_cast<int64_t>(*id));
    if (const std::optional<double> number = parseNumber(token)) return Value(*number);
    return Value(keep(token));
  }

  void readChildren(int depth) {
    if (depth > kMaxRecordDepth) refuseDamaged("records nest too deeply");
    const size_t first = records_.size();
    for (char c = peek(); c != (depth == 0 ? 0 : '}'); c = peek()) {
      if (c == 0) refuseTruncated();
      if (c == '}') refuseDamaged("a brace closes nothing");
      const bool opens = c == '{' || c == '"';
      const std::string_view token = opens ? take(1) : takeToken();
      if (!opens && rest_.starts_with(':')) {
        keepValues();
        records_.push_back({keep(token)});
        take(1);
      } else if (records_.size() == first) {
        if (depth == 0) refuseForeign();
        refuseDamaged(fmt::format("a value has no name in {}", quote(records_.back().name)));
      } else if (c == '{') {
        keepValues();
        readChildren(depth + 1);
        take(1);
      } else {
        values_.push_back(c == '"' ? Value(keep(takeThrough('"'))) : valueOf(token));
      }
    }
    keepValues();
    keepChildren(first);
  }
};

}  // namespace

void Stored::read(const InputFile& file, uint64_t first, std::span<uint8_t> out) const {
  if (kept == nullptr) return file.read(offset + first, out);
  std::memcpy(out.data(), kept + first, out.size());
}

size_t Stored::elementSize() const {
  return element == 'd' || element == 'l' ? 8 : element == 'f' || element == 'i' ? 4 : 1;
}

int64_t Value::integer() const {
  if (kind_ == kInteger) return content_.integer;
  return number() > -0x1p63 && number() < 0x1p63 ? static_cast<int64_t>(number()) : 0;
}

double Value::number() const {
  if (kind_ == kInteger) return static_cast<double>(content_.integer);
  return kind_ == kNumber ? content_.number : 0;
}

const Record& Record::operator[](std::string_view child) const {
  static constexpr Record kMissing = {};
  const auto found = std::ranges::find(children(), child, &Record::name);
  return found == children().end() ? kMissing : *found;
}

size_t Record::length() const {
  // Some writers give an array as a plain list of values.
  const Stored* array = value().stored();
  return array != nullptr ? array->length : values.size();
}

Record parseRecords(const InputFile& file, std::pmr::memory_resource& memory) {
  const std::string head = readHead(file);
  if (head.starts_with(kBinaryMagic))
    return BinaryParser(file, memory, kBinaryMagic.size()).parse();
  refuseWideText(head);
  return TextParser(file, memory, head.size() - withoutUtf8Mark(head).size()).parse();
}

}  // namespace meshbake::import::fbx
