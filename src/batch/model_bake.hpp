#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "batch/images.hpp"
#include "batch/pack_spool.hpp"
#include "batch/plan.hpp"
#include "cache/cache.hpp"
#include "meshbake/bake.hpp"
#include "meshbake/import.hpp"
#include "reports/outcome.hpp"

namespace meshbake {

/// What all the models of one run share.
struct BakeContext {
  std::optional<Cache> cache;
  bool make_folders = false;
  /// Knows the outputs of the run, of which no file that a model turns out to use may be one.
  const OutputGuard* guard = nullptr;
  /// Makes a PNG file of a pack, with the images of a scene. Without it, outcomes have no
  /// thumbnails.
  std::function<Array<uint8_t>(PackFile, const Scene&)> draw_thumbnail;
  /// Whether advice gets measured remedies, which takes several more bakes of such a model.
  bool measures_remedies = false;
  /// For one model. on_imported() may change it for what follows.
  MemoryBudget memory;
  Progress progress;
  /// Called between import and bake, and again before remedies are measured.
  std::function<void(const Scene&)> on_imported;
};

/// One model's way from its files, or the cache, to its pack on disk. This holds the large arrays,
/// so a process that is about to end can skip freeing them.
class ModelBake {
 public:
  ModelBake(const Job& job, const BakeContext& context)
      : job_(job), context_(context), spool_(job.output) {}

  /// Throws nothing: a failure is an outcome, and leaves the old pack as it was.
  Outcome run();

 private:
  struct Entry;
  /// A texture that is a file of its own.
  struct TextureFile {
    std::string uri;
    std::string path;  ///< From the model's folder.

    static auto members(auto& self) { return std::tie(self.uri, self.path); }
  };

  /// The job's, with the budget.
  [[nodiscard]] Settings settings() const;
  void produce();
  void importSteadily();
  void noteTextures();
  void stampFiles(std::span<const std::string> paths);
  [[nodiscard]] bool changedSince(int64_t time) const;
  void refuseChangedFiles() const;
  [[nodiscard]] Digest referencesKey() const;
  [[nodiscard]] std::string placeOf(std::span<const std::string> rooted_paths) const;
  bool loadImages(const Entry& entry);
  bool loadFromCache();
  void storeInCache(const Digest& key);
  void stampTextures();
  /// Reads the model if the pack came from the cache.
  const Scene& scene();
  const PackFile& pack();
  void measureAdvice();
  void deliver();

  const Job& job_;
  const BakeContext& context_;
  Outcome outcome_;
  Digest model_key_ = {};  ///< In the cache, if there is one.
  ImportedModel model_;
  uint64_t placed_triangles_ = 0;
  std::vector<TextureFile> textures_;
  bool names_images_ = false;  ///< Whether any image is not embedded, so that the root matters.
  std::vector<ImageCopy> images_;
  PackSpool spool_;
  std::optional<PackFile> opened_;
};

/// A failed outcome for a job.
Outcome failure(const Job& job, std::string_view message);

/// Throws Error if a file that the model uses is an output of the run.
void checkInputs(const OutputGuard& guard, const Outcome& outcome);

}  // namespace meshbake
