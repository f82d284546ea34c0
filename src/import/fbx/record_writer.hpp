#pragma once

#include <string_view>
#include <vector>

#include "meshbake/array.hpp"

namespace meshbake::import::fbx {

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
