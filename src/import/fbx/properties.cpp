#include "import/fbx/properties.hpp"

#include <nlohmann/json.hpp>

namespace meshbake::import::fbx {
namespace {

nlohmann::json jsonOf(const Value& value, std::string_view type) {
  if (value.isText()) return unescaped(value.text());
  if (type == "bool") return value.number() != 0;
  if (value.number() == static_cast<double>(value.integer())) return value.integer();
  return value.number();
}

}  // namespace

std::string userProperties(const Object& object) {
  // A property's record holds its name, its type, a label, its flags and its values.
  constexpr size_t kType = 1;
  constexpr size_t kFlags = 3;
  nlohmann::json all;
  for (const Record& entry : (*object.record)["Properties70"].children()) {
    if (entry.text(kFlags).find('U') == std::string_view::npos ||
        entry.values.size() <= Object::kFirstValue)
      continue;
    const std::string type = lowerCase(entry.text(kType));
    nlohmann::json& out = all[unescaped(entry.text())] =
        jsonOf(entry.value(Object::kFirstValue), type);
    // A single number may be followed by its limits, or by the names of its choices.
    const bool is_vector =
        type.starts_with("vector") || type.starts_with("color") || type.starts_with("lcl ");
    if (!is_vector) continue;
    out = nlohmann::json::array();
    for (const Value& value : entry.values.subspan(Object::kFirstValue))
      out.push_back(jsonOf(value, type));
  }
  return all.is_null() ? "" : all.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace meshbake::import::fbx
