#pragma once

#include <atomic>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include "base/files.hpp"
#include "base/shelf.hpp"
#include "import/refusal.hpp"
#include "import/root.hpp"
#include "meshbake/import.hpp"

namespace meshbake::import {

/// What a mesh's triangles no longer tell of the file's faces. Each list is per triangle, or empty.
struct Faces {
  Array<uint32_t> smoothing_groups;  ///< Group 0 is flat-shaded.
  Array<uint8_t> quad_starts;        ///< 1 if it and the next are the halves of a quad.
  Shelf::Place shelved_groups = {}, shelved_quads = {};  ///< After Context::setAside().
};

/// One import in progress: what every format's reader fills in, and the rules that they share.
/// Only charge() and setAside() may be called from several threads.
class Context {
 public:
  Context(const std::filesystem::path& path, const ImportOptions& import_options);

  const std::shared_ptr<const InputFile> shared_file;  ///< For meshes that stay in it.
  const InputFile& file = *shared_file;
  const ImportOptions options;
  ImportedModel model;
  std::vector<Faces> faces;                 ///< Per mesh, or empty.
  bool smoothing_groups_are_masks = false;  ///< See Smoothing.
  bool colors_are_srgb = false;             ///< Those of vertices, until finishScene().
  /// For a texture's reference, a second place at which the file says that the image may be.
  std::map<std::string, std::string> other_texture_paths;

  /// Whether tangents may be generated, for which quads matter.
  [[nodiscard]] bool needsQuads() const {
    return options.tangents || options.normals != NormalMode::kKeep;
  }

  template <class... Args>
  void warn(fmt::format_string<Args...> format, Args&&... args) {
    model.warnings.push_back(fmt::format(format, std::forward<Args>(args)...));
  }

  /// Notes that the pack will lack `count` of `noun`, which is singular.
  void leaveOut(uint64_t count, std::string_view noun);
  /// Notes once that it will lack things of a kind, which is plural.
  void leaveOut(std::string_view kind);

  const Root& root();
  /// Notes that the result depends on this file, or on its absence.
  void dependOn(const std::filesystem::path& path);

  /// The path of a file that the model names, which may not exist. Refuses one outside the root.
  std::filesystem::path locate(std::string_view reference);

  /// Call before decoding `bytes` of data whose size the file merely claims. Refuses past the
  /// limit.
  void charge(uint64_t bytes);
  /// Raises that limit for a further file of `bytes`.
  void allowFor(uint64_t bytes) { file_bytes_ += bytes; }

  /// Whether meshes of so many bytes in all may stay in memory.
  [[nodiscard]] bool mayKeep(uint64_t bytes) const { return bytes <= options.memory.bytes / 4; }
  /// What reading meshes may take at once, beside those that stay.
  [[nodiscard]] uint64_t workingRoom() const { return options.memory.bytes / 2; }
  /// Call with each mesh once it is read. Past those that may stay, its arrays go to the shelf.
  void setAside(Mesh& mesh, Faces& mesh_faces);

  const std::shared_ptr<Shelf> shelf = std::make_shared<Shelf>(options.memory);

 private:
  std::atomic<uint64_t> mesh_bytes_ = 0;
  std::optional<Root> root_;
  std::set<std::filesystem::path> located_;
  uint64_t file_bytes_;
  std::atomic<uint64_t> decoded_bytes_ = 0;
};

/// Whether something is there, be it readable or not.
bool isPresent(const std::filesystem::path& path);

/// The first bytes of a file: enough to tell its kind.
std::string readHead(const InputFile& file);

/// Refuses the things that stand in for a file after a failed checkout or download.
void refusePlaceholder(std::string_view head);

/// Refuses UTF-16 and UTF-32, with or without a byte order mark.
void refuseWideText(std::string_view head);

/// Refuse counts past kMaxTriangles, kMaxMeshTriangles, kMaxInstances, kMaxAttributes and
/// kMaxNodeDepth.
void checkSceneTriangles(uint64_t count);
void checkTriangleCount(uint64_t count);
void checkInstanceCount(uint64_t count);
void checkAttributeCount(uint64_t count);
void checkNodeDepth(uint64_t depth);

/// Refuses a node that has two parents, or is in or below a cycle.
[[noreturn]] void refuseNonTree(std::string_view node);

}  // namespace meshbake::import
