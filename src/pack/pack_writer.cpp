#include "pack/pack_writer.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "format/packed.hpp"
#include "meshbake/error.hpp"
#include "pack/directory_writer.hpp"
#include "pack/page_encoder.hpp"
#include "pack/scene_writer.hpp"

namespace meshbake {
namespace {

using namespace format;

class PackWriter {
 public:
  PackWriter(PackContent content, const BakeOptions& options)
      : content_(std::move(content)), segments_(content_.pages.segments), options_(options) {
    size_t first = 0;
    for (const size_t end : content_.pages.ends) {
      Page& page = pages_.emplace_back(Page{std::span(segments_).subspan(first, end - first), {}});
      for (const Segment& segment : page.segments) addCounts(page.counts, segment.counts);
      first = end;
    }
  }

  void write(const PackOutput& output) {
    directory_.addText(content_.tool_version);
    directory_.addText(content_.settings);
    addScene(directory_, content_.scene, content_.plans, content_.matrix_ids);
    addMeshes();
    addSegments();
    addJoints();
    if (options_.lod) addHierarchies();

    directory_.table<InfoRow>() = {{packFlags(options_), options_.max_vertices,
                                    options_.max_triangles, content_.pages.root_count,
                                    content_.source_triangles}};
    if (options_.triangle_ids) directory_.need(kNeedTriangleIds);
    if (options_.compression == Compression::kPacked) directory_.need(kNeedPacked);
    addPackedSizes();
    Shelf shelf(options_.memory);
    std::vector<Shelved<uint8_t>> pages = encodePages(content_.shelf ? &shelf : nullptr);
    content_.shelf.reset();  // So that the disk never holds the pack three times.
    const Array<uint8_t> head = directory_.writeHead(options_.effort);
    uint64_t bytes = head.size();
    for (const Shelved<uint8_t>& page : pages) bytes += page.size();
    output(head, bytes);
    for (Shelved<uint8_t>& page : pages) output(page.take(), bytes);
  }

 private:
  struct Page {
    std::span<Segment> segments;
    MbCounts counts;
    uint32_t first_group = 0;
  };

  std::vector<MeshRow>& meshRows() { return directory_.table<MeshRow>(); }

  void addMeshes() {
    const AttributeSets sets = findAttributeSets(content_.pages.compact, content_.plans);
    directory_.addRows(sets.attributes);
    if (std::ranges::count(sets.attributes, uint32_t{MB_CUSTOM}, &MbAttribute::semantic) > 0)
      directory_.need(kNeedCustomVertices);
    for (size_t m = 0; m < content_.plans.size(); ++m) {
      const MeshPlan& plan = content_.plans[m];
      const MbMesh& r = plan.record;
      const size_t targets = (r.flags & MB_MESH_MORPHED) != 0
                                 ? content_.scene.meshes[plan.source].morph_targets.size()
                                 : 0;
      meshRows().push_back({r.flags, sets.firsts[m], plan.attributeCount(),
                            static_cast<uint32_t>(targets), MB_NONE, r.box_min, r.box_max,
                            r.position_step, r.position_error});
    }
  }

  /// An uncompressed page lacks the points and grids that these sizes rest on.
  void addPackedSizes() {
    if (options_.compression == Compression::kNone) return;
    directory_.table<More<InfoRow>>() = {{content_.pages.slot_bytes}};
    if (options_.compression == Compression::kPacked) return;
    for (const Page& page : pages_) {
      const uint64_t bytes = packedBytes(page.segments, content_.plans, packFlags(options_));
      if (bytes > kMaxPackedBytes) {
        throw Error(
            ErrorKind::kUsage,
            "the vertices are too large for pages of the usual size; set BakeOptions::page_size");
      }
      directory_.table<More<PageRow>>().push_back({static_cast<uint32_t>(bytes)});
    }
  }

  void addSegments() {
    uint32_t last_mesh = 0;
    for (const Segment& segment : segments_) {
      directory_.need(segment.needs);
      const MbMesh& mesh = content_.plans[segment.mesh].record;
      SegmentRow row = {segment.mesh - last_mesh,
                        static_cast<uint32_t>(segment.counts.meshlets),
                        static_cast<uint32_t>(segment.counts.vertices),
                        static_cast<uint32_t>(segment.groups.size()),
                        {}};
      const double unit = double{kInsetCells} * mesh.cull_scale;
      for (int axis = 0; axis < 3; ++axis) {
        const auto inset = [&](double low, double high) {
          // A little short, in case the difference was rounded up.
          return static_cast<uint16_t>((high - low) / unit * (1 - 0x1p-30));
        };
        row.inset[axis] = inset(toVec(mesh.box_min)[axis], segment.box.low[axis]);
        row.inset[axis + 3] = inset(segment.box.high[axis], toVec(mesh.box_max)[axis]);
      }
      directory_.table<SegmentRow>().push_back(row);
      last_mesh = segment.mesh;
    }
    for (const Page& page : pages_) {
      directory_.table<PageRow>().push_back({0, 0, 0, static_cast<uint32_t>(page.segments.size()),
                                             0, static_cast<uint32_t>(page.counts.vertex_indices),
                                             static_cast<uint32_t>(page.counts.triangles),
                                             static_cast<uint32_t>(page.counts.triangle_bytes)});
    }
  }

  void addJoints() {
    std::vector<JointBoxes> boxes(content_.plans.size());
    for (const Segment& segment : segments_) {
      for (const auto& [joint, box] : segment.joints.boxes) boxes[segment.mesh][joint].add(box);
    }
    for (size_t m = 0; m < boxes.size(); ++m) {
      directory_.addRows(jointBoundsRows(boxes[m], content_.plans[m].record));
      directory_.table<More<MeshRow>>().push_back({static_cast<uint32_t>(boxes[m].size())});
    }
    for (const Segment& segment : segments_) {
      if (boxes[segment.mesh].empty()) continue;
      directory_.addRows(segment.joints.runs);
      directory_.addRows(segment.joints.joints);
    }
  }

  void addHierarchies() {
    std::vector<std::span<Segment>> pages(pages_.size());
    std::ranges::transform(pages_, pages.begin(), &Page::segments);
    const std::vector<uint32_t> first_groups = addLodTables(directory_, pages, content_.assembly);
    for (size_t p = 0; p < pages.size(); ++p) pages_[p].first_group = first_groups[p];
  }

  /// Takes the page's segments, so that their memory goes when it is encoded.
  PageContent takeContent(const Page& page) {
    const MeshRow& mesh = meshRows()[page.segments[0].mesh];
    PageContent content = {{},
                           page.counts,
                           std::span(directory_.table<MbAttribute>())
                               .subspan(mesh.first_attribute, mesh.attribute_count),
                           page.first_group,
                           directory_.table<InfoRow>()[0].flags,
                           content_.plans};
    if (content_.shelf) {
      for (Segment& segment : page.segments)
        fetchSegment(*content_.shelf, content_.pages.places[&segment - segments_.data()], segment);
    }
    content.segments.assign(std::move_iterator(page.segments.begin()),
                            std::move_iterator(page.segments.end()));
    return content;
  }

  std::vector<Shelved<uint8_t>> encodePages(Shelf* shelf) {
    const auto encode = std::array{encodeCompressedPage, encodePlainPage, encodePackedPage}.at(
        static_cast<size_t>(options_.compression));
    std::vector<StreamSizes> sizes(pages_.size());
    std::vector<Shelved<uint8_t>> pages(pages_.size());
    parallelFor(pages_.size(), [&](size_t p) {
      EncodedPage page = encode(takeContent(pages_[p]), options_);
      PageRow& row = directory_.table<PageRow>()[p];
      row.bytes = static_cast<uint32_t>(page.bytes.size());
      row.plain_bytes = static_cast<uint32_t>(page.plain_bytes);
      row.crc = crc32(page.bytes);
      sizes[p] = std::move(page.sizes);
      pages[p] = {std::move(page.bytes), shelf};
    });
    StreamSizes totals;
    for (const StreamSizes& some : sizes) {
      for (const auto& [name, bytes] : some) totals[name] += bytes;
    }
    for (const auto& [name, bytes] : totals) {
      if (bytes == 0) continue;
      directory_.addText(name);
      directory_.table<StreamRow>().push_back({bytes});
    }
    return pages;
  }

  PackContent content_;
  std::vector<Segment>& segments_;
  const BakeOptions& options_;
  Directory directory_;
  std::vector<Page> pages_;
};

}  // namespace

void writePack(PackContent content, const BakeOptions& options, const PackOutput& output) {
  PackWriter(std::move(content), options).write(output);
}

}  // namespace meshbake
