#include "pack/pages.hpp"

#include <algorithm>
#include <cstring>
#include <iterator>

#include "base/parallel.hpp"

namespace meshbake {
namespace {

template <class Visit>
void forEachBulk(Segment& segment, const Visit& visit) {
  SegmentArrays& a = segment.arrays;
  const auto each = [&](auto&... arrays) { (visit(arrays), ...); };
  each(segment.bytes, a.meshlets.descs, a.meshlets.vertex_indices, a.meshlets.corners, a.cull,
       a.positions, a.words, a.records, a.fields, segment.triangle_counts, segment.triangle_ids);
}

}  // namespace

void shelveSegments(Pages& pages, Shelf& shelf) {
  pages.places.resize(pages.segments.size());
  parallelFor(pages.segments.size(), [&](size_t i) {
    Array<uint8_t> bytes;
    forEachBulk(pages.segments[i], [&]<class T>(Array<T>& items) {
      const auto count = static_cast<uint32_t>(items.size());
      const size_t at = bytes.size();
      bytes.resize(at + sizeof count + count * sizeof(T));
      std::memcpy(&bytes[at], &count, sizeof count);
      if (count > 0) std::memcpy(&bytes[at + sizeof count], items.data(), count * sizeof(T));
      items = Array<T>();
    });
    pages.places[i] = shelf.put(bytes);
  });
}

void fetchSegment(const Shelf& shelf, Shelf::Place place, Segment& segment) {
  Array<uint8_t> bytes;
  shelf.get(place, bytes);
  const uint8_t* at = bytes.data();
  forEachBulk(segment, [&]<class T>(Array<T>& items) {
    uint32_t count = 0;
    std::memcpy(&count, at, sizeof count);
    items.resize(count);
    if (count > 0) std::memcpy(items.data(), at + sizeof count, count * sizeof(T));
    at += sizeof count + count * sizeof(T);
  });
}

void shiftGroups(Pages& pages, uint32_t by) {
  for (Segment& segment : pages.segments) {
    for (uint32_t& id : segment.group_ids) id += by;
    for (uint32_t& id : segment.sources) id += id == MB_NONE ? 0 : by;
  }
}

Pages joinPages(std::vector<Pages> all) {
  if (all.size() == 1) return std::move(all[0]);
  Pages joined;
  const auto take = [&](Pages& from, size_t first_page, size_t end_page) {
    for (size_t page = first_page; page < end_page; ++page) {
      for (size_t i = page == 0 ? 0 : from.ends[page - 1]; i < from.ends[page]; ++i) {
        joined.segments.push_back(std::move(from.segments[i]));
        if (!from.places.empty()) joined.places.push_back(from.places[i]);
      }
      joined.ends.push_back(joined.segments.size());
    }
  };
  size_t count = 0;
  for (const Pages& some : all) count += some.segments.size();
  joined.segments.reserve(count);
  for (Pages& some : all) {
    take(some, 0, some.root_count);
    joined.root_count += some.root_count;
    joined.slot_bytes = std::max(joined.slot_bytes, some.slot_bytes);
    joined.compact.merge(some.compact);
  }
  for (Pages& some : all) {
    take(some, some.root_count, some.ends.size());
    some = {};
  }
  return joined;
}

}  // namespace meshbake
