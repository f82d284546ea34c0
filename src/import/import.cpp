#include "meshbake/import.hpp"

#include <algorithm>
#include <array>

#include "import/finish.hpp"
#include "import/formats.hpp"
#include "meshbake/error.hpp"

namespace meshbake {
namespace {

struct Format {
  std::string_view extension;
  void (*read)(import::Context&);
};

constexpr auto kFormats = std::to_array<Format>({{".obj", import::readObj},
                                                 {".gltf", import::readGltf},
                                                 {".glb", import::readGltf},
                                                 {".fbx", import::readFbx},
                                                 {".ply", import::readPly},
                                                 {".stl", import::readStl},
                                                 {".dae", import::readCollada},
                                                 {".3ds", import::read3ds},
                                                 {".3mf", import::read3mf},
                                                 {".off", import::readOff}});

const Format* formatOf(const std::filesystem::path& path) {
  const auto found = std::ranges::find(kFormats, extensionOf(path), &Format::extension);
  return found == kFormats.end() ? nullptr : &*found;
}

}  // namespace

bool isModelFile(const std::filesystem::path& path) {
  return formatOf(path) != nullptr;
}

ImportedModel importModel(const std::filesystem::path& path, const ImportOptions& options) {
  try {
    import::Context context(path, options);
    const Format* format = formatOf(path);
    if (format == nullptr)
      import::refuse(
          "not a kind of model that can be read; export it as glTF, GLB, FBX, OBJ, PLY or STL");
    import::refusePlaceholder(import::readHead(context.file));
    format->read(context);
    context.colors_are_srgb = format->read != import::readGltf && !options.linear_colors;
    import::finishScene(context);
    return std::move(context.model);
  } catch (const import::Refusal& refusal) {
    throw Error(ErrorKind::kInputOutput, fmt::format("{}: {}", textOf(path), refusal.what()));
  }
}

}  // namespace meshbake
