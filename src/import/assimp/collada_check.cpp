#include "import/assimp/collada_check.hpp"

#include <array>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "import/assimp/xml.hpp"
#include "import/refusal.hpp"

namespace meshbake::import::assimp {
namespace {

uint64_t numberOf(std::string_view attributes, std::string_view name, uint64_t usual = 0) {
  const std::string_view value = attributeOf(attributes, name);
  return value.empty() ? usual : parseInteger<uint32_t>(trim(value)).value_or(0);
}

/// The list of numbers that follows the tag with these attributes, which lie in `xml`. Some writers
/// escape the ends of its lines.
std::string listAfter(std::string_view xml, std::string_view attributes) {
  xml.remove_prefix(std::min<size_t>(endOf(attributes) + 1 - xml.data(), xml.size()));
  std::string list(xml.substr(0, xml.find('<')));
  for (const std::string_view end : {"&#xA;", "&#xD;", "&#xa;", "&#xd;", "&#10;", "&#13;"}) {
    for (size_t at = 0; (at = list.find(end, at)) != std::string::npos;)
      list.replace(at, end.size(), end.size(), ' ');
  }
  // takeWord() would pass over any control character, at which Assimp stalls.
  std::ranges::replace_if(
      list, [](uint8_t c) { return c < ' ' && c != '\t' && c != '\n' && c != '\r'; }, '?');
  return list;
}

class FaceChecker {
 public:
  explicit FaceChecker(std::string_view xml) : xml_(xml) {}

  void visit(std::string_view name, std::string_view attributes) {
    constexpr std::array<std::string_view, 7> kLists = {
        "lines", "linestrips", "polygons", "polylist", "triangles", "trifans", "tristrips"};
    if (name == "geometry") geometry_ = attributeOf(attributes, "id");
    if (std::ranges::count(kLists, name) > 0) {
      list_ = {numberOf(attributes, "count") > 0, name == "polylist"};
    } else if (name == "input") {
      const uint64_t offset = numberOf(attributes, "offset");
      list_.stride = std::max(list_.stride, offset + 1);
      if (attributeOf(attributes, "semantic") == "VERTEX") list_.position = offset;
    } else if (name == "vcount") {
      list_.lacks_counts = false;
    } else if (name == "p" && list_.has_faces) {
      checkCorners(listAfter(xml_, attributes));
    } else if (name != "ph") {
      list_ = {};
    }
  }

  /// One more than the highest position that the geometry's faces name.
  [[nodiscard]] int64_t positionsOf(std::string_view geometry) const {
    return positions_.contains(geometry) ? positions_.at(geometry) : 0;
  }

 private:
  struct List {
    bool has_faces = false;
    bool lacks_counts = false;
    uint64_t stride = 1;                    ///< The indices of one corner.
    std::optional<uint64_t> position = {};  ///< Which of them.
  };

  void checkCorners(std::string_view text) {
    if (list_.lacks_counts) refuse("a <polylist> has no <vcount>; export the model again");
    if (!list_.position) refuse("some faces have no positions; export the model again");
    int64_t& positions = positions_[geometry_];
    uint64_t count = 0;
    for (std::string_view word; !(word = takeWord(text)).empty(); ++count) {
      const auto index = parseInteger<int32_t>(word.substr(word.starts_with('+') ? 1 : 0));
      const bool is_position = count % list_.stride == list_.position;
      if (!index || (*index < 0 && is_position))
        refuse("{} in a list of faces is no index; export the model again", quote(word));
      if (is_position) positions = std::max(positions, int64_t{*index} + 1);
    }
  }

  std::string_view xml_, geometry_;
  List list_;
  std::map<std::string_view, int64_t> positions_;
};

class SkinChecker {
 public:
  explicit SkinChecker(std::string_view xml) : xml_(xml) {}

  void visit(std::string_view name, std::string_view attributes) {
    const auto get = [&](std::string_view key) { return attributeOf(attributes, key); };
    if (name.ends_with("_array")) arrays_[get("id")] = numberOf(attributes, "count");
    if (name == "source") source_ = get("id");
    if (name == "accessor") {
      accessors_[source_] = {withoutMark(get("source")), numberOf(attributes, "offset"),
                             numberOf(attributes, "stride", 1)};
    }
    if (name == "skin") {
      inputs_.clear();
      skins_.emplace_back(withoutMark(get("source")), 0);
    }
    if (name == "vertex_weights" && !skins_.empty())
      skins_.back().second = numberOf(attributes, "count");
    if (name == "joints" || name == "vertex_weights") list_ = name;
    if (name == "input") inputs_[{list_, get("semantic")}] = withoutMark(get("source"));
    if (name == "v") checkWeights(listAfter(xml_, attributes));
  }

  void finish(const FaceChecker& faces) const {
    for (const auto& [geometry, weighted] : skins_) {
      if (std::cmp_less(weighted, faces.positionsOf(geometry)))
        refuse("a skin lacks the weights of some vertices; export the model again");
    }
  }

 private:
  struct Accessor {
    std::string_view array;
    uint64_t offset, stride;
  };

  static std::string_view withoutMark(std::string_view url) {
    return url.substr(url.starts_with('#') ? 1 : 0);
  }

  /// How many whole elements of `width` values an input's array has. Assimp trusts no count but the
  /// array's, and refuses a source that is missing.
  uint64_t countOf(std::string_view list, std::string_view semantic, uint64_t width) {
    const auto found = accessors_.find(inputs_[{list, semantic}]);
    if (found == accessors_.end()) return UINT64_MAX;
    const auto& [array, offset, stride] = found->second;
    if (offset + width > arrays_[array]) return 0;
    return (arrays_[array] - offset - width) / std::max<uint64_t>(stride, 1) + 1;
  }

  /// `text` is a list of pairs: a joint, and its weight's index.
  void checkWeights(std::string_view text) {
    const uint64_t joints =
        std::min(countOf("joints", "JOINT", 1), countOf("joints", "INV_BIND_MATRIX", 16));
    const uint64_t weights = countOf("vertex_weights", "WEIGHT", 1);
    for (std::string_view joint; !(joint = takeWord(text)).empty();) {
      if (joint == "-1")
        refuse("a skin gives weight to its bind shape; give it to a joint, or export as glTF");
      if (parseInteger<uint32_t>(joint).value_or(UINT32_MAX) >= joints ||
          parseInteger<uint32_t>(takeWord(text)).value_or(UINT32_MAX) >= weights) {
        refuse("a skin refers to joints or weights that it lacks; export the model again");
      }
    }
  }

  std::string_view xml_;
  std::map<std::string_view, uint64_t> arrays_;     ///< Their lengths, by id.
  std::map<std::string_view, Accessor> accessors_;  ///< By their source's id.
  /// The skin's sources, by list and semantic.
  std::map<std::pair<std::string_view, std::string_view>, std::string_view> inputs_;
  std::string_view source_, list_;
  /// Of each, its geometry and how many vertices have weights.
  std::vector<std::pair<std::string_view, uint64_t>> skins_;
};

}  // namespace

void checkCollada(std::string_view xml) {
  FaceChecker faces(xml);
  SkinChecker skins(xml);
  forEachTag(xml, [&](std::string_view name, std::string_view attributes) {
    faces.visit(name, attributes);
    skins.visit(name, attributes);
  });
  skins.finish(faces);
}

}  // namespace meshbake::import::assimp
