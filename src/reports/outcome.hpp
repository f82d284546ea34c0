#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "base/digest.hpp"
#include "base/files.hpp"
#include "meshbake/error.hpp"
#include "meshbake/reader.h"

namespace meshbake {

/// What a pack's directory tells, so it costs no decoding.
struct PackSummary {
  uint64_t bytes = 0;
  uint64_t triangles = 0;  ///< As stored, of level 0.
  uint64_t vertices = 0;   ///< Over all levels, like the meshlets and the fills.
  uint64_t meshlets = 0;
  uint64_t meshes = 0;
  uint64_t instances = 0;
  double fill = 0;  ///< Mean triangles per meshlet, in percent of the limit.
  double vertex_fill = 0;
  double position_error = 0;  ///< The largest, in mesh units.
  double world_error = 0;     ///< The same as the instances scale it.
  uint64_t materials = 0;     ///< Those that an instance has.
  uint64_t gpu_bytes = 0;
  uint64_t placed_triangles = 0;  ///< The directory does not tell; see BakeResult.
};

PackSummary summarize(const MbInfo& info, uint64_t placed_triangles);

/// Something in a model that costs much, and what to do about it.
struct Advice {
  std::string topic;
  std::string text;
  std::vector<std::string> remedies = {};  ///< Each with its measured gain, the best first.

  static auto members(auto& self) { return std::tie(self.topic, self.text, self.remedies); }
};

inline constexpr std::string_view kHelperTopic = "helper-nodes";
inline constexpr std::string_view kHiddenTopic = "hidden-nodes";
inline constexpr std::string_view kFillTopic = "fill";
inline constexpr std::string_view kSidednessTopic = "sidedness";

/// One of ImportOptions::skip_nodes.
struct NodePattern {
  std::string pattern;
  uint64_t matches = 0;

  static auto members(auto& self) { return std::tie(self.pattern, self.matches); }
};

struct StampedFile {
  std::string path;
  FileStamp stamp;

  static auto members(auto& self) { return std::tie(self.path, self.stamp); }
};

/// Whether every file is as it was when it was stamped.
bool areUnchanged(std::span<const StampedFile> files);

enum class Status : uint8_t {
  kBaked,
  kCached,      ///< The pack came from the cache, or was up to date.
  kOverBudget,  ///< No pack was written.
  kFailed,
};

/// What became of one model.
struct Outcome {
  std::string input, output;
  /// The model's path within the folder that was named, however that was spelled.
  std::string name;
  Status status = Status::kFailed;
  ErrorKind error_kind = ErrorKind::kInputOutput;
  std::vector<std::string> errors;  ///< The failure, or the broken budgets. Each names the model.
  std::vector<std::string> warnings;
  std::vector<std::string> left_out;
  std::vector<std::string> missing_textures;  ///< As the pack refers to them.
  std::vector<Advice> advice;
  std::vector<NodePattern> skip_nodes;
  PackSummary pack;
  std::string hash;  ///< Of the pack.
  uint64_t dropped_triangles = 0;
  double seconds = 0;
  std::string thumbnail;  ///< A PNG file, if one was asked for.
  /// The model, then each file that it read or looked for. While these and the output keep their
  /// stamps, a bake with the same settings would change nothing.
  std::vector<StampedFile> files;
  /// The files that its materials name. Only whether they exist bears on the outcome, unless they
  /// are among `files` too.
  std::vector<StampedFile> textures;
  FileStamp output_stamp;
  std::vector<StampedFile> images;  ///< The copies beside the pack.
  Digest settings = {};             ///< Of the settings and the job.

  [[nodiscard]] bool succeeded() const { return status <= Status::kCached; }

  static auto members(auto& self) {
    return std::tie(self.input, self.output, self.name, self.status, self.error_kind, self.errors,
                    self.warnings, self.left_out, self.missing_textures, self.advice,
                    self.skip_nodes, self.pack, self.hash, self.dropped_triangles, self.seconds,
                    self.thumbnail, self.files, self.textures, self.output_stamp, self.images,
                    self.settings);
  }
};

/// A warning for each pattern of nodes that matches in none of the models that have it.
std::vector<std::string> idleNodeWarnings(std::span<const Outcome> outcomes);

/// The packs in a batch's folder that are of no model of its own, by their paths.
struct Orphans {
  std::vector<std::string> left;      ///< Their models are gone.
  std::vector<std::string> deleted;   ///< Likewise.
  std::vector<std::string> excluded;  ///< Kept, since their models are excluded.
  std::vector<std::string> unknown;   ///< Nothing tells where they came from.
};

struct Totals {
  uint64_t baked = 0, cached = 0, over_budget = 0, failed = 0, warned = 0;
  /// With the models that are over a budget.
  uint64_t triangles = 0, placed_triangles = 0, meshlets = 0, bytes = 0, gpu_bytes = 0;

  /// 1 if a model failed, else 3 if one is over a budget, else 0.
  [[nodiscard]] int exitCode() const;
  /// As `5 models: 3 baked, 1 cached, 1 failed`.
  [[nodiscard]] std::string text() const;
};

Totals total(std::span<const Outcome> outcomes);

}  // namespace meshbake
