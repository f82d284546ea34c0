// What a pack costs an engine: time to decode or load it, and GPU memory.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <functional>
#include <span>
#include <vector>

#include "base/parallel.hpp"
#include "bench.hpp"
#include "draco_peer.hpp"
#include "meshbake/import.hpp"
#include "meshbake/threads.hpp"

namespace meshbake::bench {
namespace {

using enum Better;

/// These take a millisecond or less, so they get this many runs for one of the others.
constexpr int kShortRuns = 10;
/// With fewer pages, the last and part-filled one says more than the others about the slots' fill.
constexpr uint32_t kManyPages = 8;

/// Decodes a pack from its bytes to GPU-ready buffers, which it keeps from one run to the next.
class PackDecoder {
 public:
  explicit PackDecoder(Array<uint8_t> bytes) : bytes_(std::move(bytes)), file_(bytes_) {
    const MbCounts& counts = file_.info().counts;
    meshlets_.resize(counts.meshlets);
    cull_.resize(counts.meshlets);
    vertex_indices_.resize(counts.vertex_indices);
    triangles_.resize(counts.triangle_bytes);
    for (const MbPage& page : file_.pack().pages()) {
      std::vector<MbAttributeBuffer>& buffers = attributes_.emplace_back();
      for (const MbAttribute& a : file_.pack().attributes(page)) {
        const bool compact = a.compact_bytes != 0;
        const uint32_t stride =
            compact ? a.compact_bytes : 4 * mbComponentCount(static_cast<MbSemantic>(a.semantic));
        buffers.push_back({a.semantic, a.index, compact ? MB_FORMAT_COMPACT : MB_FORMAT_FLOAT,
                           stride, values_.emplace_back(stride * page.counts.vertices).data()});
      }
    }
  }

  void decode() {
    Pack pack;
    file_.check(pack.open(bytes_));
    std::atomic<uint32_t> next = 0;
    parallelFor(std::min(threadCount(), pack.info().page_count), [&](size_t /*thread*/) {
      Decoder decoder(pack);
      for (uint32_t p = next++; p < pack.info().page_count; p = next++) decodePage(decoder, p);
    });
  }

  /// Without opening the pack or making a decoder, on one thread.
  void decodeOpened() {
    for (uint32_t p = 0; p < file_.info().page_count; ++p) decodePage(decoder_, p);
  }

 private:
  void decodePage(Decoder& decoder, uint32_t p) {
    const MbPage& page = file_.pack().pages()[p];
    file_.check(decoder.decode(p, std::span(bytes_).subspan(page.offset, page.size), place(p)));
  }

  MbPageBuffers place(uint32_t page) {
    const MbCounts& before = file_.pack().pages()[page].before;
    MbPageBuffers buffers = {};
    buffers.meshlets = &meshlets_[before.meshlets];
    buffers.cull = &cull_[before.meshlets];
    buffers.vertex_indices = &vertex_indices_[before.vertex_indices];
    buffers.vertex_index_bytes = sizeof vertex_indices_[0];
    buffers.triangles = &triangles_[before.triangle_bytes];
    buffers.attributes = attributes_[page].data();
    buffers.attribute_count = static_cast<uint32_t>(attributes_[page].size());
    buffers.base_vertex = static_cast<uint32_t>(before.vertices);
    buffers.base_vertex_index = static_cast<uint32_t>(before.vertex_indices);
    buffers.base_triangle_byte = static_cast<uint32_t>(before.triangle_bytes);
    return buffers;
  }

  Array<uint8_t> bytes_;
  PackFile file_;
  Decoder decoder_{file_.pack()};
  std::vector<MbMeshletDesc> meshlets_;
  std::vector<MbCullRecord> cull_;
  std::vector<uint32_t> vertex_indices_;
  std::vector<uint8_t> triangles_;
  std::vector<std::vector<uint8_t>> values_;
  std::vector<std::vector<MbAttributeBuffer>> attributes_;  ///< Per page.
};

/// Brings each page of a pack that is already open into the packed layout, on one thread.
class PackedLoader {
 public:
  explicit PackedLoader(Array<uint8_t> bytes)
      : bytes_(std::move(bytes)),
        file_(bytes_),
        decoder_(file_.pack()),
        words_(file_.info().packed_bytes / sizeof(uint32_t)) {}

  [[nodiscard]] const MbInfo& info() const { return file_.info(); }

  void load() {
    auto* out = reinterpret_cast<uint8_t*>(words_.data());
    for (uint32_t p = 0; p < info().page_count; ++p) {
      file_.check(decoder_.decodePacked(p, bytesOf(p), out));
      out += info().pages[p].packed_bytes;
    }
  }

  /// For pages that are stored packed, and go to the GPU from where they lie.
  void check() const {
    for (uint32_t p = 0; p < info().page_count; ++p)
      file_.check(mbCheckPacked(file_.pack().get(), p, bytesOf(p).data(), bytesOf(p).size()));
  }

 private:
  [[nodiscard]] std::span<const uint8_t> bytesOf(uint32_t page) const {
    return std::span(bytes_).subspan(info().pages[page].offset, info().pages[page].size);
  }

  Array<uint8_t> bytes_;
  PackFile file_;
  Decoder decoder_;
  std::vector<uint32_t> words_;
};

/// The least time of each on one thread. They take turns, so that all meet the same noise, and each
/// turn has two runs, so that none is timed only after another has emptied the caches.
template <size_t kCount>
std::array<double, kCount> timeInTurn(const Bench& bench,
                                      const std::array<std::function<void()>, kCount>& bodies) {
  const ThreadLimit limit(1);
  std::array<double, kCount> least;
  least.fill(INFINITY);
  for (int run = 0; run < kShortRuns * bench.runs; run += 2) {
    for (size_t i = 0; i < kCount; ++i)
      least[i] = std::min(least[i], bench.serial(costOf(2, bodies[i])));
  }
  return least;
}

Row decodeRow(const Bench& bench, const Model& model, const Scene& scene,
              const baseline::Model& built) {
  const std::vector<uint8_t> file = baseline::encode(built);
  baseline::Decoded decoded;
  PackDecoder decoder(bake(scene, optionsLike(built)).pack);
  const auto [theirs, stand_in, ours] =
      timeInTurn<3>(bench, {[&] { baseline::decode(file, decoded); },
                            [&] { baseline::decodeVertices(decoded); }, [&] { decoder.decode(); }});
  const double parallel = costOf(kShortRuns * bench.runs, [&] { decoder.decode(); }).seconds;
  double draco = NAN;
  if (!bench.quick) {
    const DracoPeer peer(built);
    draco = bench.timeSerial([&] { peer.decode(); });
  }
  const double ns = 1e9 / triangleCount(built);
  return {model.name,
          {ours * ns, theirs * ns, ours / theirs, parallel / theirs, stand_in * ns, ours / stand_in,
           draco * ns, draco / ours}};
}

/// The baseline's attributes, at the default precision.
BakeOptions defaultOptions(const baseline::Model& built, Compression compression) {
  BakeOptions options = optionsLike(built);
  options.position_step = 0;
  options.compression = compression;
  return options;
}

Row packedRow(const Bench& bench, const Model& model, const Scene& scene,
              const baseline::Model& built) {
  baseline::Decoded decoded;
  baseline::decode(baseline::encode(built), decoded);
  PackedLoader stored(bake(scene, defaultOptions(built, Compression::kPacked)).pack);
  const Array<uint8_t> pack = bake(scene, defaultOptions(built, Compression::kZstd)).pack;
  PackDecoder decoder(pack);
  PackedLoader converter(pack);
  const auto [stand_in, load, check, classic, packed] = timeInTurn<5>(
      bench, {[&] { baseline::decodeVertices(decoded); }, [&] { stored.load(); },
              [&] { stored.check(); }, [&] { decoder.decodeOpened(); }, [&] { converter.load(); }});
  const double ns = 1e9 / triangleCount(built);
  return {model.name,
          {stand_in * ns, load * ns, load / stand_in, check / stand_in, classic * ns, packed * ns,
           packed / classic}};
}

double slotFill(const MbInfo& info) {
  return info.page_count < kManyPages
             ? NAN
             : 100.0 * info.packed_bytes / info.page_bytes / info.page_count;
}

Row memoryRow(const Bench& bench, const Model& model, const Scene& scene,
              const baseline::Model& built) {
  const PackFile plain = bakePack(scene, defaultOptions(built, Compression::kNone));
  BakeOptions options = defaultOptions(built, Compression::kPacked);
  const PackFile packed = bakePack(scene, options);
  const double triangles = packed.info().counts.triangles;
  const double plain_bytes = plain.info().file_bytes - plain.info().directory_end;
  const double bytes = packed.info().packed_bytes;
  options.lod = true;
  return {model.name,
          {plain_bytes / triangles, bytes / triangles, bytes / plain_bytes,
           static_cast<double>(packed.info().page_count), slotFill(packed.info()),
           bench.quick ? NAN : slotFill(bakePack(scene, options).info())}};
}

}  // namespace

void decodeSection(Bench& bench) {
  Table decoding = {
      "Decoding",
      "From a pack's bytes in memory to meshlets and quantized attributes, at the baseline's "
      "precision, in ns per triangle. The stand-in is `meshopt_decodeVertexBuffer` alone, over the "
      "baseline's vertex streams: less work than any whole decoder does.",
      {{"meshbake", 1},
       {"Baseline", 1},
       {"Ratio", 2, kLower},
       {fmt::format("Ratio on {} threads", threadCount()), 2, kLower},
       {"Stand-in", 2},
       {"Ratio", 1, kLower},
       {"Draco", 0},
       {"Speed over Draco's", 1, kHigher}}};
  Table loading = {
      "Loading in the packed layout",
      "All pages of an open pack, with the baseline's attributes at the default precision, on one "
      "thread, in ns per triangle. Pages of `--compression packed` are checked and copied, or only "
      "checked where they lie. Default pages are decoded into either layout.",
      {{"Stand-in", 2},
       {"Check and copy", 2},
       {"Ratio", 2, kLower},
       {"Check alone, ratio", 2, kLower},
       {"Default to classic", 1},
       {"Default to packed", 1},
       {"Ratio", 2, kLower}}};
  Table memory = {
      "GPU memory",
      fmt::format(
          "Bytes per triangle of all pages, with the baseline's attributes at the default "
          "precision. Fill is that of slots of the default size, for packs of {} pages or more.",
          kManyPages),
      {{"`--compression none`", 1},
       {"Packed", 1, kLower},
       {"Ratio", 3, kLower},
       {"Pages", 0},
       {"Fill, %", 1, kHigher},
       {"Fill with `--lod`, %", 1, kHigher}}};
  for (const Model& model : bench.models()) {
    const baseline::Model built = baseline::build(model.path, false);
    const Scene scene = importModel(model.path).scene;
    decoding.rows.push_back(decodeRow(bench, model, scene, built));
    loading.rows.push_back(packedRow(bench, model, scene, built));
    memory.rows.push_back(memoryRow(bench, model, scene, built));
  }
  for (const Table* table : {&decoding, &loading, &memory}) table->print();
}

}  // namespace meshbake::bench
