#include "pack/paging.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <tuple>

#include "base/parallel.hpp"
#include "base/values.hpp"
#include "format/packed.hpp"
#include "meshbake/error.hpp"
#include "pack/page_cutter.hpp"

namespace meshbake {
namespace {

using namespace format;

/// Large enough to compress well, and small enough to stream.
constexpr uint64_t kDefaultSlotBytes = 128 << 10;
/// A meshlet's size depends a little on the one before it, and so on where a page begins. At first,
/// a page keeps this share of its room for that.
constexpr uint64_t kMarginShare = 256;

class SlotFiller {
 public:
  SlotFiller(std::vector<PagePart> parts, std::span<const GroupRow> groups,
             std::span<const MeshPlan> plans, const BakeOptions& options)
      : parts_(std::move(parts)), groups_(groups), plans_(plans), options_(options) {}

  Pages run() {
    Pages pages;
    pages.compact = measure();
    listItems(findAttributeSets(pages.compact, plans_));
    uint64_t slot = options_.page_size == 0
                        ? kDefaultSlotBytes
                        : options_.page_size / kPlainAlignment * kPlainAlignment;
    for (uint64_t margin = slot / kMarginShare;;) {
      const uint64_t room = (slot - std::min(margin, slot)) / 4;
      encode(cutPages(items_, {room, MB_MAX_PAGE_TRIANGLES, kMaxSegmentVertices}, options_.lod),
             pages);
      const auto [largest, largest_meshlet] = largestPages(pages);
      if (largest <= slot) break;
      if (largest_meshlet <= slot) {
        margin = 2 * margin + largest - slot;
      } else if (options_.page_size == 0) {
        slot = std::bit_ceil(largest_meshlet);
      } else {
        throw Error(ErrorKind::kUsage,
                    fmt::format("one meshlet takes {}, which is more than BakeOptions::page_size",
                                formatBytes(largest_meshlet)));
      }
    }
    pages.slot_bytes = static_cast<uint32_t>(slot);
    return pages;
  }

 private:
  /// The meshlet that an item is.
  struct Place {
    uint32_t part, meshlet;
  };

  /// Finds each meshlet's size as if no page ended within its part.
  Compactness measure() {
    words_.resize(parts_.size());
    std::vector<std::vector<Segment>> trials(parts_.size());
    parallelFor(parts_.size(), [&](size_t p) {
      const MeshletPatch& part = parts_[p].meshlets;
      const MeshPlan& plan = plans_[part.mesh];
      Array<uint32_t>& sizes = words_[p];
      sizes.assign(part.meshlets.size(), 0);
      forEachSegmentOf(part, [&](std::span<const uint32_t> chosen) {
        trials[p].push_back(measureSegment(part, chosen, plan, options_, &sizes[chosen[0]]));
      });
      for (size_t m = 0; m < sizes.size(); ++m) {
        const PackedLayout alone({1, 0, 0, part.meshlets.descs[m].primCount, 0},
                                 plan.attributeCount(), packFlags(options_));
        sizes[m] = (sizes[m] + 31) / 32 + alone.fields - kPackedHeaderWords;
      }
    });
    return findCompactness(flatten(std::move(trials)));
  }

  void listItems(const AttributeSets& sets) {
    std::vector<uint32_t> order(parts_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](uint32_t p) {
      const uint32_t mesh = parts_[p].meshlets.mesh;
      return std::tuple(parts_[p].depth, sets.firsts[mesh], mesh, p);
    });
    for (const uint32_t p : order) {
      const PagePart& part = parts_[p];
      const std::vector<MbMeshletLod>& links = part.links;
      for (uint32_t m = 0; m < words_[p].size(); ++m) {
        const MeshletDesc& desc = part.meshlets.meshlets.descs[m];
        items_.push_back({{words_[p][m], desc.primCount, desc.vertexCount},
                          sets.firsts[part.meshlets.mesh],
                          part.object,
                          part.depth,
                          links.empty() || links[m].source == MB_NONE,
                          !links.empty() && m > 0 && links[m].group == links[m - 1].group});
        places_.push_back({p, m});
      }
    }
  }

  /// `items` are of one part.
  [[nodiscard]] Segment encodeItems(std::span<const uint32_t> items) const {
    const PagePart& part = parts_[places_[items[0]].part];
    Array<uint32_t> chosen;
    for (const uint32_t item : items) chosen.push_back(places_[item].meshlet);
    Segment segment = encodeSegment(part.meshlets, chosen, plans_[part.meshlets.mesh], options_);
    segment.depth = part.depth;
    if (part.links.empty()) return segment;
    for (const uint32_t m : chosen) {
      const auto [group, source] = part.links[m];
      if (segment.group_ids.empty() || segment.group_ids.back() != group) {
        segment.group_ids.push_back(group);
        segment.groups.push_back(groups_[group]);
      }
      ++segment.groups.back().meshlet_count;
      segment.sources.push_back(source);
    }
    return segment;
  }

  void encode(const PageCut& cut, Pages& pages) const {
    std::vector<std::span<const uint32_t>> lists;
    pages.ends.clear();
    for (const std::span<const uint32_t> page : cut.pages) {
      for (size_t first = 0, end = 0; first < page.size(); first = end) {
        while (end < page.size() && places_[page[end]].part == places_[page[first]].part) ++end;
        lists.push_back(page.subspan(first, end - first));
      }
      pages.ends.push_back(lists.size());
    }
    pages.root_count = cut.root_count;
    pages.segments = std::vector<Segment>(lists.size());
    parallelFor(lists.size(), [&](size_t i) { pages.segments[i] = encodeItems(lists[i]); });
  }

  /// The bytes of the largest, and of the largest that has a single meshlet.
  [[nodiscard]] std::array<uint64_t, 2> largestPages(const Pages& pages) const {
    std::array<uint64_t, 2> largest = {};
    size_t first = 0;
    for (const size_t end : pages.ends) {
      const std::span page = std::span(pages.segments).subspan(first, end - first);
      const uint64_t bytes = packedBytes(page, plans_, packFlags(options_));
      largest[0] = std::max(largest[0], bytes);
      if (page.size() == 1 && page[0].counts.meshlets == 1)
        largest[1] = std::max(largest[1], bytes);
      first = end;
    }
    return largest;
  }

  std::vector<PagePart> parts_;
  std::span<const GroupRow> groups_;
  std::span<const MeshPlan> plans_;
  const BakeOptions& options_;
  std::vector<Array<uint32_t>> words_;  ///< Per part and meshlet, all that it adds to a page.
  std::vector<PageItem> items_;
  std::vector<Place> places_;  ///< Per item.
};

}  // namespace

uint32_t packFlags(const BakeOptions& options) {
  return (options.lod ? MB_PACK_LOD : 0) | (options.lossless ? MB_PACK_LOSSLESS : 0) |
         (options.triangle_ids ? MB_PACK_TRIANGLE_IDS : 0) |
         (options.compression == Compression::kNone ? MB_PACK_UNCOMPRESSED : 0) |
         (options.compression == Compression::kPacked ? MB_PACK_PACKED : 0);
}

bool fillsSlots(const BakeOptions& options) {
  return options.lod || options.compression == Compression::kPacked || options.page_size != 0;
}

Pages gatherSegments(std::vector<Segment> segments, std::span<const MeshPlan> plans) {
  Pages pages;
  pages.compact = findCompactness(segments);
  const AttributeSets sets = findAttributeSets(pages.compact, plans);
  std::vector<uint32_t> order(segments.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](uint32_t i) {
    return std::tuple(sets.firsts[segments[i].mesh], segments[i].mesh, i);
  });
  std::vector<PageItem> items;
  pages.segments.reserve(segments.size());
  for (const uint32_t i : order) {
    const Segment& s = pages.segments.emplace_back(std::move(segments[i]));
    items.push_back({{0, s.counts.triangles, s.counts.vertices}, sets.firsts[s.mesh], 0, 0, true});
  }
  const PageCut cut = cutPages(items, {0, kChunkTriangles, MB_MAX_PAGE_VERTICES}, false);
  for (const std::vector<uint32_t>& page : cut.pages) pages.ends.push_back(page.back() + 1);
  pages.root_count = cut.root_count;
  return pages;
}

Pages encodeInSlots(std::vector<PagePart> parts, std::span<const GroupRow> groups,
                    std::span<const MeshPlan> plans, const BakeOptions& options) {
  return SlotFiller(std::move(parts), groups, plans, options).run();
}

uint64_t packedBytes(std::span<const Segment> page, std::span<const MeshPlan> plans,
                     uint32_t flags) {
  MbCounts counts = {};
  uint64_t field_words = 0;
  for (const Segment& segment : page) {
    addCounts(counts, segment.counts);
    field_words += segment.field_words;
  }
  return PackedLayout(counts, plans[page[0].mesh].attributeCount(), flags).pageBytes(field_words);
}

}  // namespace meshbake
