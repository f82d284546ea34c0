#include "pack/pages.hpp"

#include <algorithm>
#include <iterator>

#include "base/parallel.hpp"
#include "base/record.hpp"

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
    std::string bytes;
    forEachBulk(pages.segments[i], [&]<class T>(Array<T>& items) {
      put(bytes, items);
      items = Array<T>();
    });
    pages.places[i] = shelf.put(bytes);
  });
}

void fetchSegment(const Shelf& shelf, Shelf::Place place, Segment& segment) {
  Array<char> bytes;
  shelf.get(place, bytes);
  std::string_view rest(bytes.data(), bytes.size());
  forEachBulk(segment, [&](auto& items) { take(rest, items); });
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
  const auto add = [&](Pages& from, size_t first_page, size_t end_page) {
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
    add(some, 0, some.root_count);
    joined.root_count += some.root_count;
    joined.slot_bytes = std::max(joined.slot_bytes, some.slot_bytes);
    joined.compact.merge(some.compact);
  }
  for (Pages& some : all) {
    add(some, some.root_count, some.ends.size());
    some = {};
  }
  return joined;
}

}  // namespace meshbake
