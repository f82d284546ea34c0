#include "advice/remedies.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "advice/causes.hpp"
#include "advice/hints.hpp"
#include "base/attribute_names.hpp"
#include "base/matrix.hpp"
#include "base/parallel.hpp"
#include "base/values.hpp"
#include "import/shading.hpp"
#include "meshbake/figures.hpp"
#include "pipeline/objects.hpp"
#include "unpack/parts.hpp"

namespace meshbake {
namespace {

/// Makes the counts of Splits good to a few percent.
constexpr size_t kTrialSamples = 4096;
/// An attribute with fewer values than this to a point is not worth a trial.
constexpr double kSomeSplits = 1.15;
/// A remedy is named if it raises the fill by this factor, or culls this share of the triangles.
constexpr double kLeastFillGain = 1.2;
constexpr double kLeastConeGain = 0.03;
/// measure() tests 64 eyes against each meshlet of each instance; this many take about a second.
constexpr uint64_t kMostPlacedMeshlets = 4'000'000;

/// Each mesh is placed once, as by its first instance, and those with one key and the same
/// attributes become one. Only the fill of such a scene means anything.
Scene withMeshesJoined(const Scene& scene,
                       const std::function<uint64_t(const Instance& first, size_t count)>& key_of) {
  std::vector<const Instance*> firsts(scene.meshes.size());
  std::vector<size_t> counts(scene.meshes.size());
  for (const Instance& instance : scene.instances) {
    if (counts[instance.mesh]++ == 0) firsts[instance.mesh] = &instance;
  }
  Scene joined = {{}, scene.materials, scene.skins, {}, scene.nodes, {}, scene.custom_attributes};
  std::map<std::vector<uint64_t>, uint32_t> numbers;
  for (size_t m = 0; m < scene.meshes.size(); ++m) {
    if (firsts[m] == nullptr) continue;
    const LoadedMesh loaded(scene.meshes[m]);
    const Mesh& mesh = *loaded;
    std::vector<uint64_t> key = {key_of(*firsts[m], counts[m]), firsts[m]->skin};
    for (const Attribute& a : mesh.attributes) key.insert(key.end(), {a.semantic, a.index});
    const glm::dmat4 matrix = toGlm(firsts[m]->matrix);
    if (!isInvertible(matrix)) key.push_back(m);
    const auto [entry, is_new] = numbers.try_emplace(key, joined.meshes.size());
    if (is_new) {
      joined.meshes.emplace_back(mesh).triangle_ids = {};
      joined.instances.emplace_back(*firsts[m]).mesh = entry->second;
      continue;
    }
    Mesh& whole = joined.meshes[entry->second];
    const auto first_vertex = static_cast<uint32_t>(whole.vertexCount());
    for (const uint32_t index : mesh.indices) whole.indices.push_back(first_vertex + index);
    const glm::dmat4 move = glm::inverse(toGlm(joined.instances[entry->second].matrix)) * matrix;
    for (size_t i = 0; i < mesh.positions.size(); i += 3) {
      const glm::vec3 p(
          move * glm::dvec4(mesh.positions[i], mesh.positions[i + 1], mesh.positions[i + 2], 1));
      whole.positions.insert(whole.positions.end(), {p.x, p.y, p.z});
    }
    for (size_t a = 0; a < mesh.attributes.size(); ++a) {
      Array<float>& values = whole.attributes[a].values;
      values.insert(values.end(), mesh.attributes[a].values.begin(),
                    mesh.attributes[a].values.end());
    }
  }
  return joined;
}

Scene withSmoothNormals(Scene scene, float crease_degrees) {
  parallelFor(scene.meshes.size(), [&](size_t m) {
    if (scene.meshes[m].stored) scene.meshes[m] = Mesh(*LoadedMesh(scene.meshes[m]));
    std::erase_if(scene.meshes[m].attributes,
                  [](const Attribute& old) { return import::dependsOnNormals(old.semantic); });
    import::fillNormals(scene.meshes[m], {.crease_degrees = crease_degrees, .groups = {}});
  });
  return scene;
}

/// Tries the remedies for a low fill.
class FillTrials {
 public:
  FillTrials(const Scene& scene, const Settings& settings, const Reimport& reimport)
      : scene_(scene),
        settings_(settings),
        reimport_(reimport),
        before_(trial(scene, settings.bake)) {}

  std::vector<Advice> run() {
    if (!kLowFill.holdsFor(before_)) return {};
    const Splits splits = findSplits(scene_.meshes, settings_.bake.attributes, kTrialSamples);
    const uint64_t material_cuts = countMaterialCuts(scene_);
    const Cause cause = causeOf(before_, splits, material_cuts);
    if (cause == Cause::kNone) return {};
    trySharing(splits);
    tryJoining(material_cuts);
    if (gains_.empty()) tryLowerLimit();

    std::ranges::stable_sort(gains_, std::greater(), &Gain::fill);
    std::vector<Advice> advice = {
        {std::string(kFillTopic),
         fmt::format("{} keep the fill at {:.0f}%, in {}{}", causeName(cause), before_.fill(),
                     formatCount(before_.meshlets, "meshlet"),
                     gains_.empty() ? "; no setting gains much" : "")}};
    for (Gain& gain : gains_) advice[0].remedies.push_back(std::move(gain.text));
    return advice;
  }

 private:
  struct Gain {
    double fill;
    std::string text;
  };

  static Filling trial(const Scene& scene, const BakeOptions& options) {
    return fillingOf(PackFile(bake(scene, options).pack).info());
  }

  /// Notes the remedy if it gains enough over `fill`, and returns the higher fill.
  double offer(std::string_view remedy, const Scene& scene, const BakeOptions& options,
               double fill) {
    const Filling after = trial(scene, options);
    if (after.fill() < kLeastFillGain * fill) return fill;
    gains_.push_back({after.fill(), fmt::format("{}: fill {:.0f}%, in {}", remedy, after.fill(),
                                                formatCount(after.meshlets, "meshlet"))});
    return after.fill();
  }
  double offer(std::string_view remedy, const Scene& scene, const BakeOptions& options) {
    return offer(remedy, scene, options, before_.fill());
  }

  /// The options, keeping only the kinds of attribute that pass.
  [[nodiscard]] BakeOptions keeping(const std::function<bool(MbSemantic)>& passes) const {
    std::set<MbSemantic> kinds = {MB_POSITION};
    for (const Mesh& mesh : scene_.meshes) {
      for (const Attribute& a : mesh.attributes) {
        if (!passes(a.semantic) || !keepsAttribute(settings_.bake.attributes, a.semantic, a.index))
          continue;
        kinds.insert(mbIsMorph(a.semantic) != 0 ? MB_MORPH_POSITION : a.semantic);
      }
    }
    BakeOptions options = settings_.bake;
    options.attributes.clear();
    for (const MbSemantic kind : kinds) options.attributes.emplace_back(kAttributeNames.at(kind));
    return options;
  }

  void trySharing(const Splits& splits) {
    const BakeOptions no_uvs =
        keeping([](MbSemantic kind) { return kind != MB_UV && kind != MB_TANGENT; });
    const std::string no_seams = fmt::format("fewer UV seams, at best as with --attributes {}",
                                             fmt::join(no_uvs.attributes, ","));
    double best = before_.fill();
    if (splits.uvs >= kSomeSplits) best = offer(no_seams, scene_, no_uvs);
    if (splits.others >= kSomeSplits) {
      const BakeOptions plain =
          keeping([](MbSemantic kind) { return kind != MB_COLOR && kind != MB_CUSTOM; });
      offer(fmt::format("one colour to a point, at best as with --attributes {}",
                        fmt::join(plain.attributes, ",")),
            scene_, plain);
    }
    if (splits.normals < kSomeSplits) return;

    double fill = before_.fill();
    if (reimport_ && settings_.import.normals != NormalMode::kSmooth) {
      ImportOptions options = settings_.import;
      options.normals = NormalMode::kSmooth;
      fill = offer("--normals smooth", reimport_(options), settings_.bake);
    }
    const bool flag_fails = fill == before_.fill();
    if (!flag_fails && splits.uvs < kSomeSplits) return;
    // Unlike the flag, this knows no smoothing groups.
    const Scene smooth = withSmoothNormals(scene_, settings_.import.crease_degrees);
    if (flag_fails) {
      fill = offer(reimport_ ? "smooth shading in the model, whose smoothing groups keep edges hard"
                             : "--normals smooth",
                   smooth, settings_.bake);
    }
    if (splits.uvs >= kSomeSplits) {
      offer("smooth normals and no UV seams", smooth, no_uvs, std::max(best, fill));
    }
  }

  void tryJoining(uint64_t material_cuts) {
    // Joining saves at most a meshlet for each mesh that it removes.
    const auto may_gain = [&](uint64_t meshes) {
      return meshes >= before_.meshlets * (1 - 1 / kLeastFillGain);
    };
    constexpr uint64_t kAlone = uint64_t{1} << 32;
    double best = before_.fill();
    if (may_gain(material_cuts)) {
      const auto by_node = [](const Instance& first, size_t /*count*/) {
        return first.node == MB_NONE ? kAlone + first.mesh : first.node;
      };
      best = offer("one material to an object", withMeshesJoined(scene_, by_node), settings_.bake);
    }
    if (!may_gain(before_.meshes - 1)) return;
    const auto by_material = [](const Instance& first, size_t count) {
      return count > 1 ? kAlone + first.mesh : first.material;
    };
    best = std::max(best, offer("joining the objects that share a material",
                                withMeshesJoined(scene_, by_material), settings_.bake));
    const auto as_one = [](const Instance& first, size_t count) {
      return count > 1 ? kAlone + first.mesh : 0;
    };
    if (scene_.materials.size() > 1) {
      offer("one object with one material", withMeshesJoined(scene_, as_one), settings_.bake, best);
    }
  }

  /// The meshlets stay as they are, and the GPU sets less room aside for each.
  void tryLowerLimit() {
    BakeOptions options = settings_.bake;
    // Those of the presets for NVIDIA.
    for (const uint32_t limit : {84, 40}) {
      if (limit * before_.meshlets >= before_.triangles) {
        options.max_triangles = std::min(options.max_triangles, limit);
      }
    }
    if (options.max_triangles == settings_.bake.max_triangles) return;
    offer(fmt::format("--max-triangles {}, which reserves less for each meshlet",
                      options.max_triangles),
          scene_, options);
  }

  const Scene& scene_;
  const Settings& settings_;
  const Reimport& reimport_;
  const Filling before_;
  std::vector<Gain> gains_;
};

/// Figures::cone_culled, over evenly spread instances if they are very many.
double coneCulled(const Scene& scene, const BakeOptions& options) {
  const PackFile file(bake(scene, options).pack);
  uint64_t placed = 0;
  for (const MbInstance& instance : file.pack().instances()) {
    placed += file.pack().meshes()[instance.mesh].meshlet_count;
  }
  std::vector<MbInstance> sample;
  MbInfo info = file.info();
  for (size_t i = 0; i < info.instance_count; i += placed / kMostPlacedMeshlets + 1) {
    sample.push_back(info.instances[i]);
  }
  info.instances = sample.data();
  info.instance_count = static_cast<uint32_t>(sample.size());
  const PackPart whole = PackPart::ofPages(file.pack(), 0, info.page_count);
  return measure(info, Unpacker(file).unpack(whole, Unpacker::Values::kPositions)).cone_culled;
}

std::vector<Advice> trySingleSides(Scene scene, const BakeOptions& options) {
  const bool has_cones = std::ranges::any_of(scene.instances, [&](const Instance& instance) {
    return !scene.materials[instance.material].double_sided;
  });
  const double before = has_cones ? coneCulled(scene, options) : 0;
  const std::string_view remedy = singleSidedRemedy(scene);
  for (Material& material : scene.materials) {
    material.double_sided = material.double_sided && !isOpaque(material);
  }
  const double after = coneCulled(scene, options);
  if (after < before + kLeastConeGain) return {};
  return {{std::string(kSidednessTopic),
           fmt::format("double-sided materials, Blender's default, keep cone culling at {:.0f}% "
                       "of the triangles",
                       100 * before),
           {fmt::format("{}, if no back is ever seen: {:.0f}% culled", remedy, 100 * after)}}};
}

}  // namespace

uint64_t trialBytes(const Pack& pack) {
  // The model, the pack's content, a changed copy while it is made, and the work of a bake.
  constexpr uint64_t kCopies = 4;
  constexpr uint64_t kWorkBytesPerTriangle = 64;
  uint64_t bytes = 0;
  for (const DecodedSize& mesh : decodedSizes(pack)) bytes += mesh.bytes;
  const MbInfo& info = pack.info();
  const double finest = static_cast<double>(info.source_triangles) /
                        static_cast<double>(std::max<uint64_t>(info.counts.triangles, 1));
  return static_cast<uint64_t>(
             std::min(finest, 1.0) *
             static_cast<double>(kCopies * bytes + kWorkBytesPerTriangle * info.counts.triangles)) +
         kCopies * directoryBytes(info);
}

std::vector<Advice> measureRemedies(const Scene& scene, const Settings& settings,
                                    const MbInfo& pack, const Reimport& reimport) {
  Settings quick = settings;
  quick.bake.lod = quick.bake.triangle_ids = false;
  std::vector<std::vector<Advice>> advice = {nodeHints(scene)};
  if (kLowFill.holdsFor(fillingOf(pack)))
    advice.push_back(FillTrials(scene, quick, reimport).run());
  if (losesConesToSidedness(scene, settings)) advice.push_back(trySingleSides(scene, quick.bake));
  return flatten(std::move(advice));
}

std::vector<Advice> measureRemedies(const Scene& scene, const MbInfo& pack,
                                    const MemoryBudget& memory) {
  Settings settings;
  recordedSettings(pack.settings).applyTo(settings);
  settings.bake.memory = memory;
  return measureRemedies(scene, settings, pack);
}

bool isWorthMeasuring(const Outcome& outcome) {
  return outcome.pack.triangles <= kMostTrialTriangles &&
         std::ranges::any_of(outcome.advice, [](const Advice& advice) {
           return (advice.topic == kFillTopic || advice.topic == kSidednessTopic) &&
                  advice.remedies.empty();
         });
}

}  // namespace meshbake
