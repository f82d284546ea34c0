#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "meshbake/scene.hpp"

namespace meshbake {

enum class NormalMode : uint8_t {
  kKeep,    ///< The source's normals, or none.
  kFlat,    ///< One normal per triangle.
  kSmooth,  ///< Averaged, except across creases and smoothing groups.
};

struct ImportOptions {
  /// Referenced files must lie under this folder. Empty means the working folder if the model is
  /// inside it, else the model's folder.
  std::filesystem::path root;
  NormalMode normals = NormalMode::kKeep;
  float crease_degrees = 60;
  bool tangents = false;  ///< Generate MikkTSpace tangents for meshes that have none.
  /// Vertex colours are linear already. Otherwise those of every format but glTF count as sRGB.
  bool linear_colors = false;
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
};

/// Whether importModel() takes files with this extension, in any letter case.
bool isModelFile(const std::filesystem::path& path);

/// Reads OBJ, glTF, GLB, FBX, PLY, STL, COLLADA, 3DS, 3MF or OFF. Throws Error, naming the file.
ImportedModel importModel(const std::filesystem::path& path, const ImportOptions& options = {});

}  // namespace meshbake
