#include <numeric>

#include "import/formats.hpp"
#include "import/obj/meshes.hpp"
#include "import/obj/mtl.hpp"

namespace meshbake::import {
namespace obj {
namespace {

void reportSkipped(Context& context, std::span<const Block> blocks, const Lists& lists) {
  const auto total = [&](uint32_t Block::* field) {
    return std::accumulate(blocks.begin(), blocks.end(), uint64_t{0},
                           [&](uint64_t sum, const Block& block) { return sum + block.*field; });
  };
  context.leaveOut(total(&Block::line_count), "line");
  context.leaveOut(total(&Block::point_count), "point");
  context.leaveOut(total(&Block::curve_count), "free-form shape");
  const auto odd =
      std::ranges::find_if(blocks, [](const Block& block) { return !block.unknown_word.empty(); });
  if (odd == blocks.end()) return;
  const std::string line = lineAt(context.file, odd->unknown_offset);
  if (lists.count(kPositions) == 0) {
    refuse(
        "not an OBJ file: it has no vertices, and {} begins with {}; export or download it again",
        line, quote(odd->unknown_word));
  }
  context.warn("{}: skipped the unknown statement {}, and any others", line,
               quote(odd->unknown_word));
}

}  // namespace
}  // namespace obj

void readObj(Context& context) {
  using namespace obj;
  refuseWideText(readHead(context.file));
  // Short numbers take twice the room of their text.
  const bool fits = context.mayKeep(2 * context.file.size());
  ParsedFile parsed = parse(context.file, fits ? nullptr : context.shelf.get());
  Lists lists(parsed.blocks);
  reportSkipped(context, parsed.blocks, lists);

  std::vector<std::string> libraries;
  const std::vector<MeshPlan> plans =
      planMeshes(parsed.blocks, lists.origin(), context.model.scene, libraries);
  loadMaterials(context, libraries);
  buildMeshes(context, parsed, lists, plans);
}

}  // namespace meshbake::import
