// Parses text STL, in pieces that each begin after a facet.

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/parallel.hpp"
#include "import/context.hpp"
#include "import/limits.hpp"
#include "import/origin.hpp"
#include "import/stl/facets.hpp"
#include "import/text.hpp"

namespace meshbake::import::stl {
namespace {

/// Whether `word` is the `keyword`, which is in lower case, in any case.
bool spells(std::string_view word, std::string_view keyword) {
  constexpr char kLowerCaseBit = 0x20;
  return std::ranges::equal(word, keyword, [](char a, char b) { return (a | kLowerCaseBit) == b; });
}

/// How much of `text` there is up to the end of a line that says `endfacet`.
size_t throughFacet(std::string_view text) {
  std::string_view rest = text;
  takeLine(rest);
  while (!rest.empty() && !spells(trim(takeLine(rest)), "endfacet")) {
  }
  return text.size() - rest.size();
}

struct Piece {
  /// The start of a solid, or with no name its end.
  struct Mark {
    size_t facet;
    std::optional<std::string_view> name;
  };
  std::vector<Mark> marks;
  Array<double> positions;
  Array<float> normals;

  [[nodiscard]] size_t facetCount() const { return normals.size() / 3; }
};

std::array<double, 3> takeVector(std::string_view& text) {
  std::array<double, 3> vector = {};
  for (double& value : vector) {
    const std::optional<double> number = takeNumber(text);
    if (number) {
      value = *number;
      continue;
    }
    const std::string_view word = takeWord(text);
    if (text.empty()) refuseTruncated();
    refuse("{} is not a number; export the model again", quote(word));
  }
  return vector;
}

/// The rest of the line, unless the whole file is on it.
std::string_view takeName(std::string_view& text) {
  const std::string_view whole = text;
  for (std::string_view rest = text;; text = rest) {
    const std::string_view word = takeWord(rest);
    const std::string_view gap = text.substr(0, text.size() - rest.size() - word.size());
    std::string_view ahead = rest;
    if (word.empty() || gap.find_first_of("\r\n") != std::string_view::npos ||
        (spells(word, "facet") && spells(takeWord(ahead), "normal")))
      return trim(whole.substr(0, whole.size() - text.size()));
  }
}

/// Takes what it reads off `text`. Words that STL does not have are passed over.
Piece parsePiece(std::string_view& text) {
  Piece piece;
  std::array<double, 3> normal = {};
  size_t corners = 0;
  for (std::string_view word; !(word = takeWord(text)).empty();) {
    if (spells(word, "vertex")) {
      for (const double value : takeVector(text)) piece.positions.push_back(value);
      ++corners;
    } else if (spells(word, "normal")) {
      normal = takeVector(text);
    } else if (spells(word, "endfacet")) {
      if (corners != 3)
        refuse("a facet has {} corners; triangulate the model and export again", corners);
      for (const double value : std::exchange(normal, {}))
        piece.normals.push_back(static_cast<float>(value));
      corners = 0;
    } else if (spells(word, "solid") || spells(word, "endsolid")) {
      if (corners != 0) refuse("a facet has no endfacet; export the model again");
      const std::string_view name = takeName(text);
      piece.marks.push_back(
          {piece.facetCount(), spells(word, "solid") ? std::optional(name) : std::nullopt});
    }
  }
  if (corners != 0) refuseTruncated();
  return piece;
}

/// Lists the solids, and returns the first facet of each piece, and the number of facets.
std::vector<size_t> findSolids(std::span<const Piece> pieces, std::vector<Solids::Solid>& solids) {
  std::vector<size_t> starts = {0};
  size_t closed_at = SIZE_MAX;
  for (const Piece& piece : pieces) {
    for (const Piece::Mark& mark : piece.marks) {
      // Facets that stray after the end of a solid make one with no name.
      const size_t facet = starts.back() + mark.facet;
      if (!solids.empty() && solids.back().first == facet) solids.pop_back();
      solids.push_back({std::string(shortName(mark.name.value_or(""))), facet});
      closed_at = mark.name ? SIZE_MAX : facet;
    }
    starts.push_back(starts.back() + piece.facetCount());
  }
  if (closed_at != starts.back()) refuseTruncated();
  solids.pop_back();
  return starts;
}

}  // namespace

Solids parseText(std::string_view file) {
  const std::string_view text = withoutUtf8Mark(file);
  if (std::string_view rest = text; !spells(takeWord(rest).substr(0, 5), "solid"))
    refuse("not an STL file; export or download it again");
  std::vector<std::string_view> texts = cutIntoPieces(text, throughFacet);
  std::vector<Piece> pieces(texts.size());
  parallelFor(pieces.size(), [&](size_t i) {
    std::string_view rest = texts[i];
    pieces[i] = within([&] { return lineLabel(file, rest); }, [&] { return parsePiece(rest); });
  });

  Solids found;
  found.solids.push_back({"", 0});
  const std::vector<size_t> starts = findSolids(pieces, found.solids);
  checkTriangleCount(starts.back());
  std::vector<std::span<const double>> runs(pieces.size());
  std::ranges::transform(pieces, runs.begin(),
                         [](const Piece& piece) { return std::span(piece.positions); });
  found.origin = chooseOrigin(runs);
  found.facets.resize(starts.back());
  parallelFor(pieces.size(), [&](size_t i) {
    for (size_t k = 0; k < pieces[i].facetCount(); ++k) {
      Facet& facet = found.facets[starts[i] + k];
      std::array<float, 9> corners = {};
      moveToOrigin(runs[i].subspan(9 * k, 9), found.origin, corners.data());
      std::memcpy(&facet.normal, &pieces[i].normals[3 * k], sizeof facet.normal);
      std::memcpy(&facet.corners, corners.data(), sizeof facet.corners);
      facet.spare = {};
    }
  });
  return found;
}

}  // namespace meshbake::import::stl
