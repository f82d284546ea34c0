#pragma once

// The syntax of FBX, binary or text: a tree of named records, each with a list of values.

#include <span>
#include <string_view>
#include <vector>

#include "import/context.hpp"

namespace meshbake::import::fbx {

inline constexpr std::string_view kBinaryMagic = "Kaydara FBX Binary  ";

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

/// The file's records, as children of the result, which points into `file`. Arrays stay encoded.
Record parseRecords(std::string_view file);

/// Decodes the array that a record holds, as int32_t, float or double. Thread-safe.
template <class T>
Array<T> readArray(Context& context, const Record& record);

/// Writes records as a binary file.
class RecordWriter {
 public:
  RecordWriter();

  /// Values come next, then children, then close().
  RecordWriter& open(std::string_view name);
  RecordWriter& close();
  RecordWriter& integer(int32_t value);
  RecordWriter& id(int64_t value);
  RecordWriter& text(std::string_view value);
  /// Of int32_t or float.
  template <class T>
  RecordWriter& array(const Array<T>& values);

  Array<uint8_t> finish();

 private:
  struct Open {
    size_t header;
    size_t values_begin;
    uint64_t value_count = 0;
    uint64_t value_bytes = 0;
    bool has_children = false;
  };

  void append(const void* bytes, size_t count);
  template <class... Fields>
  RecordWriter& addValue(char type, std::string_view tail, Fields... fields);

  Array<uint8_t> bytes_;
  std::vector<Open> open_;
};

}  // namespace meshbake::import::fbx
