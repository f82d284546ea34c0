#include "import/room.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "import/context.hpp"

namespace meshbake::import {
namespace {

/// Generated normals and tangents may give each corner a vertex.
SourceSize withShading(const SourceSize& size, const ImportOptions& options) {
  const bool makes_normals = options.normals != NormalMode::kKeep;
  if ((!makes_normals && !options.tangents) || size.vertices == 0) return size;
  const uint64_t own = (size.bytes - sizeWith(size.triangles, 0, 0).bytes) / size.vertices;
  return sizeWith(size.triangles, 3 * size.triangles,
                  own + sizeof(float) * (options.tangents ? 3 + 4 : 3));
}

SourceSize largestOf(std::span<const SourceSize> sizes) {
  return std::ranges::max(sizes, {}, &SourceSize::bytes);
}

SourceSize largestNode(const Scene& scene, std::span<const SourceSize> sizes) {
  SourceSize largest = largestOf(sizes);
  if (sizes.size() != scene.meshes.size()) return largest;
  std::set<std::pair<uint32_t, uint32_t>> seen;
  std::map<uint32_t, SourceSize> sums;
  for (const Instance& instance : scene.instances) {
    if (!seen.emplace(instance.node, instance.mesh).second) continue;
    const SourceSize& own = sizes[instance.mesh];
    SourceSize& sum = sums[instance.node];
    sum = {sum.vertices + own.vertices, sum.triangles + own.triangles, sum.bytes + own.bytes};
    if (sum.bytes > largest.bytes) largest = sum;
  }
  return largest;
}

}  // namespace

SourceSize sizeWith(uint64_t triangles, uint64_t vertices, uint64_t vertex_bytes) {
  return {vertices, triangles, 3 * sizeof(uint32_t) * triangles + vertex_bytes * vertices};
}

void requireRoom(const Context& context, uint64_t bytes, std::string_view mesh,
                 const std::function<std::vector<SourceSize>()>& most_sizes) {
  if (bytes <= context.options.memory.limit()) return;
  const std::string subject = fmt::format("{}: {}", textOf(context.file.path()), mesh);
  std::vector<SourceSize> sizes = most_sizes();
  for (SourceSize& size : sizes) size = withShading(size, context.options);
  try {
    requireMemory(context.options.memory, bytes, subject);
  } catch (const Error& error) {
    MeshTooLarge refusal(error);
    refusal.subject = subject;
    refusal.reading_bytes = bytes;
    refusal.largest_mesh = largestOf(sizes);
    refusal.largest_node = largestNode(context.model.scene, sizes);
    throw MeshTooLarge(refusal);
  }
}

}  // namespace meshbake::import
