#include <cstdlib>

#include "base/files.hpp"
#include "base/printable.hpp"
#include "meshbake/error.hpp"
#include "settings/settings_file.hpp"

// A meshbake.toml is refused as wrong usage, or gives settings that the baker takes.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace meshbake;
  std::vector<Settings> results;
  try {
    SettingsFile file(asText({data, size}), "meshbake.toml");
    for (const char* model : {"a.obj", "props/deep/a b.fbx", "../a.glb"}) {
      Settings& settings = results.emplace_back();
      for (const SettingsLayer* layer : file.layersFor(model)) layer->applyTo(settings);
    }
  } catch (const Error& error) {
    const std::string message = printable(error.what());
    if (error.kind() != ErrorKind::kUsage || !message.starts_with("meshbake.toml:")) std::abort();
  }
  for (const Settings& settings : results) checkOptions(settings.bake);
  return 0;
}
