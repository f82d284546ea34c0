// The tables of the joints' boxes and of the meshlets' joints.

#include "reader/table_reader.hpp"

namespace meshbake::reader {
namespace {

using namespace format;

class JointTables : TableReader {
 public:
  explicit JointTables(const TableReader& reader) : TableReader(reader) {}

  bool read() { return readBounds() && readRuns(); }

 private:
  /// Turns the deltas in the `count` records of one owner into joints of the mesh's skins.
  template <class JointOf>
  [[nodiscard]] bool sumJoints(uint32_t mesh, uint32_t count, const JointOf& joint_of) const {
    uint64_t joint = 0;
    for (uint32_t i = 0; i < count; ++i) {
      joint += joint_of(i);
      if (joint >= pack_.joint_limits[mesh]) return false;
      joint_of(i) = static_cast<uint32_t>(joint);
    }
    return true;
  }

  bool readBounds() {
    const Table<JointBoundsRow>& rows = tables_.get<JointBoundsRow>();
    const std::span bounds = pack_.arena.take<MbJointBounds>(rows.size);
    if (bounds.size() != rows.size || !moreFits<MeshRow>()) return false;
    info_.joint_bounds = bounds.data();
    info_.joint_bounds_count = rows.size;
    uint32_t next = 0;
    for (uint32_t m = 0; m < info_.mesh_count; ++m) {
      MbMesh& mesh = edit(info_.meshes[m]);
      mesh.joint_bounds_count = more<MeshRow>(m).joint_bounds_count;
      if (!claim<JointBoundsRow>(next, mesh.joint_bounds_count, mesh.first_joint_bounds))
        return false;
      for (uint32_t i = mesh.first_joint_bounds; i < next; ++i) {
        const JointBoundsRow row = rows[i];
        const auto corner = [&](size_t first) {
          return mbFloat3(jointBoundsSide(mesh.box_min.x, row.sides[first]),
                          jointBoundsSide(mesh.box_min.y, row.sides[first + 1]),
                          jointBoundsSide(mesh.box_min.z, row.sides[first + 2]));
        };
        bounds[i] = {row.joint_delta, corner(0), corner(3)};
      }
      const auto joint_of = [&](uint32_t i) -> uint32_t& {
        return bounds[mesh.first_joint_bounds + i].joint;
      };
      if (!sumJoints(m, mesh.joint_bounds_count, joint_of)) return false;
    }
    return next == rows.size;
  }

  bool readRuns() {
    uint32_t next_joint = 0;
    const auto read_run = [&](const JointRunRow& row, MbJointRun& run) {
      run.count = row.joint_count;
      return claim<MeshletJointRow>(next_joint, run.count, run.first);
    };
    const auto read_joint = [](const MeshletJointRow& row, uint32_t& joint) {
      joint = row.joint_delta;
      return true;
    };
    if (!readTable<JointRunRow>(info_.joint_runs, info_.joint_run_count, read_run) ||
        !readTable<MeshletJointRow>(info_.meshlet_joints, info_.meshlet_joint_count, read_joint)) {
      return false;
    }
    uint32_t next_run = 0;
    for (const MbSegment& segment : std::span(info_.segments, info_.segment_count)) {
      if (info_.meshes[segment.mesh].joint_bounds_count == 0) continue;
      uint32_t& first = edit(segment).first_joint_run;
      if (!claim<JointRunRow>(next_run, segment.meshlet_count, first)) return false;
      for (const MbJointRun& run : std::span(info_.joint_runs + first, segment.meshlet_count)) {
        const auto joint_of = [&](uint32_t i) -> uint32_t& {
          return edit(info_.meshlet_joints[run.first + i]);
        };
        if (!sumJoints(segment.mesh, run.count, joint_of)) return false;
      }
    }
    return next_run == info_.joint_run_count && next_joint == info_.meshlet_joint_count;
  }
};

}  // namespace

bool readJointTables(const TableReader& reader) {
  return JointTables(reader).read();
}

}  // namespace meshbake::reader
