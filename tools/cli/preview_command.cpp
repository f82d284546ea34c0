#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <optional>

#include "base/output_guard.hpp"
#include "command.hpp"
#include "meshbake/error.hpp"
#include "platform/paths.hpp"
#include "preview/benchmark.hpp"
#include "preview/picture.hpp"
#include "preview/rasterizer.hpp"
#include "preview/viewer.hpp"
#include "preview_input.hpp"
#include "settings_options.hpp"
#include "terminal.hpp"

namespace meshbake::cli {
namespace {

namespace fs = std::filesystem;
using preview::Adapter;
using preview::Model;
using preview::Path;

std::string choicesOf(const auto& names) {
  return fmt::format("{}", fmt::join(names, "|"));
}

preview::Size sizeOf(const Arguments& arguments) {
  const std::string text =
      arguments.text("size", arguments.flag("bench") ? "1920x1080" : "1280x720");
  const auto sides = split(text, 'x');
  try {
    if (sides.size() == 2) {
      return {static_cast<uint32_t>(parseCount(sides[0], 1, preview::kMaxImageSide)),
              static_cast<uint32_t>(parseCount(sides[1], 1, preview::kMaxImageSide))};
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the message below says it all.
  }
  failUsage(fmt::format("--size takes WIDTHxHEIGHT, each from 1 to {}, not '{}'",
                        preview::kMaxImageSide, text));
}

/// All but the camera's place and the path.
preview::Settings settingsOf(const Arguments& arguments) {
  preview::Settings settings{
      .size = sizeOf(arguments),
      .view = static_cast<preview::View>(arguments.choice("view")),
      .culling = arguments.flag("no-cull") ? preview::kNoCulling : preview::Culling{},
      .pixel_error = static_cast<float>(arguments.number("pixel-error", 1, 0, 1e6)),
      .compute_rasterizer = !arguments.flag("no-compute-raster"),
      .coarse_shading = arguments.flag("coarse-shading"),
      .memory_budget = arguments.bytes("memory-budget", 0)};
  if (arguments.has("error")) settings.forced_error = arguments.number("error", 0);
  settings.pose.bend.x = static_cast<float>(glm::radians(arguments.number("bend", 0, -180, 180)));
  if (arguments.has("morph")) {
    settings.pose.morph_weights = {static_cast<float>(arguments.number("morph", 0, -1, 1))};
  }
  preview::Camera& camera = settings.camera;
  camera.yaw = glm::radians(arguments.number("yaw", glm::degrees(camera.yaw), -360, 360));
  camera.pitch = glm::radians(arguments.number("pitch", glm::degrees(camera.pitch), -90, 90));
  return settings;
}

preview::Settings framed(const Arguments& arguments, const Model& model) {
  preview::Settings settings = settingsOf(arguments);
  std::vector<float>& weights = settings.pose.morph_weights;
  if (!weights.empty()) weights = std::vector(model.info().morph_target_count, weights[0]);
  settings.camera.frame(model.box(), settings.size);
  settings.camera.distance /= arguments.number("zoom", 1, 1e-3, 1e6);
  return settings;
}

preview::Settings framedFor(const Arguments& arguments, const Adapter& adapter,
                            const Model& model) {
  preview::Settings settings = framed(arguments, model);
  settings.path =
      static_cast<Path>(arguments.choice("path", static_cast<size_t>(adapter.bestPath())));
  checkSupport(adapter, settings);
  if (!arguments.flag("bench")) {
    printNote(fmt::format("drawing on {} by the {} path", adapter.name, nameOf(settings.path)));
  }
  return settings;
}

void printBenchmark(const Arguments& arguments, const preview::Device& device, const Model& model) {
  const preview::Settings base = framedFor(arguments, device.adapter(), model);
  preview::Benchmark benchmark(device, model, base.size);
  const uint64_t triangles = instancedTriangles(model);
  fmt::print("{}, {}x{}: {} triangles in {} instances\n", printable(device.adapter().name),
             base.size.width, base.size.height, formatCount(triangles),
             formatCount(model.shownInstances()));

  std::vector<std::vector<std::string>> rows = {{"Path", "Culling", "Outside ms", "Inside ms",
                                                 "Mean ms", "Worst ms", "Jump ms", "Speed",
                                                 "CPU ms", "Triangles", "GPU MB"}};
  double first = 0;
  const auto add = [&](Path path, const char* what, const preview::TourTime& time) {
    const auto ms = [](double value) { return fmt::format("{:.2f}", value); };
    if (first == 0) first = time.milliseconds();
    if (time.pixel_error > base.pixel_error) {
      printWarning(fmt::format("{}, {}: to fit the memory, the pixel error was raised to {:.2f}",
                               nameOf(path), what, time.pixel_error));
    }
    rows.push_back({nameOf(path), what, ms(time.outside_milliseconds), ms(time.inside_milliseconds),
                    ms(time.milliseconds()), ms(time.worst_milliseconds),
                    ms(time.jump_milliseconds), fmt::format("{:.2f}x", first / time.milliseconds()),
                    ms(time.cpu_milliseconds), formatCount(static_cast<uint64_t>(time.triangles)),
                    fmt::format("{:.0f}", static_cast<double>(time.gpu_bytes) / 1e6)});
  };
  for (const auto& [name, settings] : benchmark.trials(base)) {
    if (arguments.has("path") && settings.path != base.path) continue;
    add(settings.path, name, benchmark.time(settings));
  }
  if (!model.hasLod() || base.pixel_error == 0 || triangles > preview::kMostFullDetail) {
    return printTable(rows);
  }

  const auto [time, difference] = benchmark.compareWithFullDetail(base);
  add(base.path, "full detail", time);
  printTable(rows);
  fmt::print(
      "At a pixel error of {}, colours differ from full detail by {:.2f} of 255 levels on "
      "average,\nand by more than {} in {:.2f}% of the pixels.\n",
      base.pixel_error, difference.mean, preview::kVisibleLevels, 100 * difference.changed);
}

fs::path outputOf(const Arguments& arguments) {
  const fs::path input = arguments.operands()[0];
  fs::path output =
      arguments.text("output", input.filename().replace_extension(".preview.png").string());
  if (output.has_extension() && extensionOf(output) != ".png") {
    failUsage(
        fmt::format("{}: the picture is a PNG, so its name must end in .png", output.string()));
  }
  return output;
}

/// What one picture is made of.
struct Subject {
  fs::path output;
  Model model;
  std::optional<Model> source;  ///< For the difference view.
};

/// Refuses an output that would destroy something.
Subject loadSubject(const Arguments& arguments) {
  const preview::View view = settingsOf(arguments).view;
  const bool compares = view == preview::View::kDifference;
  const Images images =
      compares || view == preview::View::kShaded ? Images::kDecode : Images::kSkip;
  std::vector<fs::path> files = {arguments.operands()[0]};
  Subject subject = {outputOf(arguments), loadInput(arguments, images, files), std::nullopt};
  if (compares && hasSource(arguments)) subject.source.emplace(loadSource(arguments, files));

  // A pack does not say where its model was, so its textures are known by name alone.
  const fs::path& output = subject.output;
  const MbInfo& info = subject.model.info();
  for (const MbTexture& texture : std::span(info.textures, info.texture_count)) {
    if (lastName(texture.uri) != textOf(output.filename()) || !fs::exists(output)) continue;
    failUsage(output.string() + " is named like a texture of the model; name another output");
  }
  OutputGuard guard;
  for (const fs::path& file : files) guard.addInput(textOf(file));
  guard.addOutput(textOf(output), {"a PNG picture", [](const fs::path& path) {
                                     return headOf(path).starts_with("\x89PNG");
                                   }});
  return subject;
}

struct Drawing {
  preview::Image image;
  preview::Tally drawn;
  std::optional<float> raised_error;  ///< In the picture's pixels, if the memory demanded it.
};

std::string drawnText(const Model& model, const preview::Settings& settings,
                      const Drawing& drawing) {
  std::string text = fmt::format("Drew {} in {}", formatCount(drawing.drawn.triangles, "triangle"),
                                 formatCount(drawing.drawn.meshlets, "meshlet"));
  if (const size_t images = model.materials().images().size(); images > 0) {
    text += ", with " + formatCount(images, "texture");
  }
  if (drawing.raised_error) {
    text += fmt::format(", at a pixel error of {:.2f}", *drawing.raised_error);
  } else if (model.hasLod()) {
    text += settings.forced_error ? fmt::format(", at an error of {}", *settings.forced_error)
                                  : fmt::format(", at a pixel error of {}", settings.pixel_error);
  }
  return text + fmt::format("; the whole model has {}.\n",
                            formatCount(instancedTriangles(model), "triangle"));
}

/// Takes oversampled settings, and gives the finished picture.
using Draw = std::function<Drawing(const Model&, const preview::Settings&)>;

Drawing drawOnCpu(const Model& model, const preview::Settings& settings) {
  preview::Tally drawn;
  preview::Image image = preview::rasterize(model, settings, &drawn);
  return {std::move(image), drawn, std::nullopt};
}

void savePicture(const Subject& subject, const preview::Settings& settings, const Draw& draw) {
  Drawing drawing = draw(subject.model, oversampled(settings));
  std::string summary = drawnText(subject.model, settings, drawing);
  preview::Image& image = drawing.image;
  if (settings.view == preview::View::kDifference) {
    const Model& reference = subject.source ? *subject.source : subject.model;
    const preview::Image source = draw(reference, oversampled(forSource(settings))).image;
    const preview::ImageDifference difference = compare(image, source);
    summary += fmt::format(
        "Colours differ from {} by {:.2f} of 255 levels on average, and by more than {} in "
        "{:.2f}% of the pixels.\n",
        subject.source ? "the source" : "the pack's full detail", difference.mean,
        preview::kVisibleLevels, 100 * difference.changed);
    image = differencePicture(image, source);
  }
  writeFile(subject.output, encodePng(image));
  printNote(fmt::format("wrote {} ({}x{})", subject.output.string(), image.size.width,
                        image.size.height));
  // The picture itself may go to standard output.
  if (!isQuiet()) fmt::print(subject.output.has_extension() ? stdout : stderr, "{}", summary);
}

void savePictureOnGpu(const Arguments& arguments, const preview::DeviceRequest& request) {
  const Subject subject = loadSubject(arguments);
  const preview::Device device(request);
  preview::Renderer renderer(device);
  const auto draw = [&](const Model& model, const preview::Settings& settings) {
    renderer.setModel(model);
    const preview::FrameStats stats = renderer.draw(settings);
    Drawing drawing = {settings.oversampling > 1 ? halve(renderer.read()) : renderer.read(),
                       stats.drawn, std::nullopt};
    if (stats.pixel_error > settings.pixel_error) {
      drawing.raised_error = stats.pixel_error / static_cast<float>(settings.oversampling);
      printWarning(fmt::format("to fit the memory, the pixel error was raised to {:.2f}",
                               *drawing.raised_error));
    }
    return drawing;
  };
  savePicture(subject, framedFor(arguments, device.adapter(), subject.model), draw);
}

void runOnGpu(const Arguments& arguments, const preview::DeviceRequest& request) {
  if (arguments.flag("bench")) {
    std::vector<fs::path> files;
    const Model model = loadInput(arguments, Images::kDecode, files);
    printBenchmark(arguments, preview::Device(request), model);
  } else if (arguments.has("output")) {
    savePictureOnGpu(arguments, request);
  } else {
    const fs::path input = arguments.operands()[0];
    preview::ViewerOptions options = {
        .title = input.filename().string() + " - meshbake",
        .size = sizeOf(arguments),
        .device = request,
        .files = {input},
        .load = [&](auto& files) { return loadInput(arguments, Images::kDecode, files); },
        .first_settings = [&](const Adapter& adapter,
                              const Model& model) { return framedFor(arguments, adapter, model); }};
    if (hasSource(arguments))
      options.load_source = [&](auto& files) { return loadSource(arguments, files); };
    runViewer(options);
  }
}

int runPreview(const Arguments& arguments) {
  settingsOf(arguments);  // Wrong usage is reported before any work.
  if (arguments.has("bench") && arguments.has("output")) failUsage("--bench writes no picture");
  if (arguments.has("error") && arguments.has("pixel-error")) {
    failUsage("--error takes the place of --pixel-error; give one of them");
  }
  if (!arguments.flag("vk")) {
    for (const char* name : {"path", "no-compute-raster", "coarse-shading", "memory-budget",
                             "device", "validate", "bench"}) {
      if (arguments.has(name)) failUsage(fmt::format("--{} needs --vk", name));
    }
    const Subject subject = loadSubject(arguments);
    savePicture(subject, framed(arguments, subject.model), drawOnCpu);
    return 0;
  }

  bool is_valid = true;
  preview::DeviceRequest request{.name = arguments.text("device")};
  if (arguments.flag("validate")) {
    request.on_validation_message = [&](std::string_view message) {
      is_valid = false;
      printError(message);
    };
  }
  runOnGpu(arguments, request);
  return is_valid ? 0 : static_cast<int>(ErrorKind::kCheckFailed);
}

}  // namespace

Command previewCommand() {
  constexpr std::string_view kVulkan = "With --vk";
  return {
      .name = "preview",
      .summary = "Draw a pack or a model, to a picture or in a window",
      .operands = "PACK|MODEL",
      .options = withSettings({
          {"vk", "", "Draw with Vulkan: in a window, unless there is -o or --bench"},
          {"output", "FILE", "The PNG to write (default without --vk: NAME.preview.png)", 'o'},
          {"size", "WxH", "In pixels (default 1280x720; for --bench 1920x1080)"},
          {"view", choicesOf(preview::kViewNames), "What the colours show (default shaded)"},
          {"yaw", "DEGREES", "Turns the camera about the model; 0 looks from +Z (default 26)"},
          {"pitch", "DEGREES", "Raises the camera (default 20)"},
          {"zoom", "FACTOR", "How much nearer than where all is in view (default 1)"},
          {"no-cull", "", "Draw every meshlet; the picture stays the same"},
          {"pixel-error", "PIXELS",
           "How far LOD may move the surface; 0 is the source (default 1)"},
          {"error", "LENGTH", "Allow this error at any distance, in the model's units"},
          {"source", "MODEL", "A pack's model, for its images and to compare with"},
          {"morph", "WEIGHT", "Give every morph target this weight, from -1 to 1"},
          {"bend", "DEGREES", "Bend every joint about its X axis"},
          {"copies", "N", "Repeat the scene in a square field"},
          {"path", choicesOf(preview::kPathNames), "How to draw (default: the device's best)", 0,
           kVulkan},
          {"no-compute-raster", "", "Leave small meshlets to the hardware too", 0, kVulkan},
          {"coarse-shading", "", "Beyond the target, shade 2x2 pixels at once", 0, kVulkan},
          {"memory-budget", "SIZE", "The most GPU memory for pages, such as 64MB", 0, kVulkan},
          {"device", "NAME", "A part of the name of the device to use", 0, kVulkan},
          {"validate", "", "Run Vulkan's validation layers; exit 3 if they object", 0, kVulkan},
          {"bench", "", "Time each path over a fixed camera tour", 0, kVulkan},
      }),
      .examples = {{"model.mlpk --view meshlets -o meshlets.png", "A picture, with no GPU"},
                   {"model.glb --lod --view difference", "Where the bake looks unlike its source"},
                   {"--vk model.glb --lod", "A window that follows each new export"},
                   {"--vk model.mlpk --bench --copies 25", "Frame times on this GPU"}},
      .run = runPreview};
}

}  // namespace meshbake::cli
