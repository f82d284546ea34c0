#pragma once

#include <memory>
#include <string>

#include "pack/lod_tables.hpp"
#include "pack/paging.hpp"

namespace meshbake {

struct PackContent {
  const Scene& scene;
  std::span<const uint32_t> matrix_ids;  ///< From findMatrixIds().
  std::span<const MeshPlan> plans;
  Pages pages;
  std::string tool_version, settings;
  uint64_t source_triangles;
  std::optional<AssemblyContent> assembly;
  std::unique_ptr<Shelf> shelf;  ///< That has the segments, or null.
};

/// Encodes the pages and then the directory, which has their sizes, and puts out the file.
void writePack(PackContent content, const BakeOptions& options, const PackOutput& output);

}  // namespace meshbake
