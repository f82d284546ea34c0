// The groups' leads, and the assembly.

#include <cmath>

#include "reader/table_reader.hpp"

namespace meshbake::reader {
namespace {

using namespace format;

class LodTableReader : TableReader {
 public:
  explicit LodTableReader(const TableReader& reader) : TableReader(reader) {}

  bool read() { return readAssembly() && readLeads() && readMembers(); }

 private:
  bool readAssembly() {
    const uint32_t count = tables_.get<AssemblyMeshRow>().size;
    const uint32_t cells = tables_.get<CellRow>().size;
    if (count == 0) return cells == 0;
    if (cells == 0 || count > info_.mesh_count || tables_.get<AssemblyRow>().size != 1 ||
        (info_.flags & MB_PACK_LOD) == 0) {
      return false;
    }
    const auto [x, y, z] = tables_.get<AssemblyRow>()[0].origin;
    uint32_t mesh = info_.mesh_count - count;
    const auto placed = [&](const MbInstance& instance) { return instance.mesh >= mesh; };
    if (!std::isfinite(x + y + z) ||
        std::any_of(info_.instances, info_.instances + info_.instance_count, placed)) {
      return false;
    }
    return readTable<AssemblyMeshRow>(
        info_.assembly_instances, info_.assembly_instance_count,
        [&](const AssemblyMeshRow& row, MbInstance& out) {
          const MbMesh& own = info_.meshes[mesh];
          out = {own.name, mesh,   row.material,
                 MB_NONE,  0,      {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, x, y, z, 1},
                 MB_NONE,  0,      0,
                 0,        MB_NONE};
          ++mesh;
          return (own.flags & (MB_MESH_SKINNED | MB_MESH_MORPHED)) == 0 &&
                 row.material < info_.material_count;
        });
  }

  /// The array of groups has room for the cells after them.
  bool readLeads() {
    const uint32_t rows = info_.group_count;
    const Table<CellRow>& cells = tables_.get<CellRow>();
    const std::span leads = pack_.arena.take<uint32_t>(size_t{rows} + cells.size);
    if (pack_.arena.result() != MB_OK || !moreFits<GroupRow>()) return false;
    info_.group_leads = leads.data();
    for (uint32_t g = 0; g < rows; ++g) {
      const uint32_t distance = more<GroupRow>(g).lead_distance;
      if (distance >= rows - g || more<GroupRow>(g + distance).lead_distance != 0) return false;
      leads[g] = g + distance;
    }
    return readTable<CellRow>(info_.cells, info_.cell_count, [&](const CellRow& row, MbCell& cell) {
      if (row.lead >= rows) return false;
      const MbGroup& lead = info_.groups[row.lead];
      cell.group = info_.group_count++;
      leads[cell.group] = cell.group;
      edit(info_.groups[cell.group]) = {row.center, row.radius, row.error, row.level,
                                        lead.mesh,  lead.page,  0,         0};
      return true;
    });
  }

  /// Sorts the instances by cell, with those of none last.
  bool readMembers() {
    const Table<InstanceCellRow>& rows = tables_.get<InstanceCellRow>();
    if (rows.size != (info_.cell_count == 0 ? 0 : info_.instance_count)) return false;
    const std::span members = pack_.arena.take<uint32_t>(rows.size);
    if (pack_.arena.result() != MB_OK) return false;
    info_.cell_members = members.data();
    uint32_t cell = MB_NONE;
    for (uint32_t i = 0; i < info_.instance_count; ++i) {
      cell += i < rows.size ? rows[i].cell_delta : 0;
      if (cell != MB_NONE && cell >= info_.cell_count) return false;
      edit(info_.instances[i]).cell = cell;
      if (cell != MB_NONE) ++edit(info_.cells[cell]).member_count;
    }
    uint32_t next = 0;
    for (const MbCell& each : std::span(info_.cells, info_.cell_count)) {
      edit(each).first_member = next;
      next += each.member_count;
      edit(each).member_count = 0;
    }
    for (uint32_t i = 0; i < rows.size; ++i) {
      const uint32_t own = info_.instances[i].cell;
      members[own == MB_NONE
                  ? next++
                  : info_.cells[own].first_member + edit(info_.cells[own]).member_count++] = i;
    }
    return true;
  }
};

}  // namespace

bool readLodTables(const TableReader& reader) {
  return LodTableReader(reader).read();
}

}  // namespace meshbake::reader
