#pragma once

// The syntax of FBX, binary or text: a tree of named records, each with a list of values.

#include <span>
#include <string_view>
#include <vector>

#include "import/context.hpp"

namespace meshbake::import::fbx {

[[noreturn]] inline void refuseDamaged(std::string_view detail) {
  refuse("the file is damaged ({}); export or copy it again", detail);
}

struct Value {
  enum Kind : uint8_t { kNumber, kText, kArray, kTextArray };
  Kind kind = kNumber;
  char element = 0;  ///< A binary array's type code.
  bool deflated = false;
  int64_t integer = 0;  ///< For an array, its length.
  double number = 0;
  std::string_view bytes = {};  ///< Of text or of an array, within the file.
};

struct Record {
  std::string_view name;
  std::vector<Value> values;
  std::vector<Record> children;

  /// What is missing comes back empty, or as zero.
  const Record& operator[](std::string_view child) const;
  [[nodiscard]] const Value& value(size_t index = 0) const;
  [[nodiscard]] std::string_view text(size_t index = 0) const;
  explicit operator bool() const { return !name.empty(); }

  /// The length of the array that the record holds.
  [[nodiscard]] size_t length() const;
};

bool isBinary(std::string_view file);

/// The file's records, as children of the result, which points into `file`. Arrays stay encoded.
Record parseRecords(std::string_view file);

/// Decodes the array that a record holds, as float, double, int32_t or, with the same bits,
/// uint32_t. Thread-safe.
template <class T>
Array<T> readArray(Context& context, const Record& record);

}  // namespace meshbake::import::fbx
