#include "import/fbx/records.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "import/text.hpp"

namespace meshbake::import::fbx {
namespace {

constexpr std::string_view kBinaryMagic = "Kaydara FBX Binary  ";
/// From this version on, a binary record's three header fields have 64 bits rather than 32.
constexpr uint32_t kWideVersion = 7500;
constexpr int kMaxRecordDepth = 32;

void checkVersion(int64_t version) {
  if (version < 7000)
    refuse("this is FBX {}, from before 2011; re-export it as FBX 7 (2013 or later)",
           version / 1000);
}

Value numberValue(double number) {
  return {.integer = number > -0x1p63 && number < 0x1p63 ? static_cast<int64_t>(number) : 0,
          .number = number};
}

Value integerValue(int64_t integer) {
  return {.integer = integer, .number = static_cast<double>(integer)};
}

size_t elementSize(char type) {
  return type == 'd' || type == 'l' ? 8 : type == 'f' || type == 'i' ? 4 : 1;
}

class BinaryParser {
 public:
  explicit BinaryParser(std::string_view file) : file_(file), at_(kBinaryMagic.size()) {}

  Record parse() {
    if (take(3)[2] != 0) refuse("this FBX file is big-endian; re-export it with a current tool");
    const auto version = read<uint32_t>();
    checkVersion(version);
    wide_ = version >= kWideVersion;
    Record root;
    while (readRecord(root, file_.size(), 0)) {
    }
    return root;
  }

 private:
  std::string_view take(uint64_t count) {
    if (count > file_.size() - at_) refuseTruncated();
    return file_.substr(std::exchange(at_, at_ + count), count);
  }

  template <class T>
  T read() {
    T value;
    std::memcpy(&value, take(sizeof(T)).data(), sizeof(T));
    return value;
  }

  uint64_t readField() { return wide_ ? read<uint64_t>() : read<uint32_t>(); }

  Value readValue() {
    const char type = read<char>();
    switch (type) {
      case 'B':
      case 'C':
      case 'Z':
        return integerValue(read<uint8_t>());
      case 'Y':
        return integerValue(read<int16_t>());
      case 'I':
        return integerValue(read<int32_t>());
      case 'L':
        return integerValue(read<int64_t>());
      case 'F':
        return numberValue(read<float>());
      case 'D':
        return numberValue(read<double>());
      case 'S':
      case 'R':
        return {.kind = Value::kText, .bytes = take(read<uint32_t>())};
      case 'b':
      case 'c':
      case 'i':
      case 'l':
      case 'f':
      case 'd': {
        Value array = {.kind = Value::kArray, .element = type, .integer = read<uint32_t>()};
        array.deflated = read<uint32_t>() != 0;
        array.bytes = take(read<uint32_t>());
        if (!array.deflated &&
            array.bytes.size() != static_cast<size_t>(array.integer) * elementSize(type))
          refuseDamaged("an array has the wrong size");
        return array;
      }
      default:
        refuseDamaged(fmt::format("unknown type at byte {}", at_ - 1));
    }
  }

  /// Returns false at the empty record that ends a list.
  bool readRecord(Record& parent, uint64_t parent_end, int depth) {
    const uint64_t end = readField();
    const uint64_t value_count = readField();
    const uint64_t value_bytes = readField();
    const std::string_view name = take(read<uint8_t>());
    if (end == 0) return false;
    if (end > file_.size()) refuseTruncated();
    if (end > parent_end || end < at_ || value_bytes > end - at_ || value_count > value_bytes / 2 ||
        depth > kMaxRecordDepth) {
      refuseDamaged(fmt::format("bad record at byte {}", at_));
    }
    Record& record = parent.children.emplace_back(name);
    const uint64_t values_end = at_ + value_bytes;
    record.values.reserve(std::min<uint64_t>(value_count, 8));
    for (uint64_t i = 0; i < value_count && at_ < values_end; ++i)
      record.values.push_back(readValue());
    at_ = values_end;
    // Of a curve, only what it drives matters.
    while (at_ < end && !name.starts_with("AnimationCurve") && readRecord(record, end, depth + 1)) {
    }
    at_ = end;
    return true;
  }

  std::string_view file_;
  uint64_t at_;
  bool wide_ = false;
};

class TextParser {
 public:
  explicit TextParser(std::string_view file) : rest_(file) {}

  Record parse() {
    Record root;
    readChildren(root, 0);
    if (!root["FBXHeaderExtension"] && !root["Objects"]) refuseForeign();
    if (const Record& version = root["FBXHeaderExtension"]["FBXVersion"])
      checkVersion(version.value().integer);
    return root;
  }

 private:
  [[noreturn]] static void refuseForeign() {
    refuse("not an FBX file; export or download it again");
  }

  /// Skips to the next token and returns its first character, or 0 at the end.
  char peek() {
    while (!rest_.empty()) {
      const char c = rest_.front();
      if (c == ';') {
        takeLine(rest_);
      } else if (c == ',' || static_cast<uint8_t>(c) <= ' ') {
        rest_.remove_prefix(1);
      } else {
        return c;
      }
    }
    return 0;
  }

  std::string_view takeThrough(char last) {
    const size_t end = rest_.find(last);
    if (end == std::string_view::npos) refuseTruncated();
    return std::exchange(rest_, rest_.substr(end + 1)).substr(0, end);
  }

  std::string_view takeToken() {
    const auto* end = std::find_if(rest_.data() + 1, endOf(rest_), [](char c) {
      return static_cast<uint8_t>(c) <= ' ' || c == ',' || c == ':' || c == '{' || c == '}';
    });
    const char* begin = std::exchange(rest_, {end, endOf(rest_)}).data();
    return {begin, end};
  }

  /// The numbers of `{ a: 1,2,3 }`, with any comments among them.
  std::string_view takeArrayBody() {
    peek();
    takeThrough('{');
    if (peek() == 'a') takeThrough(':');
    const char* begin = rest_.data();
    for (size_t brace = rest_.find('}'); brace != std::string_view::npos;) {
      const size_t comment = rest_.substr(0, brace).find(';');
      if (comment == std::string_view::npos) return {begin, endOf(takeThrough('}'))};
      const size_t before = rest_.size();
      rest_.remove_prefix(comment);
      takeLine(rest_);
      const size_t taken = before - rest_.size();
      brace = brace >= taken ? brace - taken : rest_.find('}');
    }
    refuseTruncated();
  }

  Value valueOf(std::string_view token) {
    if (token.starts_with('*')) {
      const int64_t integer = parseInteger<int64_t>(token.substr(1)).value_or(-1);
      const std::string_view body = takeArrayBody();
      if (integer < 0 || integer > std::ssize(body))
        refuseDamaged("an array is shorter than it claims");
      return {.kind = Value::kTextArray, .integer = integer, .bytes = body};
    }
    if (const auto integer = parseInteger<int64_t>(token)) return integerValue(*integer);
    if (const auto id = parseInteger<uint64_t>(token))
      return integerValue(static_cast<int64_t>(*id));
    if (const std::optional<double> number = parseNumber(token)) return numberValue(*number);
    return {.kind = Value::kText, .bytes = token};
  }

  void readChildren(Record& parent, int depth) {
    if (depth > kMaxRecordDepth) refuseDamaged("records nest too deeply");
    const auto current = [&]() -> Record& {
      if (parent.children.empty() && depth == 0) refuseForeign();
      if (parent.children.empty())
        refuseDamaged(fmt::format("a value has no name in {}", quote(parent.name)));
      return parent.children.back();
    };
    for (char c = peek(); c != '}'; c = peek()) {
      if (c == 0 && depth == 0) return;
      if (c == 0) refuseTruncated();
      if (c == '{' || c == '"') rest_.remove_prefix(1);
      if (c == '{') {
        readChildren(current(), depth + 1);
      } else if (c == '"') {
        current().values.push_back({.kind = Value::kText, .bytes = takeThrough('"')});
      } else if (const std::string_view token = takeToken(); rest_.starts_with(':')) {
        rest_.remove_prefix(1);
        parent.children.emplace_back(token);
      } else {
        current().values.push_back(valueOf(token));
      }
    }
    if (depth == 0) refuseDamaged("a brace closes nothing");
    rest_.remove_prefix(1);
  }

  std::string_view rest_;
};

}  // namespace

const Record& Record::operator[](std::string_view child) const {
  static const Record kMissing;
  const auto found = std::ranges::find(children, child, &Record::name);
  return found == children.end() ? kMissing : *found;
}

const Value& Record::value(size_t index) const {
  static constexpr Value kMissing;
  return index < values.size() ? values[index] : kMissing;
}

std::string_view Record::text(size_t index) const {
  return value(index).kind == Value::kText ? value(index).bytes : "";
}

size_t Record::length() const {
  // Some writers give an array as a plain list of values.
  return value().kind >= Value::kArray ? static_cast<size_t>(value().integer) : values.size();
}

bool isBinary(std::string_view file) {
  return file.starts_with(kBinaryMagic);
}

Record parseRecords(std::string_view file) {
  if (isBinary(file)) return BinaryParser(file).parse();
  refuseWideText(file);
  return TextParser(withoutUtf8Mark(file)).parse();
}

}  // namespace meshbake::import::fbx
