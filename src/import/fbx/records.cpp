#include "import/fbx/records.hpp"

#include <libdeflate.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <utility>

#include "import/text.hpp"

namespace meshbake::import::fbx {
namespace {

constexpr int kMaxRecordDepth = 32;
/// From this version on, a binary record's three header fields have 64 bits rather than 32.
constexpr uint32_t kWideVersion = 7500;
constexpr size_t kWideHeaderBytes = 25;

[[noreturn]] void refuseDamaged(std::string_view detail) {
  refuse("the file is damaged ({}); export or copy it again", detail);
}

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
    std::memcpy(&value, take(sizeof(T)).begin(), sizeof(T));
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
    if (!name.starts_with("AnimationCurve")) {
      const uint64_t values_end = at_ + value_bytes;
      record.values.reserve(std::min<uint64_t>(value_count, 8));
      for (uint64_t i = 0; i < value_count && at_ < values_end; ++i)
        record.values.push_back(readValue());
      at_ = values_end;
      while (at_ < end && readRecord(record, end, depth + 1)) {
      }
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
    const auto* end = std::find_if(rest_.begin() + 1, rest_.end(), [](char c) {
      return static_cast<uint8_t>(c) <= ' ' || c == ',' || c == ':' || c == '{' || c == '}';
    });
    return {std::exchange(rest_, {end, rest_.end()}).begin(), end};
  }

  Value valueOf(std::string_view token) {
    if (token.starts_with('*')) {
      const int64_t integer = parseInteger<int64_t>(token.substr(1)).value_or(-1);
      takeThrough('{');
      std::string_view body = takeThrough('}');
      body.remove_prefix(body.find(':') + 1);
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

template <class T, class In>
T narrow(In value) {
  if constexpr (std::is_integral_v<T> && !std::is_same_v<T, In>) {
    const auto wide = static_cast<double>(value);
    if (!(wide >= INT32_MIN && wide <= INT32_MAX)) refuseDamaged("an index is out of range");
  }
  return static_cast<T>(value);
}

/// libdeflate takes a third of the time of the zlib that Assimp would use.
void inflate(std::string_view in, void* out, size_t size) {
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)>
      decompressor(libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!decompressor) throw std::bad_alloc();
  if (libdeflate_zlib_decompress(decompressor.get(), in.data(), in.size(), out, size, nullptr) !=
      LIBDEFLATE_SUCCESS) {
    refuseDamaged("an array does not decompress");
  }
}

template <class In, class T>
void decodeBinary(const Value& array, Array<T>& out) {
  Array<In> other(std::is_same_v<In, T> ? 0 : out.size());
  void* target = std::is_same_v<In, T> ? static_cast<void*>(out.data()) : other.data();
  if (array.deflated) {
    inflate(array.bytes, target, out.size() * sizeof(In));
  } else {
    std::memcpy(target, array.bytes.data(), array.bytes.size());
  }
  std::ranges::transform(other, out.begin(), narrow<T, In>);
}

template <class T>
void decodeText(std::string_view text, Array<T>& out) {
  for (T& value : out) {
    const size_t comma = std::min(text.find(','), text.size());
    const std::optional<double> number = parseNumber(trim(text.substr(0, comma)));
    if (!number) refuseDamaged("an array lacks numbers");
    value = narrow<T>(*number);
    text.remove_prefix(std::min(comma + 1, text.size()));
  }
  if (!trim(text).empty())
    refuseDamaged("an array is longer than it claims, as when numbers have decimal commas");
}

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

Record parseRecords(std::string_view file) {
  if (file.starts_with(kBinaryMagic)) return BinaryParser(file).parse();
  refuseWideText(file);
  return TextParser(withoutUtf8Mark(file)).parse();
}

template <class T>
Array<T> readArray(Context& context, const Record& record) {
  context.charge(record.length() * sizeof(double));
  Array<T> out(record.length());
  const Value& array = record.value();
  if (out.empty()) return out;
  if (array.kind == Value::kTextArray) {
    decodeText(array.bytes, out);
  } else if (array.kind != Value::kArray) {
    std::ranges::transform(record.values, out.begin(),
                           [](const Value& value) { return narrow<T>(value.number); });
  } else {
    switch (array.element) {
      case 'd':
        decodeBinary<double>(array, out);
        break;
      case 'f':
        decodeBinary<float>(array, out);
        break;
      case 'l':
        decodeBinary<int64_t>(array, out);
        break;
      case 'i':
        decodeBinary<int32_t>(array, out);
        break;
      default:
        decodeBinary<uint8_t>(array, out);
    }
  }
  return out;
}

template Array<int32_t> readArray(Context&, const Record&);
template Array<float> readArray(Context&, const Record&);
template Array<double> readArray(Context&, const Record&);

RecordWriter::RecordWriter() {
  append(kBinaryMagic.data(), kBinaryMagic.size());
  append("\0\x1A\0", 3);
  append(&kWideVersion, sizeof(kWideVersion));
}

void RecordWriter::append(const void* bytes, size_t count) {
  bytes_.resize(bytes_.size() + count);
  std::copy_n(static_cast<const uint8_t*>(bytes), count, bytes_.data() + bytes_.size() - count);
}

RecordWriter& RecordWriter::open(std::string_view name) {
  if (!open_.empty()) open_.back().has_children = true;
  const size_t header = bytes_.size();
  bytes_.resize(header + kWideHeaderBytes, static_cast<uint8_t>(name.size()));
  append(name.data(), name.size());
  open_.push_back({header, bytes_.size()});
  return *this;
}

RecordWriter& RecordWriter::close() {
  const Open record = open_.back();
  open_.pop_back();
  if (record.has_children) bytes_.resize(bytes_.size() + kWideHeaderBytes, 0);
  const std::array<uint64_t, 3> fields = {bytes_.size(), record.value_count, record.value_bytes};
  std::memcpy(&bytes_[record.header], fields.data(), sizeof(fields));
  return *this;
}

template <class... Fields>
RecordWriter& RecordWriter::addValue(char type, std::string_view tail, Fields... fields) {
  if (tail.size() > UINT32_MAX) refuse("a mesh has an array of over 4 GiB; split it");
  append(&type, 1);
  (append(&fields, sizeof(fields)), ...);
  append(tail.data(), tail.size());
  ++open_.back().value_count;
  open_.back().value_bytes = bytes_.size() - open_.back().values_begin;
  return *this;
}

RecordWriter& RecordWriter::integer(int32_t value) {
  return addValue('I', "", value);
}

RecordWriter& RecordWriter::id(int64_t value) {
  return addValue('L', "", value);
}

RecordWriter& RecordWriter::text(std::string_view value) {
  return addValue('S', value, static_cast<uint32_t>(value.size()));
}

template <class T>
RecordWriter& RecordWriter::array(const Array<T>& values) {
  const std::string_view bytes(reinterpret_cast<const char*>(values.data()),
                               values.size() * sizeof(T));
  constexpr uint32_t kNotDeflated = 0;
  return addValue(std::is_integral_v<T> ? 'i' : 'f', bytes, static_cast<uint32_t>(values.size()),
                  kNotDeflated, static_cast<uint32_t>(bytes.size()));
}

template RecordWriter& RecordWriter::array(const Array<int32_t>&);
template RecordWriter& RecordWriter::array(const Array<float>&);

Array<uint8_t> RecordWriter::finish() {
  bytes_.resize(bytes_.size() + kWideHeaderBytes, 0);
  return std::move(bytes_);
}

}  // namespace meshbake::import::fbx
