#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <set>

#include "batch/images.hpp"
#include "command.hpp"
#include "guarded_import.hpp"
#include "memory_option.hpp"
#include "meshbake/error.hpp"
#include "meshbake/import.hpp"
#include "meshbake/verify.hpp"
#include "settings_options.hpp"
#include "terminal.hpp"

namespace meshbake::cli {
namespace {

/// Where the pack refers to the copies that --images makes, so does the source from now on.
void followImageCopies(const MbInfo& info, Scene& source) {
  std::set<std::string> uris;
  for (const MbTexture& texture : std::span(info.textures, info.texture_count)) {
    uris.insert(texture.uri);
  }
  std::set<std::string> foreign = uris;
  for (const Material& material : source.materials) {
    for (const Texture& texture : material.textures) foreign.erase(texture.uri);
  }
  if (foreign.empty()) return;
  referToCopies(source, [&](const std::string& name) { return uris.contains(name); });
}

int runVerify(const Arguments& arguments) {
  const PackFile file(arguments.operands()[0]);
  const std::string model = arguments.text("source");
  const MemoryBudget memory = memoryFor(arguments);
  std::optional<Scene> source;
  if (arguments.has("source")) {
    ImportOptions options = settingsFor(arguments, model, file.info().settings).import;
    options.memory = memory;
    source = importGuarded(model, options).scene;
    followImageCopies(file.info(), *source);
  }
  const std::vector<Finding> findings = verify(file, source ? &*source : nullptr, memory);
  for (const Finding& finding : findings) printError(file.name() + ": " + describe(finding));
  if (std::ranges::count(findings, Rule::kSourceError, &Finding::rule) > 0) {
    printNote("if the bake had options for normals, tangents or colours, give the same here");
  }
  if (!findings.empty()) return static_cast<int>(ErrorKind::kCheckFailed);
  if (!isQuiet()) {
    fmt::print("{}: {}: {} in {}{}\n", printable(file.name()), styled(Style::kGreen, "ok"),
               formatCount(file.info().counts.triangles, "triangle"),
               formatCount(file.info().counts.meshlets, "meshlet"),
               source ? ", matching " + printable(model) : "");
  }
  return 0;
}

}  // namespace

Command verifyCommand() {
  return {"verify",
          "Check a pack's meshlets, bounds, cones and LOD, and compare it with its source",
          "PACK",
          withSettings({{"source", "MODEL",
                         "Check that the pack has this model's scene and each of its triangles "
                         "once, within the stated error"},
                        memoryOption()},
                       {SettingGroup::kScene, SettingGroup::kAttributes}),
          {{"model.mlpk", "Check the pack alone"},
           {"model.mlpk --source model.glb", "Also check that it is a faithful bake of the model"}},
          runVerify};
}

}  // namespace meshbake::cli
