#include "pack/segment.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "format/color_levels.hpp"
#include "format/packed_writer.hpp"
#include "format/predict.hpp"
#include "mesh/grid.hpp"
#include "pack/lane_writer.hpp"
#include "pack/paging.hpp"
#include "pack/triangle_ids.hpp"

namespace meshbake {
namespace {

using namespace format;

Lane toLane(glm::ivec3 v) {
  return Lane{static_cast<uint32_t>(v.x), static_cast<uint32_t>(v.y), static_cast<uint32_t>(v.z),
              0};
}

void writeBounds(const MeshletPatch& part, std::span<const uint32_t> chosen, const MbMesh& mesh,
                 StreamWriters& streams) {
  Array<Lane> moves;
  moves.reserve(chosen.size());
  MbCullRecord last = {};
  for (const uint32_t meshlet : chosen) {
    const MbCullRecord record = part.cull[meshlet];
    const bool has_cone = record.x >> kCellBits != 0;
    streams[kRadii].varint(zigzag((record.w >> 16) - (last.w >> 16)) << 1 | (has_cone ? 1 : 0));
    const uint32_t shift = centerShift(record.w >> 16, mesh.cull_scale);
    const auto move = [&](uint32_t from, uint32_t to) {
      return ((to & kCellMask) >> shift) - ((from & kCellMask) >> shift);
    };
    moves.push_back(
        Lane{move(last.x, record.x), move(last.y, record.y), move(last.z, record.z), 0});
    for (int i = 0; i < kConeBytes && has_cone; ++i) {
      streams[kCones].byte(static_cast<uint32_t>(coneBits(record) >> (8 * i)));
    }
    last = record;
  }
  writePredicted(streams, kCenterChannel, moves);
}

/// The inverse of kLevelWords, with kColorLevels for a word that is no level's.
constexpr auto kWordLevels = [] {
  std::array<std::array<uint16_t, kFineColorSteps + 1>, 2> levels = {};
  for (size_t kind = 0; kind < levels.size(); ++kind) {
    levels[kind].fill(kColorLevels);
    for (uint16_t i = 0; i < kColorLevels; ++i) levels[kind][kLevelWords[kind][i]] = i;
  }
  return levels;
}();

int32_t levelOf(int32_t word, size_t component) {
  return word < 0 || word > kFineColorSteps ? kColorLevels : kWordLevels[component / 3][word];
}

/// Whether these are the first colours, and all of them 8-bit sRGB.
bool hasLevels(const Field& field, const Patch& patch, std::span<const uint32_t> vertices) {
  if (field.stored.semantic != MB_COLOR || field.stored.index != 0 ||
      field.step != 1.0F / kFineColorSteps) {
    return false;
  }
  return std::ranges::all_of(vertices, [&](uint32_t vertex) {
    int32_t all = 0;
    for (size_t k = 0; k < 4; ++k) all |= levelOf(patch.wordsOf(vertex)[field.offset + k], k);
    return all < int32_t{kColorLevels};
  });
}

/// How far each of values 1 to `count` is from its prediction.
template <class Predictor>
void findMisses(Predictor predictor, const Links* links, size_t count, const Lane* values,
                Lane* misses) {
  runFastest([=] {
    Block block;
    block.modes.fill(kPredicted);
    for (block.first = 1; block.first <= count; block.first += kLaneBlock) {
      const size_t end = std::min(block.first + kLaneBlock, count + 1);
      block.count = end - block.first;
      block.residuals = {};
      block.setNearTerms(links, predictor);
      predictor.addBases(block, values, misses + block.first);
      for (size_t i = block.first; i < end; ++i) misses[i] = values[i] - misses[i];
    }
  });
}

/// Writes the positions and attributes of a segment whose topology is written.
class VertexWriter {
 public:
  VertexWriter(const Patch& patch, const WrittenTopology& topology, Effort effort,
               StreamWriters& streams)
      : patch_(patch),
        topology_(topology),
        c_(topology.connectivity),
        effort_(effort),
        streams_(streams),
        cells_(c_.point_count + 1),
        values_(c_.vertex_count + 1),
        misses_(c_.vertex_count + 1) {}

  /// Notes their box, and whether they fit MB_FORMAT_COMPACT.
  void measurePositions(const MbMesh& mesh, Segment& segment) {
    const Lane origin = cells_[0] = originLane(mesh);
    Array<Float4> places(c_.point_count + 1);
    for (uint32_t v = 1; v <= c_.vertex_count; ++v)
      places[c_.vertices[v].point] = toFloat4(patch_.positions[topology_.patch_vertices[v]]);
    const bool any_exact =
        runFastest([from = places.data() + 1, to = cells_.data() + 1,
                    count = size_t{4} * c_.point_count, step = mesh.position_step] {
          uint32_t off_grid = 0;
          for (size_t i = 0; i < count; ++i) {
            const int32_t cell = cellOf(std::bit_cast<float>(wordOf(from, i)), step);
            std::memcpy(reinterpret_cast<char*>(to) + i * sizeof cell, &cell, sizeof cell);
            off_grid |= std::bit_cast<uint32_t>(static_cast<float>(cell) * step) ^ wordOf(from, i);
          }
          return off_grid != 0;
        });
    Lane reaches = {};
    Box4 around;
    for (uint32_t point = 1; point <= c_.point_count; ++point) {
      const Float4 p = places[point];
      reaches |= cells_[point] - origin;
      around.add(p);
      if (!any_exact) continue;
      const Float4 snapped =
          convert<Float4>(std::bit_cast<Int4>(cells_[point])) * mesh.position_step;
      if (laneBits(std::bit_cast<Int4>(p) != std::bit_cast<Int4>(snapped)) == 0) continue;
      const auto offset = [&](int axis) {
        return static_cast<uint32_t>(orderedBits(p[axis])) - orderedBits(snapped[axis]);
      };
      values_[exact_.size()] = Lane{offset(0), offset(1), offset(2), 0};
      exact_.push_back(point);
    }
    const uint32_t reach = reaches[0] | reaches[1] | reaches[2];
    segment.box = around.toBox();
    // A shader adds the origin in floats, which hold 24 bits.
    segment.compact.push_back(exact_.empty() && reach <= kCellMask &&
                              largest(glm::abs(toVec(mesh.grid_origin))) < 0x1p24F - kCellMask);
  }

  /// Follows measurePositions(), and comes before the rest. Returns the word after the last.
  uint64_t pack(const VertexLayout& layout, const PackedTarget& target) {
    const WrittenMeshlets& meshlets = topology_.meshlets;
    SegmentPacker packer({meshlets.descs, meshlets.vertex_indices.data(), meshlets.corners.data()},
                         target);
    Array<Lane>& offsets = misses_;
    if (!exact_.empty()) std::ranges::fill(offsets, Lane{});
    for (size_t i = 0; i < exact_.size(); ++i) offsets[exact_[i]] = values_[i];
    Array<uint32_t> marks(c_.point_count + 1);
    packer.addPositions(c_, cells_.data(), exact_.empty() ? nullptr : offsets.data(), marks.data());
    for (const Field& field : layout.fields) {
      const auto add = [&]<size_t kCount>() {
        packer.addAttribute(
            kCount, field.stored.encoding == MB_ENCODING_FLOAT,
            [words = patch_.words.data() + field.offset, stride = size_t{patch_.stride},
             vertices = topology_.patch_vertices.data()](uint32_t v) {
              Words own = {};
              std::copy_n(words + vertices[v] * stride, kCount, own.at.begin());
              return own;
            });
      };
      const uint32_t count = wordCount(field.stored);
      if (count == 2) add.operator()<2>();
      if (count == 3) add.operator()<3>();
      if (count == 4) add.operator()<4>();
    }
    return packer.endWord();
  }

  /// Follows measurePositions().
  void writePositions() {
    findMisses(kPositionPredictor, c_.points, c_.point_count, cells_.data(), misses_.data());
    writeLane(streams_, MB_POSITION, 3, c_.points, cells_.data(), misses_.data(), c_.point_count,
              effort_);

    streams_[kExactGaps].varint(static_cast<uint32_t>(exact_.size()));
    for (size_t i = 0; i < exact_.size(); ++i) {
      streams_[kExactGaps].varint(exact_[i] - (i > 0 ? exact_[i - 1] : 0) - 1);
    }
    writePredicted(streams_, kExactChannel, std::span(values_).first(exact_.size()));
  }

  /// Follows measurePositions(). Returns whether the field fits MB_FORMAT_COMPACT.
  bool measureField(const Field& field) {
    bool fits = true;
    for (uint32_t lane = 0; lane < laneCount(field.stored); ++lane)
      fits &= load(field, lane, false);
    return fits;
  }

  /// Returns the same.
  bool writeField(const Field& field, bool as_levels) {
    if (vertex_cells_ == nullptr) {
      spread_cells_.resize(c_.vertex_count + 1);
      vertex_cells_ = vertexCells(c_, cells_.data(), spread_cells_.data());
    }
    bool fits = true;
    for (uint32_t lane = 0; lane < laneCount(field.stored); ++lane) {
      fits &= load(field, lane, as_levels);
      withPredictor(field.stored, c_, vertex_cells_, misses_.data(), [&](const auto& predictor) {
        findMisses(predictor, c_.vertices, c_.vertex_count, values_.data(), misses_.data());
      });
      writeLane(streams_, channelOf(field.stored.semantic), laneComponents(field.stored),
                c_.vertices, values_.data(), misses_.data(), c_.vertex_count, effort_);
    }
    return fits;
  }

 private:
  /// Fills `values_`, and returns whether they are words of 16 bits.
  bool load(const Field& field, uint32_t lane, bool as_levels) {
    Lane reach = {};
    const auto fill = [&](const auto& convert) {
      Lane* const values = values_.data();
      const uint32_t* const vertices = topology_.patch_vertices.data();
      const int32_t* const words = patch_.words.data() + field.offset + size_t{2} * lane;
      const size_t stride = patch_.stride;
      for (uint32_t v = 1, count = c_.vertex_count; v <= count; ++v) {
        reach |= zigzag(values[v] = convert(words + vertices[v] * stride));
      }
    };
    values_[0] = Lane{};
    if (as_levels) {
      fill([&](const int32_t* words) {
        return toLane({levelOf(words[0], 2 * lane), levelOf(words[1], 2 * lane + 1), 0});
      });
    } else if (wordCount(field.stored) == 3) {
      fill([](const int32_t* words) { return toLane({words[0], words[1], words[2]}); });
    } else {
      fill([](const int32_t* words) { return toLane({words[0], words[1], 0}); });
    }
    return (reach[0] | reach[1] | reach[2]) <= UINT16_MAX &&
           field.stored.encoding != MB_ENCODING_FLOAT;
  }

  const Patch& patch_;
  const WrittenTopology& topology_;
  const Connectivity& c_;
  Effort effort_;
  StreamWriters& streams_;
  Array<Lane> cells_, values_, misses_, spread_cells_;
  const Lane* vertex_cells_ = nullptr;  ///< From the first field on.
  std::vector<uint32_t> exact_;         ///< The points that are off the grid.
};

/// `vertices` are those of the patch, in the segment's order.
void copyVertices(const Patch& patch, std::span<const uint32_t> vertices, SegmentArrays& arrays) {
  arrays.positions.resize(vertices.size());
  arrays.words.resize(vertices.size() * patch.stride);
  for (size_t v = 0; v < vertices.size(); ++v) {
    arrays.positions[v] = patch.positions[vertices[v]];
    std::ranges::copy(patch.wordsOf(vertices[v]), arrays.words.data() + v * patch.stride);
  }
}

void keyTriangles(const MeshletPatch& part, std::span<const uint32_t> chosen,
                  const WrittenTopology& topology, Segment& segment) {
  Array<uint32_t> indices(topology.corners.size());
  std::ranges::transform(topology.corners, indices.begin(),
                         [&](uint16_t vertex) { return topology.patch_vertices[vertex]; });
  segment.triangle_keys = triangleKeys(part.patch, indices);
  for (const uint32_t m : chosen)
    segment.triangle_counts.push_back(part.meshlets.descs[m].primCount);
}

void keepStreams(StreamWriters& streams, Segment& segment) {
  for (uint32_t i = 0; i < streams.size(); ++i) {
    segment.starts[i + 1] = segment.starts[i] + static_cast<uint32_t>(streams[i].size());
  }
  segment.bytes.resize(segment.starts.back());
  for (uint32_t i = 0; i < streams.size(); ++i) {
    std::ranges::copy(streams[i].bytes(), segment.bytes.data() + segment.starts[i]);
  }
}

size_t segmentCapacity(const MeshletPatch& part, std::span<const uint32_t> chosen) {
  const bool few_vertices = part.patch.vertexCount() <= kMaxSegmentVertices;
  size_t vertices = 0;
  size_t triangles = 0;
  for (size_t i = 0; i < chosen.size(); ++i) {
    vertices += part.meshlets.descs[chosen[i]].vertexCount;
    triangles += part.meshlets.descs[chosen[i]].primCount;
    if (triangles > MB_MAX_PAGE_TRIANGLES || (!few_vertices && vertices > kMaxSegmentVertices)) {
      return i;
    }
  }
  return chosen.size();
}

/// The walk of the topology gives every kind of page its order, which is the one a GPU fetches in.
class SegmentEncoder {
 public:
  SegmentEncoder(const MeshletPatch& part, std::span<const uint32_t> chosen, const MeshPlan& plan,
                 const BakeOptions& options)
      : part_(part),
        chosen_(chosen),
        plan_(plan),
        options_(options),
        streams_(emptyStreams()),
        topology_(writeTopology(part.patch, part.meshlets, chosen, options.keep_order, streams_)),
        writer_(part.patch, topology_, options.effort, streams_),
        record_words_(PackedLayout({}, plan.attributeCount(), packFlags(options)).record_words),
        records_(chosen.size() * record_words_) {
    segment_.mesh = part.mesh;
    writer_.measurePositions(plan.record, segment_);
  }

  Segment measure(uint32_t* meshlet_bits) {
    measurePacked(meshlet_bits);
    measureCompact();
    return std::move(segment_);
  }

  Segment encode() {
    segment_.counts = countMeshlets(part_.meshlets, chosen_);
    segment_.counts.vertices = options_.compression == Compression::kPacked
                                   ? segment_.counts.vertex_indices
                                   : topology_.connectivity.vertex_count;
    segment_.joints = findJoints(part_, chosen_, plan_);
    if (options_.triangle_ids) keyTriangles(part_, chosen_, topology_, segment_);
    if (options_.compression != Compression::kPacked) measurePacked(nullptr);
    if (options_.compression == Compression::kZstd) {
      writeStreams();
    } else {
      writeArrays();
    }
    return std::move(segment_);
  }

 private:
  static StreamWriters& emptyStreams() {
    thread_local StreamWriters kept;
    for (ByteWriter& stream : kept) stream.truncate(0);
    return kept;
  }

  [[nodiscard]] std::span<const uint32_t> vertices() const {
    return std::span(topology_.patch_vertices).subspan(1, topology_.connectivity.vertex_count);
  }

  void measurePacked(uint32_t* meshlet_bits) {
    segment_.field_words =
        writer_.pack(plan_.layout, {records_.data(), record_words_, nullptr, 0, 0, meshlet_bits});
  }

  /// A packed pack has no compact form, so that more of its meshes can share a page.
  void measureCompact() {
    if (options_.compression == Compression::kPacked) return segment_.compact.clear();
    for (const Field& field : plan_.layout.fields)
      segment_.compact.push_back(writer_.measureField(field));
  }

  void writeStreams() {
    writeBounds(part_, chosen_, plan_.record, streams_);
    writer_.writePositions();
    for (const Field& field : plan_.layout.fields) {
      const bool as_levels = hasLevels(field, part_.patch, vertices());
      segment_.compact.push_back(writer_.writeField(field, as_levels));
      if (!as_levels) continue;
      streams_[kSeeds].bytes()[0] |= kHasColorLevels;
      segment_.needs |= kNeedColorLevels;
    }
    keepStreams(streams_, segment_);
  }

  void writePacked() {
    // More than fields can take: a word per triangle, each vertex's words, its cell, its exact
    // offsets and a word of flags per attribute, and for each attribute a head and four anchors.
    constexpr uint64_t kHeadWords = 6;
    const MbCounts& counts = segment_.counts;
    const uint64_t attributes = plan_.attributeCount();
    const uint64_t most = counts.triangles + counts.meshlets * attributes * kHeadWords +
                          counts.vertex_indices * (part_.patch.stride + 3 + 3 + attributes);
    Array<uint32_t> fields(most + kPackedTailBytes / 4);
    segment_.field_words = writer_.pack(
        plan_.layout,
        {records_.data(), record_words_, fields.data(), 0, static_cast<uint32_t>(most), nullptr});
    segment_.arrays.fields.resize(segment_.field_words);
    std::copy_n(fields.data(), segment_.field_words, segment_.arrays.fields.data());
    segment_.arrays.records = std::move(records_);
  }

  void writeArrays() {
    SegmentArrays& arrays = segment_.arrays;
    if (options_.compression == Compression::kPacked) {
      writePacked();
    } else {
      copyVertices(part_.patch, vertices(), arrays);
    }
    measureCompact();
    for (const uint32_t meshlet : chosen_) arrays.cull.push_back(part_.cull[meshlet]);
    arrays.meshlets = std::move(topology_.meshlets);
  }

  const MeshletPatch& part_;
  std::span<const uint32_t> chosen_;
  const MeshPlan& plan_;
  const BakeOptions& options_;
  StreamWriters& streams_;
  WrittenTopology topology_;
  VertexWriter writer_;
  uint32_t record_words_;
  Array<uint32_t> records_;
  Segment segment_;
};

}  // namespace

void forEachSegmentOf(const MeshletPatch& part,
                      const std::function<void(std::span<const uint32_t>)>& visit) {
  Array<uint32_t> all(part.meshlets.size());
  std::iota(all.begin(), all.end(), 0);
  for (std::span rest(all); !rest.empty();) {
    const size_t count = segmentCapacity(part, rest);
    visit(rest.first(count));
    rest = rest.subspan(count);
  }
}

Segment encodeSegment(const MeshletPatch& part, std::span<const uint32_t> chosen,
                      const MeshPlan& plan, const BakeOptions& options) {
  return SegmentEncoder(part, chosen, plan, options).encode();
}

Segment measureSegment(const MeshletPatch& part, std::span<const uint32_t> chosen,
                       const MeshPlan& plan, const BakeOptions& options, uint32_t* meshlet_bits) {
  return SegmentEncoder(part, chosen, plan, options).measure(meshlet_bits);
}

}  // namespace meshbake
