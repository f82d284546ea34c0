#include <fmt/format.h>

#include <optional>

#include "base/output_guard.hpp"
#include "batch/images.hpp"
#include "command.hpp"
#include "info_tables.hpp"
#include "memory_option.hpp"
#include "meshbake/export.hpp"
#include "terminal.hpp"

namespace meshbake::cli {
namespace {

/// Any other GLB is someone's model.
bool isUnpackedGlb(const std::filesystem::path& path) {
  const std::string head = headOf(path);
  return head.starts_with("glTF") &&
         head.find(R"("generator":"meshbake export")") != std::string::npos;
}

/// Without an error, level 0.
using Detail = std::optional<double>;

/// A chain with more steps, each of half the triangles, would begin past kMaxTriangles.
constexpr uint64_t kMostLevels = 30;

Detail detailFor(const PackFile& file, const PackSizes& sizes, uint64_t triangles, bool distant) {
  if (sizes.placedTriangles() <= triangles) return std::nullopt;
  const double error = sizes.errorFor(triangles, distant);
  if (const uint64_t least = sizes.placedTriangles(error, distant); least > triangles) {
    throw Error(ErrorKind::kCheckFailed,
                fmt::format("{}: its coarsest cut has {}, over --triangles {}{}", file.name(),
                            formatCount(least, "triangle"), triangles,
                            !distant && file.info().cell_count > 0 ? "; try --distant" : ""));
  }
  return error;
}

/// One for each file.
std::vector<Detail> chooseDetails(const PackFile& file, const Arguments& arguments) {
  std::vector<Detail> details = {std::nullopt};
  if (arguments.has("error")) details[0] = arguments.number("error", 0);
  if (!arguments.has("triangles") && !arguments.has("chain")) return details;

  const bool distant = arguments.flag("distant");
  const PackSizes sizes(file);
  if (arguments.has("triangles")) {
    details.clear();
    for (const uint64_t triangles : arguments.counts("triangles", 1)) {
      details.push_back(detailFor(file, sizes, triangles, distant));
    }
  }
  const auto triangles_of = [&](Detail detail) {
    return detail ? sizes.placedTriangles(*detail, distant) : sizes.placedTriangles();
  };
  for (const uint64_t length = arguments.count("chain", 1, 1, kMostLevels);
       details.size() < length;) {
    const uint64_t triangles = triangles_of(details.back());
    const double error = sizes.errorFor(triangles / 2, distant);
    if (triangles_of(error) >= triangles) {
      printWarning(fmt::format("{}: the chain ends after {}, at the coarsest cut", file.name(),
                               formatCount(details.size(), "level")));
      break;
    }
    details.emplace_back(error);
  }
  return details;
}

std::string cutText(const Scene& scene, Detail detail) {
  uint64_t stored = 0;
  uint64_t placed = 0;
  for (const Mesh& mesh : scene.meshes) stored += mesh.triangleCount();
  for (const Instance& i : scene.instances) placed += scene.meshes[i.mesh].triangleCount();
  std::string text = formatCount(stored, "triangle");
  if (placed != stored) text += fmt::format(", {} placed", formatCount(placed));
  if (detail) {
    text +=
        fmt::format("; error {}, for distances from {}", errorText(*detail), distanceText(*detail));
  }
  return text;
}

void writeGlbs(const PackFile& file, const Arguments& arguments) {
  for (const char* option : {"error", "triangles", "chain"}) {
    if (!arguments.has(option) || (file.info().flags & MB_PACK_LOD) != 0) continue;
    failUsage(
        fmt::format("{} has no LOD for --{} to cut; bake it with --lod", file.name(), option));
  }
  const std::vector<Detail> details = chooseDetails(file, arguments);
  OutputGuard guard;
  guard.addInput(file.name());
  std::vector<std::string> paths(details.size(), arguments.text("output"));
  for (size_t i = 0; i < paths.size(); ++i) {
    if (paths.size() > 1 || arguments.has("chain")) {
      paths[i].insert(paths[i].rfind('.'), fmt::format("_LOD{}", i));
    }
    guard.addOutput(paths[i], {"a GLB that unpack wrote", isUnpackedGlb});
  }
  std::vector<std::string> not_found;
  for (size_t i = 0; i < paths.size(); ++i) {
    Scene scene = details[i] && arguments.flag("distant") ? unpackDistant(file, *details[i])
                                                          : unpackScene(file, details[i]);
    not_found = findImagesBeside(file.name(), scene);
    for (const SourceImage& image : scene.images) guard.addInput(textOf(image.file));
    writeFile(paths[i], encodeGlb(scene));
    if (!isQuiet()) fmt::print("{}: {}\n", printable(paths[i]), cutText(scene, details[i]));
  }
  if (!isQuiet() && !not_found.empty()) {
    fmt::print("  without {}, such as {}; bake --images puts them beside the pack\n",
               formatCount(not_found.size(), "image"), printable(not_found[0]));
  }
}

int runUnpack(const Arguments& arguments) {
  const bool raw = arguments.has("raw");
  if (raw == arguments.has("output")) failUsage("give either -o FILE.glb or --raw DIR");
  const std::string output = arguments.text(raw ? "raw" : "output");
  const bool cuts = arguments.has("error") || arguments.has("triangles") || arguments.has("chain");
  if (arguments.has("error") && arguments.has("triangles")) {
    failUsage("give either --error or --triangles");
  }
  if (arguments.has("distant") && !cuts) {
    failUsage("--distant goes with --error, --triangles or --chain");
  }
  if (raw && cuts) {
    failUsage("--error, --triangles and --chain go with -o; --raw writes every level");
  }
  if (!raw && arguments.has("memory")) failUsage("--memory goes with --raw");
  if (!raw && extensionOf(output) != ".glb") {
    failUsage("-o writes binary glTF, so name a file that ends in .glb, not " + output);
  }
  const PackFile file(arguments.operands()[0]);
  if (!raw) {
    writeGlbs(file, arguments);
    return 0;
  }
  writeRaw(file, output, memoryFor(arguments));
  if (!isQuiet()) {
    fmt::print("{}: {} in {}\n", printable(output),
               formatCount(file.info().counts.triangles, "triangle"),
               formatCount(file.info().counts.meshlets, "meshlet"));
  }
  return 0;
}

}  // namespace

Command unpackCommand() {
  return {
      "unpack",
      "Decode a pack into a glTF model, or into plain arrays",
      "PACK",
      {{"output", "FILE",
        "Write a .glb with the scene, every attribute, and the images beside the pack", 'o'},
       {"raw", "DIR", "Write little-endian arrays and scene.json into this folder"},
       {"error", "E",
        "With -o and a pack with LOD: the coarsest cut within this error, in world units"},
       {"triangles", "LIST",
        "Or the finest cut that places at most so many; several, with commas between, make a "
        "chain"},
       {"chain", "N",
        "Write N files, NAME_LOD0.glb and so on, halving the triangles down to the coarsest cut"},
       {"distant", "",
        "With one of these: the cut seen from far outside, with merged objects and without "
        "enclosed parts"},
       memoryOption()},
      {{"model.mlpk -o unpacked.glb", "Look at what an engine will get, in any glTF viewer"},
       {"model.mlpk --raw arrays/", "Buffers for an engine that links no reader"}},
      runUnpack};
}

}  // namespace meshbake::cli
