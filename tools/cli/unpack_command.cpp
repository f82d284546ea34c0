#include <fmt/format.h>

#include "base/output_guard.hpp"
#include "batch/images.hpp"
#include "command.hpp"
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

void writeGlb(const PackFile& file, const std::string& path, std::optional<double> error,
              bool distant) {
  if (error && (file.info().flags & MB_PACK_LOD) == 0) {
    failUsage(file.name() + " has no LOD for --error to cut; bake it with --lod");
  }
  OutputGuard guard;
  guard.addInput(file.name());
  guard.addOutput(path, {"a GLB that unpack wrote", isUnpackedGlb});
  Scene scene = distant ? unpackDistant(file, *error) : unpackScene(file, error);
  const std::vector<std::string> not_found = findImagesBeside(file.name(), scene);
  for (const SourceImage& image : scene.images) guard.addInput(image.file);
  writeFile(path, encodeGlb(scene));
  uint64_t triangles = 0;
  for (const Mesh& mesh : scene.meshes) triangles += mesh.triangleCount();
  if (!isQuiet()) fmt::print("{}: {}\n", printable(path), formatCount(triangles, "triangle"));
  if (!isQuiet() && !not_found.empty()) {
    fmt::print("  without {}, such as {}; bake --images puts them beside the pack\n",
               formatCount(not_found.size(), "image"), printable(not_found[0]));
  }
}

int runUnpack(const Arguments& arguments) {
  const bool raw = arguments.has("raw");
  if (raw == arguments.has("output")) failUsage("give either -o FILE.glb or --raw DIR");
  const std::string output = arguments.text(raw ? "raw" : "output");
  std::optional<double> error;
  if (arguments.has("error")) error = arguments.number("error", 0);
  if (arguments.has("distant") && !error) failUsage("--distant goes with --error");
  if (raw && error) failUsage("--error goes with -o; --raw writes every level");
  if (!raw && extensionOf(output) != ".glb") {
    failUsage("-o writes binary glTF, so name a file that ends in .glb, not " + output);
  }
  const PackFile file(arguments.operands()[0]);
  if (!raw) {
    writeGlb(file, output, error, arguments.has("distant"));
    return 0;
  }
  writeRaw(file, output);
  if (!isQuiet()) {
    fmt::print("{}: {} in {}\n", printable(output),
               formatCount(file.info().counts.triangles, "triangle"),
               formatCount(file.info().counts.meshlets, "meshlet"));
  }
  return 0;
}

}  // namespace

Command unpackCommand() {
  return {"unpack",
          "Decode a pack into a glTF model, or into plain arrays",
          "PACK",
          {{"output", "FILE",
            "Write a .glb with the scene, every attribute, and the images beside the pack", 'o'},
           {"raw", "DIR", "Write little-endian arrays and scene.json into this folder"},
           {"error", "E",
            "With -o and a pack with LOD: the coarsest cut within this error, in world units"},
           {"distant", "",
            "With --error: the cut seen from far outside, with merged objects and without enclosed "
            "parts"}},
          {{"model.mlpk -o unpacked.glb", "Look at what an engine will get, in any glTF viewer"},
           {"model.mlpk --raw arrays/", "Buffers for an engine that links no reader"}},
          runUnpack};
}

}  // namespace meshbake::cli
