#include "pack/directory_writer.hpp"

#include "base/parallel.hpp"
#include "pack/compress.hpp"
#include "pack/stream_writer.hpp"

namespace meshbake {
namespace {

using namespace format;

/// A column of this many bytes repays an entropy code of its own.
constexpr size_t kLongColumn = 256;

template <class T>
std::span<const uint8_t> bytesOf(const T& value) {
  return {reinterpret_cast<const uint8_t*>(&value), sizeof value};
}

template <class Row>
bool saysNothing(const std::vector<Row>& rows) {
  return rows.empty();
}

template <class Row>
bool saysNothing(const std::vector<More<Row>>& rows) {
  const More<Row> usual;
  return std::ranges::all_of(
      rows, [&](const More<Row>& row) { return std::ranges::equal(bytesOf(row), bytesOf(usual)); });
}

template <class Row>
void writeTable(const std::vector<Row>& rows, ByteWriter& out, std::vector<size_t>& ends) {
  if (saysNothing(rows)) return;
  out.append(bytesOf(TableHeader{kTag<Row>, static_cast<uint32_t>(rows.size()), sizeof(Row)}));
  uint8_t* columns = out.room(rows.size() * sizeof(Row));
  parallelBlocks(rows.size(), 2048, [&](size_t begin, size_t end) {
    for (size_t i = 0; i < sizeof(Row); ++i) {
      for (size_t row = begin; row < end; ++row)
        columns[i * rows.size() + row] = bytesOf(rows[row])[i];
    }
  });
  for (size_t i = 1; i < sizeof(Row) && rows.size() >= kLongColumn; ++i) {
    ends.push_back(out.size() + i * rows.size());
  }
  out.advanceTo(columns + rows.size() * sizeof(Row));
  ends.push_back(out.size());
}

/// Appends a frame that zstd skips, to make the directory end at a multiple of 16 bytes.
void alignDirectory(Array<uint8_t>& stored) {
  const size_t padding = (0 - (sizeof(Header) + stored.size() + 8)) % kPlainAlignment;
  const std::array<uint32_t, 2> skippable = {0x184D2A50, static_cast<uint32_t>(padding)};
  stored.insert(stored.end(), bytesOf(skippable).begin(), bytesOf(skippable).end());
  stored.resize(stored.size() + padding, 0);
}

}  // namespace

void Directory::addText(std::string_view text) {
  text = text.substr(0, text.find('\0'));
  table<char>().insert(table<char>().end(), text.begin(), text.end());
  table<char>().push_back('\0');
}

void Directory::addMoreText(std::string_view text) {
  for (const char byte : text.substr(0, text.find('\0'))) table<MoreText>().push_back({byte});
  table<MoreText>().push_back({'\0'});
}

void Directory::need(uint32_t needs) {
  if (needs == 0) return;
  table<NeedRow>().resize(1);
  table<NeedRow>()[0].needs |= needs;
}

Array<uint8_t> Directory::writeHead(Effort effort) {
  ByteWriter plain;
  std::vector<size_t> ends;
  std::apply([&](const auto&... rows) { (writeTable(rows, plain, ends), ...); }, tables_);
  Array<uint8_t> stored = compressParts(plain.bytes(), ends, effort).bytes;
  if ((table<InfoRow>()[0].flags & (MB_PACK_UNCOMPRESSED | MB_PACK_PACKED)) != 0)
    alignDirectory(stored);

  uint64_t file_bytes = sizeof(Header) + stored.size();
  for (const PageRow& page : table<PageRow>()) file_bytes += page.bytes;
  Header header = {kMagic,     kVersionMajor, kVersionMinor, static_cast<uint32_t>(stored.size()),
                   file_bytes, plain.size(),  crc32(stored), 0};
  header.header_crc = crc32(bytesOf(header).first(offsetof(Header, header_crc)));
  stored.insert(stored.begin(), bytesOf(header).begin(), bytesOf(header).end());
  return stored;
}

}  // namespace meshbake
