#include "preview/viewer.hpp"

#include <catch2/catch_test_macros.hpp>
#include <chrono>
#include <cstdlib>

#include "base/files.hpp"
#include "scenes.hpp"
#include "shapes/shapes.hpp"
#include "support/process.hpp"

using namespace meshbake;
using namespace meshbake::preview;
using namespace meshbake::test;

namespace {

/// Something that a person does, and what must follow from it.
struct Step {
  const char* name;
  std::function<void()> act;
  std::function<bool(const PanelState& before, const PanelState& now)> has_effect;
};

std::function<void()> xdotool(const std::string& words) {
  return [words] { REQUIRE(run({"sh", "-c", "xdotool " + words}).exit_code == 0); };
}

std::function<void()> drag(int button) {
  const std::string id = std::to_string(button);
  return xdotool("mousemove 700 300 mousedown " + id + " mousemove 730 310 " +
                 "mousemove 760 320 mouseup " + id);
}

std::vector<Step> steps(const std::filesystem::path& file) {
  using State = const PanelState&;
  const auto save = [file](const Array<uint8_t>& bytes) {
    return [file, bytes] { writeFile(file, bytes); };
  };
  return {
      {"open", [] {}, [](State, State now) { return now.stats.drawn.triangles > 0; }},
      {"resize", xdotool("search --name Test windowsize 900 600 windowmove 0 0 windowfocus"),
       [](State, State now) { return now.settings.size == Size{900, 600}; }},
      {"click", xdotool("mousemove 450 300 click 1"),
       [](State, State now) { return now.selection && now.selection->triangles == 2; }},
      {"orbit", drag(1),
       [](State was, State now) { return now.settings.camera.yaw < was.settings.camera.yaw; }},
      {"freeze", xdotool("key c"),
       [](State, State now) { return now.settings.frozen.has_value(); }},
      {"pan", drag(3),
       [](State was, State now) {
         return now.settings.camera.target != was.settings.camera.target;
       }},
      {"zoom", xdotool("click 4"),
       [](State was, State now) {
         return now.settings.camera.distance < was.settings.camera.distance;
       }},
      {"frame all", xdotool("key f"),
       [](State, State now) { return length(now.settings.camera.target) < 1e-3; }},
      {"hide", xdotool("key h"),
       [](State, State now) { return now.settings.hidden == std::vector{0U}; }},
      {"show all", xdotool("key u"), [](State, State now) { return now.settings.hidden.empty(); }},
      {"fly", xdotool("keydown w"),
       [](State was, State now) {
         const Camera& camera = was.settings.camera;
         return now.flies && dot(now.settings.camera.eye() - camera.eye(), camera.axes()[2]) < 0;
       }},
      {"land", xdotool("keyup w key 8"),
       [](State, State now) { return now.settings.view == View::kClay; }},
      {"look around", drag(1),
       [](State was, State now) {
         return now.settings.camera.yaw < was.settings.camera.yaw &&
                distance(now.settings.camera.eye(), was.settings.camera.eye()) < 1e-9;
       }},
      {"the source", xdotool("key f key space"),
       [](State, State now) { return !now.flies && now.stats.drawn.triangles == 1; }},
      {"the difference", xdotool("key space key equal"),
       [](State, State now) { return now.changed_share > 0.05 && now.stats.drawn.triangles == 2; }},
      {"view", xdotool("key 2"),
       [](State, State now) { return now.settings.view == View::kMeshlets; }},
      {"a broken export", save({1, 2, 3}),
       [](State, State now) { return !now.load_error.empty() && now.stats.drawn.triangles == 2; }},
      {"an export past the budget", save(bake(sceneOf({terrain(400)})).pack),
       [](State, State now) {
         return now.load_error.find("GPU memory") != std::string::npos &&
                now.stats.drawn.triangles == 2;
       }},
      {"a new export", save(bake(awkwardScene(), {.lod = true}).pack),
       [](State, State now) {
         return now.has_lod && now.load_error.empty() && now.stats.drawn.triangles > 1000;
       }},
      {"its pages, with no input", [] {},
       [](State, State now) {
         return now.stats.missing_pages == 0 && now.stats.loaded_pages > 1 && !now.is_unfinished;
       }},
      {"quit", xdotool("key q"), [](State, State) { return false; }},
  };
}

}  // namespace

TEST_CASE("The window opens, resizes, takes input and follows its file") {
  requireProgram("Xvfb");
  requireProgram("xdotool");
  const Process server({"Xvfb", "-displayfd", "1", "-noreset", "-screen", "0", "1024x768x24"});
  REQUIRE(eventually([&] { return server.output().out.ends_with('\n'); }));
  setenv("DISPLAY", (":" + std::to_string(std::stoi(server.output().out))).c_str(), 1);
  setenv("XDG_SESSION_TYPE", "x11", 1);
  unsetenv("WAYLAND_DISPLAY");

  const TempFolder folder;
  const std::filesystem::path file = folder / "model.mlpk";
  writeFile(file, bake(squareScene()).pack);
  const std::vector<Step> script = steps(file);
  size_t begun = 0;
  PanelState before;
  std::chrono::steady_clock::time_point deadline;
  const auto on_frame = [&](const PanelState& state) {
    const auto now = std::chrono::steady_clock::now();
    if (begun == 0 || script[begun - 1].has_effect(before, state)) {
      before = state;
      deadline = now + std::chrono::seconds(30);
      script[begun++].act();
    }
    if (now > deadline) FAIL("no effect of: " << script[begun - 1].name);
    return true;
  };

  Validation validation;
  runViewer({.title = "Test",
             .size = {640, 480},
             .device = validation.request(),
             .files = {file},
             .load = [&](auto&) { return Model(PackFile(file)); },
             .load_source =
                 [](auto&) {
                   Scene half = squareScene();
                   half.meshes[0].indices.resize(3);
                   return modelOf(half);
                 },
             .first_settings =
                 [](const Adapter& adapter, const Model& model) {
                   Settings settings = framing(model, {640, 480});
                   settings.path = adapter.bestPath();
                   settings.memory_budget = 1 << 20;
                   return settings;
                 },
             .on_frame = on_frame});
  CHECK(begun == script.size());
}
