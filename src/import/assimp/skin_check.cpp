#include "import/assimp/skin_check.hpp"

#include <map>

#include "import/assimp/xml.hpp"
#include "import/refusal.hpp"

namespace meshbake::import::assimp {
namespace {

class SkinChecker {
 public:
  explicit SkinChecker(std::string_view xml) : xml_(xml) {}

  void visit(std::string_view name, std::string_view attributes) {
    const auto get = [&](std::string_view key) { return attributeOf(attributes, key); };
    const auto number = [&](std::string_view key, uint64_t usual) -> uint64_t {
      return get(key).empty() ? usual : parseInteger<uint32_t>(trim(get(key))).value_or(0);
    };
    if (name.ends_with("_array")) arrays_[get("id")] = number("count", 0);
    if (name == "source") source_ = get("id");
    if (name == "accessor") {
      accessors_[source_] = {withoutMark(get("source")), number("offset", 0), number("stride", 1)};
    }
    if (name == "skin") inputs_.clear();
    if (name == "joints" || name == "vertex_weights") list_ = name;
    if (name == "input") inputs_[{list_, get("semantic")}] = withoutMark(get("source"));
    if (name == "v") checkWeights(xml_.substr(endOf(attributes) - xml_.data()));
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

  /// `text` begins in the tag of a list of pairs: a joint, and its weight's index.
  void checkWeights(std::string_view text) {
    text = text.substr(0, text.find('<'));
    text.remove_prefix(std::min(text.find('>'), text.size() - 1) + 1);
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
};

}  // namespace

void checkSkins(std::string_view xml) {
  if (xml.find("<skin") == std::string_view::npos) return;
  SkinChecker checker(xml);
  forEachTag(xml, [&](auto name, auto attributes) { checker.visit(name, attributes); });
}

}  // namespace meshbake::import::assimp
