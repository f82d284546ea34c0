#pragma once

// The text of an OBJ file, parsed in blocks that know nothing of each other.

#include <array>
#include <span>
#include <string>
#include <vector>

#include "import/obj/held.hpp"

namespace meshbake::import::obj {

/// The three lists that a face's corner points into. Colours go with the positions.
enum List : uint8_t { kPositions, kUvs, kNormals, kColors };
inline constexpr size_t kListCount = kColors;

/// A corner's reference is 0 for none, or an index counted from 1, or for a negative index,
/// kRelative plus an index counted from the first entry of the block.
inline constexpr uint32_t kRelative = 3U << 30;
inline constexpr uint32_t kLeastRelative = 1U << 31;

/// A colour channel that the file does not give.
inline constexpr float kNoColor = -1;

struct FaceCount {
  uint32_t faces = 0, corners = 0;

  [[nodiscard]] uint32_t triangles() const { return corners - 2 * faces; }
  [[nodiscard]] bool areTriangles() const { return triangles() == faces; }
};

struct Statement {
  enum Kind : uint8_t { kObject, kGroup, kMaterial, kLibrary };
  Kind kind;
  FaceCount before;  ///< In the block.
  std::string text;
};

struct SmoothingChange {
  uint32_t face;
  uint32_t group;
};

/// ZBrush's #MRGB comments: the colours of the vertices just before them.
struct Paint {
  uint32_t vertex_count;  ///< How many the block has before it.
  std::vector<uint32_t> colors;
};

struct Block {
  Held<double> positions;
  Held<float> colors;  ///< RGBA for the first vertices; the rest have none.
  Held<float> uvs;     ///< With V already flipped.
  Held<float> normals;
  /// References per corner. Those to UVs and to normals are empty if no corner has one.
  std::array<Held<uint32_t>, kListCount> corners;
  Held<uint32_t> face_sizes;  ///< Empty if all are triangles.
  FaceCount size;
  std::array<float, 2> color_peaks = {};  ///< The greatest of RGB, and of alpha.

  std::vector<Statement> statements;
  std::vector<SmoothingChange> smoothing;
  std::vector<Paint> paint;
  uint32_t line_count = 0;
  uint32_t point_count = 0;
  uint32_t curve_count = 0;
  std::string unknown_word;  ///< The first that begins a line and is not OBJ.
  uint64_t unknown_offset = 0;

  [[nodiscard]] std::array<size_t, kListCount> counts() const {
    return {positions.size() / 3, uvs.size() / 2, normals.size() / 3};
  }
};

struct ParsedFile {
  std::vector<Block> blocks;
  bool is_shelved = false;
  std::vector<Array<uint8_t>> storage;  ///< Where the blocks' arrays are, if it is not.
};

/// Parses in parallel, to the shelf if there is one. Refuses bad syntax, giving the line.
ParsedFile parse(const InputFile& file, Shelf* shelf);

/// For messages, "line 12". Both read the file again.
std::string lineAt(const InputFile& file, uint64_t offset);
std::string lineOfCorner(const InputFile& file, size_t block, size_t corner);

}  // namespace meshbake::import::obj
