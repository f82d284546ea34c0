#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "meshbake/memory_budget.hpp"
#include "meshbake/scene.hpp"

namespace meshbake {

enum class NormalMode : uint8_t {
  kKeep,    ///< The source's normals, or none.
  kFlat,    ///< One normal per triangle.
  kSmooth,  ///< Averaged, except across creases and smoothing groups.
};

enum class Sidedness : uint8_t { kKeep, kSingle, kDouble };

struct ImportOptions {
  /// Referenced files must lie under this folder. Empty means the working folder if the model is
  /// inside it, else the model's folder.
  std::filesystem::path root;
  NormalMode normals = NormalMode::kKeep;
  float crease_degrees = 60;
  bool tangents = false;  ///< Generate MikkTSpace tangents for meshes that have none.
  /// Vertex colours are linear already. Otherwise those of every format but glTF count as sRGB.
  bool linear_colors = false;
  /// Leaves out the nodes whose whole names match one of these, with all that is below them. `*`,
  /// `?` and `[a-z]` are wildcards, and case does not matter. Joints that a skin needs stay.
  std::vector<std::string> skip_nodes = {};
  bool skip_hidden = false;                ///< Likewise the nodes that are hidden.
  Sidedness sidedness = Sidedness::kKeep;  ///< Of every material.
  /// Meshes that would take more than a quarter of it are left in their file, or put in a scratch
  /// file: see Mesh::stored.
  MemoryBudget memory = {};
};

struct ImportedModel {
  Scene scene;
  std::vector<std::string> warnings;
  /// What the file holds and a pack does not carry, such as "2 animations".
  std::vector<std::string> left_out;
  /// The model, then every file that it made us read or look for, whether or not it exists.
  std::vector<std::filesystem::path> files;
  /// The paths in it that do not start from its own folder, as those of another machine. With any,
  /// the result also depends on where the model lies.
  std::vector<std::string> rooted_paths;
  /// For each of ImportOptions::skip_nodes, how many nodes it matched.
  std::vector<uint64_t> skip_matches = {};
};

/// Whether importModel() takes files with this extension, in any letter case.
bool isModelFile(const std::filesystem::path& path);

/// Reads OBJ, glTF, GLB, FBX, PLY, STL, COLLADA, 3DS, 3MF or OFF. Throws Error, naming the file.
ImportedModel importModel(const std::filesystem::path& path, const ImportOptions& options = {});

}  // namespace meshbake
