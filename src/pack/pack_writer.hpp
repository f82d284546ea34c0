#pragma once

#include <string>

#include "pack/lod_tables.hpp"
#include "pack/page_sink.hpp"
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
};

/// Writes the directory and the pages, and gives the file to the sink.
void writePack(PackContent content, const BakeOptions& options, PageSink& sink);

}  // namespace meshbake
