#include "base/shelf.hpp"

#include <fmt/format.h>

#include "base/values.hpp"
#include "meshbake/error.hpp"

namespace meshbake {
namespace {

template <class Visit>
void forEachArray(Mesh& mesh, const Visit& visit) {
  visit(mesh.positions);
  visit(mesh.indices);
  visit(mesh.triangle_ids);
  for (Attribute& attribute : mesh.attributes) visit(attribute.values);
}

}  // namespace

Shelf::Place Shelf::append(std::span<const uint8_t> bytes) {
  if (bytes.empty()) return {};
  std::call_once(opened_, [&] {
    file_.emplace(
        beside_.empty() ? std::filesystem::temp_directory_path() : scratchFolderFor(beside_),
        beside_);
  });
  return {file_->append(bytes), bytes.size()};
}

void Shelf::read(uint64_t offset, std::span<uint8_t> out) const {
  if (!out.empty()) file_->read(offset, out);
}

void shelveMesh(Mesh& mesh, const std::shared_ptr<Shelf>& shelf) {
  const SourceSize size = sizeOf(mesh);
  std::vector<Shelf::Place> places;
  forEachArray(mesh, [&](auto& array) { places.push_back(shelf->put(array)); });
  mesh.stored = std::make_shared<StoredMesh>(size, [shelf, places](Mesh& out) {
    const Shelf::Place* place = places.data();
    forEachArray(out, [&](auto& array) { shelf->get(*place++, array); });
  });
}

void dropArrays(Mesh& mesh, std::function<void(Mesh&)> read) {
  mesh.stored = std::make_shared<StoredMesh>(sizeOf(mesh), std::move(read));
  forEachArray(mesh, []<class Vector>(Vector& array) { array = Vector(); });
}

void requireMemory(const MemoryBudget& budget, uint64_t bytes, std::string_view subject) {
  if (bytes <= budget.limit()) return;
  // Three digits are printed, so a budget of that size is sure to do.
  const uint64_t enough = bytes + bytes / 100;
  throw Error(ErrorKind::kInputOutput,
              fmt::format("{} needs about {} of memory, and may take {}; raise BakeOptions::memory "
                          "or split it",
                          subject, formatBytes(enough), formatBytes(budget.limit())));
}

}  // namespace meshbake
