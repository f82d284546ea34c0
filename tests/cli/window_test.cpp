#include "cli/project.hpp"

namespace meshbake::test {

TEST_CASE("in a Wayland session, a driver that draws only to X11 gets a window there",
          "[unsanitized]") {
  requireProgram("weston");
  requireProgram("Xvfb");
  Project project;
  project.write("a.obj", gridObj(2));
  const std::string runtime = "XDG_RUNTIME_DIR=" + project.path().string();
  const Process wayland(
      {"weston", "--backend=headless-backend.so", "--socket=display", "--no-config"},
      {project.path(), {runtime}});
  const Process x11({"Xvfb", "-displayfd", "1", "-noreset"});
  REQUIRE(eventually(
      [&] { return project.stamp("display").exists() && x11.output().out.ends_with('\n'); }));

  const Process preview(
      {meshbakePath(), "preview", "--vk", "a.obj", "--size", "64x64", "--device", "llvmpipe"},
      {project.path(),
       {runtime, "WAYLAND_DISPLAY=display", "XDG_SESSION_TYPE=wayland",
        "DISPLAY=:" + std::to_string(std::stoi(x11.output().out)),
        std::string("VK_DRIVER_FILES=") + MESHBAKE_VULKAN_DATA "/icd.d"}});
  const auto says = [&](const char* text) {
    return preview.output().err.find(text) != std::string::npos;
  };
  REQUIRE(eventually([&] { return says("drawing on") || says("error: "); }));
  CHECK_THAT(preview.output().err, ContainsSubstring("drawing on"));
}

}  // namespace meshbake::test
