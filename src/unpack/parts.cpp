#include "unpack/parts.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/parallel.hpp"
#include "base/shelf.hpp"
#include "meshbake/threads.hpp"

namespace meshbake {
namespace {

/// For each thread, a run of pages has enough work to share out, and is still quick to reuse.
constexpr uint64_t kRunBytesPerThread = 8 << 20;
/// Each run also costs a little for every mesh of the pack.
constexpr uint64_t kRunBytesPerMesh = 2 << 10;

PackPart partOfSegments(const Pack& pack, std::vector<uint32_t> segments) {
  const MbInfo& info = pack.info();
  PackPart part = {{}, std::move(segments), {}, std::vector<PackPart::Omitted>(info.mesh_count)};
  std::vector<bool> is_met(info.mesh_count);
  std::vector<PackPart::Omitted> lacking(info.mesh_count);
  auto next = part.segments.begin();
  for (uint32_t s = 0; s < info.segment_count; ++s) {
    const MbSegment& segment = info.segments[s];
    if (next == part.segments.end() || *next != s) {
      lacking[segment.mesh].meshlets += segment.meshlet_count;
      lacking[segment.mesh].vertices += segment.vertex_count;
      continue;
    }
    ++next;
    if (part.pages.empty() || part.pages.back() != segment.page) part.pages.push_back(segment.page);
    if (!is_met[segment.mesh]) part.omitted[segment.mesh] = lacking[segment.mesh];
    is_met[segment.mesh] = true;
  }
  PackPart::Omitted before;
  for (uint32_t mesh = 0; mesh < info.mesh_count; ++mesh) {
    if (is_met[mesh]) part.meshes.push_back(mesh);
    part.omitted[mesh].meshlets += before.meshlets;
    part.omitted[mesh].vertices += before.vertices;
    before.meshlets += lacking[mesh].meshlets;
    before.vertices += lacking[mesh].vertices;
  }
  return part;
}

uint64_t decodedVertexBytes(const Pack& pack, const MbPage& page) {
  uint64_t bytes = 0;
  for (const MbAttribute& attribute : pack.attributes(page)) {
    bytes += sizeof(float) * mbComponentCount(static_cast<MbSemantic>(attribute.semantic));
  }
  return bytes;
}

/// All but the vertices.
uint64_t decodedMeshletBytes(const MbInfo& info, const MbCounts& counts) {
  constexpr size_t kRecords = sizeof(MbMeshletDesc) + sizeof(MbBounds) + sizeof(MbMeshletLod);
  const uint64_t ids =
      (info.flags & MB_PACK_TRIANGLE_IDS) != 0 ? counts.triangles + counts.meshlets : 0;
  return kRecords * counts.meshlets + sizeof(uint32_t) * (counts.vertex_indices + ids) +
         counts.triangle_bytes;
}

uint64_t decodedPageBytes(const Pack& pack, const MbPage& page) {
  return page.counts.vertices * decodedVertexBytes(pack, page) +
         decodedMeshletBytes(pack.info(), page.counts);
}

}  // namespace

PackPart PackPart::ofPages(const Pack& pack, size_t first, size_t end) {
  const auto start_of = [&](size_t page) {
    return page < pack.pages().size() ? pack.pages()[page].first_segment
                                      : pack.info().segment_count;
  };
  std::vector<uint32_t> segments(start_of(end) - start_of(first));
  std::iota(segments.begin(), segments.end(), start_of(first));
  return partOfSegments(pack, std::move(segments));
}

PackPart PackPart::ofMeshes(const Pack& pack, std::span<const uint32_t> meshes) {
  std::vector<uint32_t> segments;
  for (const uint32_t index : meshes) {
    const MbMesh& mesh = pack.meshes()[index];
    const uint32_t* refs = pack.info().segment_refs + mesh.first_segment_ref;
    segments.insert(segments.end(), refs, refs + mesh.segment_count);
  }
  std::ranges::sort(segments);
  return partOfSegments(pack, std::move(segments));
}

std::span<const uint32_t> PackPart::segmentsIn(const MbPage& page) const {
  return {std::ranges::lower_bound(segments, page.first_segment),
          std::ranges::lower_bound(segments, page.first_segment + page.segment_count)};
}

std::vector<DecodedSize> decodedSizes(const Pack& pack) {
  std::vector<DecodedSize> sizes(pack.meshes().size());
  for (const MbPage& page : pack.pages()) {
    const uint64_t vertex_bytes = decodedVertexBytes(pack, page);
    const uint64_t meshlet_bytes = decodedMeshletBytes(pack.info(), page.counts);
    for (const MbSegment& segment : pack.segments(page)) {
      DecodedSize& size = sizes[segment.mesh];
      size.vertices += segment.vertex_count;
      size.meshlets += segment.meshlet_count;
      size.triangles += page.counts.triangles * segment.meshlet_count / page.counts.meshlets;
      size.bytes += vertex_bytes * segment.vertex_count +
                    meshlet_bytes * segment.meshlet_count / page.counts.meshlets;
    }
  }
  return sizes;
}

uint64_t directoryBytes(const MbInfo& info) {
  constexpr size_t kIndex = sizeof(uint32_t);
  return info.mesh_count * sizeof(MbMesh) + info.instance_count * (sizeof(MbInstance) + kIndex) +
         info.scene_node_count * sizeof(MbSceneNode) + info.page_count * sizeof(MbPage) +
         info.segment_count * (sizeof(MbSegment) + kIndex) + info.dependency_count * kIndex +
         info.group_count * (sizeof(MbGroup) + kIndex) + info.node_count * sizeof(MbNode) +
         info.joint_run_count * sizeof(MbJointRun) + info.meshlet_joint_count * kIndex;
}

std::vector<size_t> cutIntoRuns(std::span<const uint64_t> needs, uint64_t room) {
  std::vector<size_t> ends;
  uint64_t sum = 0;
  for (size_t i = 0; i < needs.size(); sum += needs[i++]) {
    if (sum == 0 || sum + needs[i] <= room) continue;
    ends.push_back(i);
    sum = 0;
  }
  ends.push_back(needs.size());
  return ends;
}

Unpacker::Unpacker(const PackFile& file, const MemoryBudget& memory)
    : file_(file), memory_(memory) {
  // What a decoder takes, roughly.
  constexpr uint64_t kBytesPerVertex = 112;
  constexpr uint64_t kBytesPerTriangle = 32;
  for (const MbPage& page : file.pack().pages()) {
    thread_bytes_ =
        std::max(thread_bytes_, kBytesPerVertex * page.counts.vertices +
                                    kBytesPerTriangle * page.counts.triangles +
                                    decodedPageBytes(file.pack(), page) + 2 * page.size);
  }
  threads_ = std::clamp<uint64_t>(memory.bytes / 4 / thread_bytes_, 1, threadCount());
}

uint64_t Unpacker::overhead() const {
  const MbInfo& info = file_.info();
  // The lists of a part and of its UnpackedPack.
  const uint64_t lists = info.mesh_count * (sizeof(UnpackedMesh) + 2 * sizeof(PackPart::Omitted)) +
                         info.segment_count * (3 * sizeof(uint32_t));
  return directoryBytes(info) + lists + thread_bytes_;
}

uint64_t Unpacker::roomBeside(uint64_t held) const {
  return memory_.bytes - std::min(memory_.bytes, held + (threads_ - 1) * thread_bytes_);
}

void Unpacker::forEachPage(std::span<const uint32_t> pages, const PageVisit& visit) {
  const auto visit_page = [&](size_t place) {
    std::unique_lock lock(mutex_);
    if (idle_.empty()) idle_.emplace_back(file_.pack());
    Decoder decoder = std::move(idle_.back());
    idle_.pop_back();
    lock.unlock();
    Array<uint8_t> scratch;
    visit(place, decoder, file_.pageBytes(pages[place], scratch));
    lock.lock();
    idle_.push_back(std::move(decoder));
  };
  parallelFor(pages.size(), visit_page, threads_);
}

void Unpacker::unpackByPages(const PartVisit& visit, Values values, uint64_t held) {
  std::vector<uint64_t> needs;
  for (const MbPage& page : file_.pack().pages()) {
    needs.push_back(decodedPageBytes(file_.pack(), page));
  }
  if (needs.empty()) return;
  const uint64_t beside = overhead() + held;
  requireMemory(memory_, beside + std::ranges::max(needs),
                file_.name() + ": its directory with one page");
  const uint64_t run_bytes =
      kRunBytesPerThread * threads_ + kRunBytesPerMesh * file_.info().mesh_count;
  const uint64_t room = std::min(roomBeside(beside), run_bytes);
  size_t first = 0;
  for (const size_t end : cutIntoRuns(needs, room)) {
    const PackPart part = PackPart::ofPages(file_.pack(), std::exchange(first, end), end);
    UnpackedPack unpacked = unpack(part, values);
    visit(part, unpacked);
  }
}

}  // namespace meshbake
