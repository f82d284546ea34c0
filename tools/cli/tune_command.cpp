#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "base/meshoptimizer.hpp"
#include "command.hpp"
#include "guarded_import.hpp"
#include "meshbake/figures.hpp"
#include "preview/frame_timer.hpp"
#include "settings_options.hpp"
#include "terminal.hpp"

namespace meshbake::cli {
namespace {

struct Trial {
  BakeOptions options;
  std::string strategy;
  Figures figures;
  uint64_t bytes = 0;
  double milliseconds = 0;
};

/// Every preset, strategy and cone weight, less the axes that a flag has fixed.
std::vector<Trial> makeGrid(const Arguments& arguments, const Settings& base) {
  const auto choicesOf = [](std::string_view name) { return split(findSetting(name)->value, '|'); };
  const auto vary = [&](const std::vector<Settings>& grid, std::string_view name,
                        const std::vector<std::string_view>& values) {
    if (arguments.has(name)) return grid;
    std::vector<Settings> wider;
    for (const Settings& settings : grid) {
      if (name == "cone-weight" && settings.bake.strategy != Strategy::kGrow) {
        wider.push_back(settings);
        continue;
      }
      for (const std::string_view value : values) {
        SettingsLayer layer;
        layer.set(name, value);
        layer.applyTo(wider.emplace_back(settings));
      }
    }
    return wider;
  };
  std::vector<Settings> grid = {base};
  if (!arguments.has("max-vertices") && !arguments.has("max-triangles")) {
    grid = vary(grid, "preset", choicesOf("preset"));
  }
  const std::vector<std::string_view> strategies = choicesOf("strategy");
  std::vector<std::string_view> offered = strategies;
  if (!kHasSpatialStrategy) std::erase(offered, "spatial");
  grid = vary(vary(grid, "strategy", offered), "cone-weight", {"0", "0.25", "0.5", "1"});
  std::vector<Trial> trials(grid.size());
  for (size_t i = 0; i < grid.size(); ++i) {
    trials[i].options = grid[i].bake;
    trials[i].strategy = strategies.at(static_cast<size_t>(grid[i].bake.strategy));
  }
  return trials;
}

std::vector<std::string> rowOf(const Trial& trial) {
  const BakeOptions& options = trial.options;
  const Figures& figures = trial.figures;
  return {fmt::format("{}/{}", options.max_vertices, options.max_triangles),
          trial.strategy,
          options.strategy == Strategy::kGrow ? fmt::to_string(options.cone_weight) : "-",
          formatCount(figures.meshlets),
          fmt::format("{:.0f}%", 100 * figures.triangle_fill),
          fmt::format("{:.3f}", figures.vertices_per_triangle),
          fmt::format("{:.4f}", figures.radius),
          fmt::format("{:.1f}%", 100 * figures.cone_culled),
          formatBytes(trial.bytes),
          trial.milliseconds > 0 ? fmt::format("{:.3f}", trial.milliseconds) : ""};
}

void printWinner(const Trial& trial, const std::string& model, const std::string& device) {
  std::string name;  // As a glob in a TOML string.
  for (const char letter : printable(model.substr(folderOf(model).size()))) {
    if (letter == '"') name += '\\';
    name += std::string_view("*[{\\").find(letter) == std::string_view::npos ? letter : '?';
  }
  fmt::print(
      "\nFastest on {}. For meshbake.toml:\n\n[[override]]\nmatch = \"{}\"\nmax-vertices = {}\n"
      "max-triangles = {}\nstrategy = \"{}\"\ncone-weight = {}\n",
      printable(device), name, trial.options.max_vertices, trial.options.max_triangles,
      trial.strategy, trial.options.cone_weight);
}

int runTune(const Arguments& arguments) {
  const std::string& path = arguments.operands()[0];
  const ModelSettings settings = settingsFor(arguments, path);
  std::optional<preview::FrameTimer> timer;
  if (arguments.flag("vk")) timer.emplace();
  const ImportedModel model = importGuarded(path, settings.import);
  std::ranges::for_each(model.warnings, printWarning);

  std::vector<Trial> trials = makeGrid(arguments, settings);
  std::vector<std::vector<std::string>> table = {{"limits", "strategy", "cone weight", "meshlets",
                                                  "fill", "vertices/triangle", "radius",
                                                  "cone-culled", "size", timer ? "frame ms" : ""}};
  {
    ProgressBar bar;
    for (Trial& trial : trials) {
      bar.update((table.size() - 1.0) / trials.size(), path);
      BakeResult result = bake(model.scene, trial.options);
      if (timer) trial.milliseconds = timer->milliseconds(result.pack);
      trial.bytes = result.pack.size();
      trial.figures = measure(PackFile(std::move(result.pack)));
      table.push_back(rowOf(trial));
    }
  }
  printTable(table);
  if (timer) {
    printWinner(std::ranges::min(trials, {}, &Trial::milliseconds), path, timer->deviceName());
  }
  return 0;
}

}  // namespace

Command tuneCommand() {
  return {"tune",
          "Bake a grid of limits, strategies and cone weights, and compare them",
          "MODEL",
          withSettings({{"vk", "", "Time each on the GPU, and print the fastest as settings"}}),
          {{"model.glb", "Print fill, cull rate and size side by side"},
           {"model.glb --vk --preset amd --strategy grow",
            "Find the fastest cone weight: a flag fixes its axis of the grid"}},
          runTune};
}

}  // namespace meshbake::cli
