#include "import/fbx/record_writer.hpp"

#include <algorithm>
#include <cstring>

#include "import/fbx/records.hpp"

namespace meshbake::import::fbx {

constexpr size_t kWideHeaderBytes = 25;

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
