#include "pack/lod_tables.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "base/repeats.hpp"
#include "pack/hierarchy.hpp"

namespace meshbake {
namespace {

using namespace format;

class LodTableWriter {
 public:
  LodTableWriter(Directory& directory, std::span<const std::span<Segment>> pages)
      : directory_(directory),
        groups_(directory.table<GroupRow>()),
        pages_(pages),
        needs_(pages.size()) {}

  std::vector<uint32_t> write(const std::optional<AssemblyContent>& assembly) {
    std::vector<uint32_t> first_groups = addGroups();
    if (assembly) addAssembly(*assembly);
    linkSources(assembly ? assembly->first_cell : MB_NONE);
    for (size_t p = 0; p < pages_.size(); ++p) {
      std::vector<uint32_t>& pages = needs_[p];
      dropRepeats(pages);
      directory_.table<PageRow>()[p].dependency_count = static_cast<uint32_t>(pages.size());
      for (const uint32_t page : pages) directory_.table<DependencyRow>().push_back({page});
    }
    return first_groups;
  }

 private:
  static uint64_t keyOf(uint32_t mesh, uint32_t id) { return uint64_t{mesh} << 32 | id; }

  /// The page of one row may be loaded only after that of another.
  void need(uint32_t row, uint32_t earlier_row) {
    std::vector<uint32_t>& pages = needs_[page_of_[row]];
    const uint32_t page = page_of_[earlier_row];
    if (page != page_of_[row] && (pages.empty() || pages.back() != page)) pages.push_back(page);
  }

  std::vector<uint32_t> addGroups() {
    std::vector<MeshRow>& meshes = directory_.table<MeshRow>();
    std::vector<std::vector<GroupRun>> runs(meshes.size());
    std::vector<uint32_t> first_groups;
    std::vector<uint32_t> ids;
    for (uint32_t p = 0; p < pages_.size(); ++p) {
      first_groups.push_back(static_cast<uint32_t>(groups_.size()));
      for (const Segment& s : pages_[p]) {
        runs[s.mesh].push_back({static_cast<uint32_t>(groups_.size()),
                                static_cast<uint32_t>(s.groups.size()), s.depth});
        directory_.addRows(s.groups);
        for (const uint32_t id : s.group_ids) {
          if (id >= leads_.size()) leads_.resize(size_t{id} + 1);
          rows_[keyOf(s.mesh, id)] = leads_[id] = static_cast<uint32_t>(ids.size());
          ids.push_back(id);
        }
      }
      page_of_.resize(groups_.size(), p);
    }
    for (uint32_t row = 0; row < ids.size(); ++row) {
      directory_.table<More<GroupRow>>().push_back({leads_[ids[row]] - row});
      need(leads_[ids[row]], row);
    }
    for (size_t m = 0; m < runs.size(); ++m) {
      meshes[m].root_node = appendHierarchy(groups_, runs[m], directory_.table<MbNode>());
    }
    return first_groups;
  }

  void addAssembly(const AssemblyContent& assembly) {
    directory_.need(kNeedAssembly);
    directory_.table<AssemblyRow>() = {{assembly.origin}};
    for (const uint32_t material : assembly.materials)
      directory_.table<AssemblyMeshRow>().push_back({material});
    directory_.addRows(assembly.cells);
    uint32_t last = MB_NONE;
    for (const uint32_t cell : assembly.instance_cells) {
      directory_.table<InstanceCellRow>().push_back({cell - std::exchange(last, cell)});
    }
  }

  /// A group may replace what was made from it only if all of that is there to be replaced.
  void linkSources(uint32_t first_cell) {
    std::vector<CellRow>& cells = directory_.table<CellRow>();
    std::vector<std::pair<uint32_t, uint32_t>> cell_needs;
    for (const std::span<Segment>& page : pages_) {
      for (Segment& segment : page) {
        uint32_t* source = segment.sources.data();
        for (size_t g = 0; g < segment.groups.size(); ++g) {
          const uint32_t lead = leads_[segment.group_ids[g]];
          for (const uint32_t* end = source + segment.groups[g].meshlet_count; source != end;
               ++source) {
            if (*source == MB_NONE) continue;
            if (const uint32_t cell = *source - first_cell;
                first_cell != MB_NONE && cell < cells.size()) {
              cells[cell].lead = std::max(cells[cell].lead, lead);
              cell_needs.emplace_back(cell, lead);
              *source = static_cast<uint32_t>(groups_.size()) + cell;
            } else {
              *source = rows_.at(keyOf(segment.mesh, *source));
              need(*source, lead);
            }
          }
        }
      }
    }
    for (const auto& [cell, row] : cell_needs) need(cells[cell].lead, row);
  }

  Directory& directory_;
  const std::vector<GroupRow>& groups_;
  std::span<const std::span<Segment>> pages_;
  std::unordered_map<uint64_t, uint32_t> rows_;  ///< By mesh and group ID.
  std::vector<uint32_t> leads_;                  ///< Per group ID, its last row.
  std::vector<uint32_t> page_of_;                ///< Per row.
  std::vector<std::vector<uint32_t>> needs_;     ///< Per page.
};

}  // namespace

std::vector<uint32_t> addLodTables(Directory& directory, std::span<const std::span<Segment>> pages,
                                   const std::optional<AssemblyContent>& assembly) {
  return LodTableWriter(directory, pages).write(assembly);
}

}  // namespace meshbake
