#pragma once

// The syntax of FBX, binary or text: a tree of named records, each with a list of values.

#include <memory_resource>
#include <span>
#include <string_view>

#include "import/context.hpp"

namespace meshbake::import::fbx {

[[noreturn]] inline void refuseDamaged(std::string_view detail) {
  refuse("the file is damaged ({}); export or copy it again", detail);
}

/// An array, or a binary file's embedded image. Unless short, it stays in the file until needed.
struct Stored {
  enum Encoding : uint8_t { kPlain, kDeflated, kText, kTextWithComments };
  uint64_t offset = 0, size = 0;  ///< In bytes.
  uint64_t length = 0;
  Encoding encoding = kPlain;
  char element = 0;  ///< A binary array's type code.
  const char* kept = nullptr;

  /// Fills `out` with its bytes from `first` on.
  void read(const InputFile& file, uint64_t first, std::span<uint8_t> out) const;
  [[nodiscard]] size_t elementSize() const;
};

/// Asked for as what it is not, it is empty or zero.
class Value {
 public:
  Value() = default;
  explicit Value(int64_t integer) : content_{.integer = integer} {}
  explicit Value(double number) : content_{.number = number}, kind_(kNumber) {}
  explicit Value(std::string_view text)
      // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): its size is kept too.
      : content_{.text = text.data()}, size_(static_cast<uint32_t>(text.size())), kind_(kText) {}
  explicit Value(const Stored* stored) : content_{.stored = stored}, kind_(kStored) {}

  [[nodiscard]] int64_t integer() const;
  [[nodiscard]] double number() const;
  [[nodiscard]] bool isText() const { return kind_ == kText; }
  [[nodiscard]] std::string_view text() const {
    return isText() ? std::string_view(content_.text, size_) : "";
  }
  [[nodiscard]] const Stored* stored() const {
    return kind_ == kStored ? content_.stored : nullptr;
  }

 private:
  union {
    int64_t integer;
    double number;
    const char* text;
    const Stored* stored;
  } content_ = {};
  uint32_t size_ = 0;
  enum : uint8_t { kInteger, kNumber, kText, kStored } kind_ = kInteger;
};

struct Record {
  std::string_view name;
  std::span<const Value> values = {};
  const Record* first_child = nullptr;
  size_t child_count = 0;

  [[nodiscard]] std::span<const Record> children() const { return {first_child, child_count}; }
  /// What is missing comes back empty, or as zero.
  const Record& operator[](std::string_view child) const;
  [[nodiscard]] Value value(size_t index = 0) const {
    return index < values.size() ? values[index] : Value();
  }
  [[nodiscard]] std::string_view text(size_t index = 0) const { return value(index).text(); }
  [[nodiscard]] double number(size_t index = 0) const { return value(index).number(); }
  [[nodiscard]] int64_t integer(size_t index = 0) const { return value(index).integer(); }
  explicit operator bool() const { return !name.empty(); }

  /// The length of the array that the record holds.
  [[nodiscard]] size_t length() const;
};

/// The file's records, as children of the result. They are kept in `memory`.
Record parseRecords(const InputFile& file, std::pmr::memory_resource& memory);

}  // namespace meshbake::import::fbx
