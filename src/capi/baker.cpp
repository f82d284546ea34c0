// The functions of baker.h. No exception leaves them.

#include "meshbake/baker.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <new>

#include "base/files.hpp"
#include "base/hosted.hpp"
#include "base/values.hpp"
#include "capi/arrays.hpp"
#include "meshbake/error.hpp"
#include "settings/flags.hpp"
#include "settings/settings.hpp"

struct MbBaker {
  meshbake::SettingsLayer layer;
  std::filesystem::path root;
  meshbake::MemoryBudget memory;
  uint32_t threads = 0;
  MbProgress progress = nullptr;
  void* user = nullptr;
  std::atomic<bool> cancelled = false;
  meshbake::Scene scene;

  meshbake::BakeResult result;
  std::vector<std::filesystem::path> inputs;  ///< Of `result`.
  const char* error = "";
  std::string error_text;
};

namespace meshbake::capi {
namespace {

template <class Work>
MbBakeStatus attempt(MbBaker& baker, const Work& work) noexcept {
  const auto fail = [&](MbBakeStatus status, const char* text) {
    baker.error_text = withFlagNames(text);
    baker.error = baker.error_text.c_str();
    return status;
  };
  try {
    try {
      baker.error = "";
      work();
      return MB_BAKE_OK;
    } catch (const Cancelled&) {
      return fail(MB_BAKE_CANCELLED, "the bake was cancelled");
    } catch (const Error& error) {
      return fail(
          error.kind() == ErrorKind::kUsage ? MB_BAKE_ERROR_USAGE : MB_BAKE_ERROR_INPUT_OUTPUT,
          error.what());
    } catch (const std::bad_alloc&) {
      throw;
    } catch (const std::exception& error) {
      return fail(MB_BAKE_ERROR_INPUT_OUTPUT, error.what());
    }
  } catch (...) {
    baker.error = "out of memory";
    return MB_BAKE_ERROR_OUT_OF_MEMORY;
  }
}

std::filesystem::path pathOf(const char* text, const char* name) {
  requireGiven(text, name);
  return reinterpret_cast<const char8_t*>(text);
}

void setOption(MbBaker& baker, const char* name, const char* value) {
  requireGiven(name, "name");
  requireGiven(value, "value");
  if (std::string_view(name) == "root") {
    baker.root = pathOf(value, "value");
    return;
  }
  if (std::string_view(name) == "memory") {
    const uint64_t bytes = parseBytes(value);
    baker.memory = bytes == 0 ? MemoryBudget() : MemoryBudget{bytes};
    return;
  }
  if (const Setting* setting = findSetting(name);
      setting != nullptr &&
      (setting->group == SettingGroup::kBatch || setting->group == SettingGroup::kBudgets ||
       setting->name == "images")) {
    throw Error(ErrorKind::kUsage, fmt::format("{}: only the command line has this setting", name));
  }
  baker.layer.set(name, value);
}

/// `work` takes the settings and the progress, and returns the result.
template <class Work>
MbBakeStatus runBake(MbBaker& baker, const Work& work) {
  return attempt(baker, [&] {
    baker.result = {};
    baker.inputs.clear();
    Progress progress;
    if (baker.progress != nullptr)
      progress = [&](double done) { baker.progress(baker.user, done); };
    BakeResult result;
    runHosted(baker.threads, baker.cancelled, [&] {
      Settings settings;
      baker.layer.applyTo(settings);
      settings.bake.import_settings = describeImport(settings.import);
      settings.import.memory = settings.bake.memory = baker.memory;
      result = work(settings, progress);
    });
    for (std::string& warning : result.warnings) warning = withFlagNames(warning);
    baker.result = std::move(result);
  });
}

BakeResult bakeFile(MbBaker& baker, const char* path, Settings& settings,
                    const Progress& progress) {
  settings.import.root = baker.root;
  ImportedModel model = importModel(pathOf(path, "path"), settings.import);
  baker.inputs = std::move(model.files);
  for (const SourceImage& image : model.scene.images) baker.inputs.push_back(image.file);
  BakeResult result = bake(model.scene, settings.bake, progress);
  result.warnings.insert(result.warnings.begin(), model.warnings.begin(), model.warnings.end());
  return result;
}

/// Completes a scene for one bake, and then puts it back as it was.
class CompletedScene {
 public:
  explicit CompletedScene(Scene& scene)
      : scene_(scene), instances_(scene.instances), material_count_(scene.materials.size()) {}
  ~CompletedScene() {
    scene_.instances = std::move(instances_);
    scene_.materials.resize(material_count_);
  }
  CompletedScene(const CompletedScene&) = delete;
  CompletedScene& operator=(const CompletedScene&) = delete;

  const Scene& complete() {
    for (uint32_t m = 0; instances_.empty() && m < scene_.meshes.size(); ++m)
      scene_.instances.push_back({scene_.meshes[m].name, m, MB_NONE});
    for (Instance& instance : scene_.instances) {
      if (instance.material == MB_NONE) {
        instance.material = static_cast<uint32_t>(material_count_);
        scene_.materials.resize(material_count_ + 1);
      } else if (instance.material >= material_count_) {
        instance.material = MB_NONE;  // So that it is refused, and not taken for the plain one.
      }
    }
    return scene_;
  }

 private:
  Scene& scene_;
  std::vector<Instance> instances_;
  size_t material_count_;
};

BakeResult bakeArrays(MbBaker& baker, const Settings& settings, const Progress& progress) {
  Settings without_import = settings;
  without_import.import = {};
  for (const Setting& setting : allSettings()) {
    if (setting.show == nullptr || setting.show(settings) == setting.show(without_import)) continue;
    throw Error(ErrorKind::kUsage,
                fmt::format("{}: this acts on import, so arrays cannot have it", setting.name));
  }
  return bake(CompletedScene(baker.scene).complete(), settings.bake, progress);
}

void writePack(const MbBaker& baker, const std::filesystem::path& path) {
  if (baker.result.pack.empty()) throw Error(ErrorKind::kUsage, "there is no pack; bake one first");
  for (const std::filesystem::path& input : baker.inputs) {
    if (std::error_code unknown; !std::filesystem::equivalent(input, path, unknown)) continue;
    throw Error(
        ErrorKind::kUsage,
        fmt::format("{}: the bake reads this file; write the pack elsewhere", path.string()));
  }
  writeFile(path, baker.result.pack);
}

}  // namespace
}  // namespace meshbake::capi

using namespace meshbake;
using namespace meshbake::capi;

const char* mbBakerVersion() {
  return version().data();  // NOLINT(bugprone-suspicious-stringview-data-usage): it is a literal.
}

MbBaker* mbCreateBaker() {
  return new (std::nothrow) MbBaker();
}

void mbDestroyBaker(MbBaker* baker) {
  delete baker;
}

const char* mbBakerError(const MbBaker* baker) {
  return baker->error;
}

MbBakeStatus mbSetOption(MbBaker* baker, const char* name, const char* value) {
  return attempt(*baker, [&] { setOption(*baker, name, value); });
}

void mbSetThreads(MbBaker* baker, uint32_t threads) {
  baker->threads = threads;
}

void mbSetProgress(MbBaker* baker, MbProgress progress, void* user) {
  baker->progress = progress;
  baker->user = user;
}

void mbCancelBake(MbBaker* baker) {
  baker->cancelled = true;
}

MbBakeStatus mbAddMesh(MbBaker* baker, const MbMeshArrays* mesh) {
  return attempt(*baker, [&] {
    requireGiven(mesh, "mesh");
    runHosted(baker->threads, baker->cancelled,
              [&] { baker->scene.meshes.push_back(copyMesh(*mesh)); });
  });
}

MbBakeStatus mbAddMaterial(MbBaker* baker, const MbMaterial* material, const MbTexture* textures) {
  return attempt(*baker, [&] {
    requireGiven(material, "material");
    baker->scene.materials.push_back(copyMaterial(*material, textures));
  });
}

MbBakeStatus mbAddSkin(MbBaker* baker, const MbSkin* skin, const MbJoint* joints) {
  return attempt(*baker, [&] {
    requireGiven(skin, "skin");
    baker->scene.skins.push_back(copySkin(*skin, joints));
  });
}

MbBakeStatus mbAddInstance(MbBaker* baker, const char* name, uint32_t mesh, uint32_t material,
                           uint32_t skin, const double matrix[16]) {
  return attempt(*baker, [&] {
    baker->scene.instances.push_back({textOrEmpty(name), mesh, material, skin, copyMatrix(matrix)});
  });
}

MbBakeStatus mbBakeFile(MbBaker* baker, const char* path) {
  return runBake(*baker, [&](Settings& settings, const Progress& progress) {
    return bakeFile(*baker, path, settings, progress);
  });
}

MbBakeStatus mbBakeArrays(MbBaker* baker) {
  return runBake(*baker, [&](const Settings& settings, const Progress& progress) {
    return bakeArrays(*baker, settings, progress);
  });
}

const uint8_t* mbBakedPack(const MbBaker* baker, size_t* size) {
  *size = baker->result.pack.size();
  return *size != 0 ? baker->result.pack.data() : nullptr;
}

MbBakeStatus mbWritePack(MbBaker* baker, const char* path) {
  return attempt(*baker, [&] { capi::writePack(*baker, pathOf(path, "path")); });
}

const char* mbBakeWarning(const MbBaker* baker, uint32_t index) {
  const std::vector<std::string>& warnings = baker->result.warnings;
  return index < warnings.size() ? warnings[index].c_str() : nullptr;
}
