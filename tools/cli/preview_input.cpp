#include "preview_input.hpp"

#include <fmt/format.h>

#include "guarded_import.hpp"
#include "import/root.hpp"
#include "meshbake/error.hpp"
#include "platform/paths.hpp"
#include "settings_options.hpp"
#include "terminal.hpp"

namespace meshbake::cli {
namespace {

namespace fs = std::filesystem;
using preview::ImageSources;
using preview::Materials;
using preview::Model;

ImportedModel importFor(const ModelSettings& settings, const fs::path& path,
                        std::vector<fs::path>& files) {
  ImportedModel model = importGuarded(textOf(path), settings.import);
  files.insert(files.end(), model.files.begin(), model.files.end());
  if (!settings.file.empty()) files.emplace_back(settings.file);
  return model;
}

/// The model in a pack's folder that has its name, or nothing.
fs::path modelBeside(const fs::path& pack, const fs::path& root) {
  fs::path found;
  std::error_code unreadable;
  for (const auto& entry : fs::directory_iterator(pack.parent_path() / ".", unreadable)) {
    const fs::path path = pack.parent_path() / entry.path().filename();
    if (path.stem() != pack.stem() || !isModelFile(path)) continue;
    if ((found.empty() || path < found) && import::Root(pack, root).reaches(path)) found = path;
  }
  return found;
}

/// Those beside the pack, and the others from its model.
ImageSources imagesOfPack(const Arguments& arguments, const PackFile& file,
                          std::vector<fs::path>& files) {
  const fs::path pack = arguments.operands()[0];
  const auto from = [&](const fs::path& model) {
    return preview::imagesOf(importFor(settingsFor(arguments, model), model, files).scene);
  };
  return preview::imagesBeside(pack, file.pack(), arguments.text("root"), [&]() -> ImageSources {
    if (arguments.has("source")) return from(arguments.text("source"));
    const fs::path model = modelBeside(pack, arguments.text("root"));
    if (model.empty()) {
      printNote(
          fmt::format("{}: not all its images are beside it; name its model with --source, "
                      "or bake it with --images",
                      pack.string()));
      return {};
    }
    try {
      printNote(fmt::format("{}: taking images from {}", pack.string(), model.string()));
      return from(model);
    } catch (const Error& error) {
      printWarning(error.what());
      return {};
    }
  });
}

Model modelWith(const Arguments& arguments, PackFile file, const ImageSources& images,
                std::vector<fs::path>& files) {
  for (const auto& [uri, image] : images) {
    if (!image.embedded && !image.file.empty()) files.push_back(image.file);
  }
  auto materials = std::make_shared<Materials>(file.pack(), images);
  return Model(std::move(file), arguments.count("copies", 1, 1, preview::kMaxPlacements),
               std::move(materials));
}

}  // namespace

Model loadInput(const Arguments& arguments, Images images, std::vector<fs::path>& files) {
  const fs::path input = arguments.operands()[0];
  const auto finish = [&](PackFile file, const ImageSources& sources) {
    Model model = modelWith(arguments, std::move(file), sources, files);
    if (images == Images::kDecode) printWarnings(input.string(), model.materials().problems());
    return model;
  };
  ImageSources sources;
  if (!isModelFile(input)) {
    PackFile file(input);
    if (images == Images::kDecode) sources = imagesOfPack(arguments, file, files);
    return finish(std::move(file), sources);
  }
  const ModelSettings settings = settingsFor(arguments, input);
  const ImportedModel model = importFor(settings, input, files);
  BakeResult baked = bake(model.scene, settings.bake);
  printWarnings(input.string(), model.warnings);
  printWarnings(input.string(), baked.warnings);
  if (images == Images::kDecode) sources = preview::imagesOf(model.scene);
  return finish(PackFile(std::move(baked.pack), input.string()), sources);
}

bool hasSource(const Arguments& arguments) {
  return arguments.has("source") || isModelFile(arguments.operands()[0]);
}

Model loadSource(const Arguments& arguments, std::vector<fs::path>& files) {
  const fs::path path = arguments.text("source", arguments.operands()[0]);
  const std::string& input = arguments.operands()[0];
  const std::string recorded = isModelFile(input) ? "" : PackFile(input).info().settings;
  const Scene scene = importFor(settingsFor(arguments, path, recorded), path, files).scene;
  const BakeOptions exact = {.lossless = true, .compression = Compression::kNone};
  return modelWith(arguments, PackFile(bake(scene, exact).pack, path.string()),
                   preview::imagesOf(scene), files);
}

}  // namespace meshbake::cli
