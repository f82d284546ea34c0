#include "pack/pack_writer.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "base/parallel.hpp"
#include "pack/directory_writer.hpp"
#include "pack/page_encoder.hpp"
#include "pack/scene_writer.hpp"

namespace meshbake {
namespace {

using namespace format;

class PackWriter {
 public:
  PackWriter(PackContent content, const BakeOptions& options)
      : content_(std::move(content)), segments_(content_.segments), options_(options) {}

  void write(PageSink& sink) {
    directory_.addText(content_.tool_version);
    directory_.addText(content_.settings);
    addScene(directory_, content_.scene, content_.plans, content_.matrix_ids);
    addMeshes();
    orderSegments();
    cutPages();
    addSegments();
    addJoints();
    if (options_.lod) addHierarchies();

    const uint32_t flags = (options_.lod ? MB_PACK_LOD : 0) |
                           (options_.lossless ? MB_PACK_LOSSLESS : 0) |
                           (options_.triangle_ids ? MB_PACK_TRIANGLE_IDS : 0) |
                           (options_.compression == Compression::kNone ? MB_PACK_UNCOMPRESSED : 0);
    directory_.table<InfoRow>() = {{flags, options_.max_vertices, options_.max_triangles,
                                    root_page_count_, content_.source_triangles}};
    if (options_.triangle_ids) directory_.need(kNeedTriangleIds);
    encodePages(sink);
    sink.finish(directory_.writeHead(options_.effort));
  }

 private:
  struct Page {
    size_t begin, end;  ///< In order_.
    MbCounts counts;
    uint32_t first_group = 0;
  };

  std::vector<MeshRow>& meshRows() { return directory_.table<MeshRow>(); }
  [[nodiscard]] std::span<const uint32_t> segmentsOf(const Page& page) const {
    return std::span(order_).subspan(page.begin, page.end - page.begin);
  }

  /// Meshes with equal attributes share one set of them.
  void addMeshes() {
    std::vector<std::vector<bool>> compact(content_.plans.size());
    for (Segment& segment : segments_) {
      directory_.need(segment.needs);
      std::vector<bool>& fits = compact[segment.mesh];
      if (fits.empty()) fits = segment.compact;
      for (size_t i = 0; i < fits.size(); ++i) fits[i] = fits[i] && segment.compact[i];
    }
    std::vector<MbAttribute>& attributes = directory_.table<MbAttribute>();
    std::map<std::string, uint32_t, std::less<>> known;
    std::vector<MbAttribute> set;
    for (size_t m = 0; m < compact.size(); ++m) {
      const MeshPlan& plan = content_.plans[m];
      set = {{MB_POSITION, 0, MB_ENCODING_GRID, 0, 0}};
      for (const Field& field : plan.layout.fields) set.push_back(field.stored);
      for (size_t i = 0; i < set.size(); ++i) {
        if (compact[m][i]) set[i].compact_bytes = compactBytes(set[i]);
      }
      if (set.back().semantic == MB_CUSTOM) directory_.need(kNeedCustomVertices);
      const auto [entry, fresh] = known.try_emplace(
          std::string(reinterpret_cast<const char*>(set.data()), set.size() * sizeof(MbAttribute)),
          attributes.size());
      if (fresh) attributes.insert(attributes.end(), set.begin(), set.end());
      const MbMesh& r = plan.record;
      const size_t targets = (r.flags & MB_MESH_MORPHED) != 0
                                 ? content_.scene.meshes[plan.source].morph_targets.size()
                                 : 0;
      meshRows().push_back({r.flags, entry->second, static_cast<uint32_t>(set.size()),
                            static_cast<uint32_t>(targets), MB_NONE, r.box_min, r.box_max,
                            r.position_step, r.position_error});
    }
  }

  void orderSegments() {
    order_.resize(segments_.size());
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::sort(order_, {}, [&](uint32_t i) {
      const Segment& s = segments_[i];
      return std::tuple(s.depth, meshRows()[s.mesh].first_attribute, s.mesh, i);
    });
  }

  void cutPages() {
    const auto set_of = [&](size_t place) {
      return meshRows()[segments_[order_[place]].mesh].first_attribute;
    };
    for (size_t i = 0; i < order_.size(); ++i) {
      const Segment& segment = segments_[order_[i]];
      if (pages_.empty() || set_of(i) != set_of(i - 1) ||
          pages_.back().counts.triangles + segment.counts.triangles > kChunkTriangles ||
          pages_.back().counts.vertices + segment.counts.vertices > MB_MAX_PAGE_VERTICES) {
        pages_.push_back({i, i, {}});
      }
      ++pages_.back().end;
      addCounts(pages_.back().counts, segment.counts);
      if (segment.depth == 0) root_page_count_ = static_cast<uint32_t>(pages_.size());
    }
  }

  void addSegments() {
    uint32_t last_mesh = 0;
    for (const uint32_t i : order_) {
      const Segment& segment = segments_[i];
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
      directory_.table<PageRow>().push_back({0, 0, 0, static_cast<uint32_t>(page.end - page.begin),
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
    for (const uint32_t i : order_) {
      if (boxes[segments_[i].mesh].empty()) continue;
      directory_.addRows(segments_[i].joints.runs);
      directory_.addRows(segments_[i].joints.joints);
    }
  }

  void addHierarchies() {
    std::vector<std::vector<Segment*>> pages(pages_.size());
    for (size_t p = 0; p < pages.size(); ++p) {
      for (const uint32_t i : segmentsOf(pages_[p])) pages[p].push_back(&segments_[i]);
    }
    const std::vector<uint32_t> first_groups = addLodTables(directory_, pages, content_.assembly);
    for (size_t p = 0; p < pages.size(); ++p) pages_[p].first_group = first_groups[p];
  }

  /// Takes the page's segments, so that their memory goes when it is encoded.
  PageContent takeContent(const Page& page) {
    const MeshRow& mesh = meshRows()[segments_[order_[page.begin]].mesh];
    PageContent content = {{},
                           page.counts,
                           std::span(directory_.table<MbAttribute>())
                               .subspan(mesh.first_attribute, mesh.attribute_count),
                           page.first_group,
                           directory_.table<InfoRow>()[0].flags,
                           content_.plans};
    content.segments.reserve(page.end - page.begin);
    for (const uint32_t i : segmentsOf(page)) content.segments.push_back(std::move(segments_[i]));
    return content;
  }

  void encodePages(PageSink& sink) {
    const auto encode =
        options_.compression == Compression::kNone ? encodePlainPage : encodeCompressedPage;
    std::vector<StreamSizes> sizes(pages_.size());
    sink.begin(pages_.size());
    parallelFor(pages_.size(), [&](size_t p) {
      EncodedPage page = encode(takeContent(pages_[p]), options_);
      PageRow& row = directory_.table<PageRow>()[p];
      row.bytes = static_cast<uint32_t>(page.bytes.size());
      row.plain_bytes = static_cast<uint32_t>(page.plain_bytes);
      row.crc = crc32(page.bytes);
      sizes[p] = std::move(page.sizes);
      sink.put(p, std::move(page.bytes));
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
  }

  PackContent content_;
  std::vector<Segment>& segments_;
  const BakeOptions& options_;
  Directory directory_;
  std::vector<uint32_t> order_;  ///< Of the segments in the file.
  std::vector<Page> pages_;
  uint32_t root_page_count_ = 0;
};

}  // namespace

void writePack(PackContent content, const BakeOptions& options, PageSink& sink) {
  PackWriter(std::move(content), options).write(sink);
}

}  // namespace meshbake
