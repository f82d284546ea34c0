#pragma once

// Assimp's C interface. On Linux the library is loaded when a file first needs it.

#include <assimp/scene.h>

#include <memory>
#include <set>
#include <string>
#include <string_view>

namespace meshbake::import::assimp {

struct Reading {
  std::unique_ptr<const aiScene, void (*)(const aiScene*)> scene;
  /// What Assimp logged as it skipped or made up a part of the file.
  std::set<std::string> complaints;
};

/// What Assimp makes of a file, with no post-processing. Its readers of our formats open no other
/// file. Calls take turns, since Assimp keeps its log and its last error in globals.
Reading read(std::string_view file, const char* extension);

}  // namespace meshbake::import::assimp
