#include "import/fbx/document.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "import/limits.hpp"
#include "import/text.hpp"

namespace meshbake::import::fbx {
namespace {

bool matches(const Object& object, std::string_view type, std::string_view subtype) {
  return object.type() == type && (subtype.empty() || object.subtype() == subtype);
}

}  // namespace

std::string unescaped(std::string_view text) {
  return unescape(text, {{"&quot;", '"'}, {"&cr;", '\r'}, {"&lf;", '\n'}});
}

std::string Object::name() const {
  // Binary files put the class after the name, and text files before it.
  const std::string_view text = record->text(1);
  if (const size_t end = text.find(std::string_view("\0\1", 2)); end != std::string_view::npos) {
    return std::string(shortName(text.substr(0, end)));
  }
  const size_t colons = text.find("::");
  return unescaped(shortName(colons == std::string_view::npos ? text : text.substr(colons + 2)));
}

std::vector<const Object*> Object::sourcesOf(std::string_view source_type,
                                             std::string_view source_subtype) const {
  std::vector<const Object*> found;
  std::set<const Object*> seen;
  for (const Link& link : sources) {
    if (link.property.empty() && matches(*link.object, source_type, source_subtype) &&
        seen.insert(link.object).second)
      found.push_back(link.object);
  }
  return found;
}

const Record& Object::property(std::string_view key) const {
  for (const Record* holder : {record, defaults}) {
    if (holder == nullptr) continue;
    for (const Record& entry : (*holder)["Properties70"].children()) {
      if (entry.text() == key) return entry;
    }
  }
  static constexpr Record kMissing = {};
  return kMissing;
}

double Object::number(std::string_view key, double fallback) const {
  const Record& entry = property(key);
  return entry.values.size() > kFirstValue ? entry.number(kFirstValue) : fallback;
}

glm::dvec3 Object::vector(std::string_view key, double fallback) const {
  const Record& entry = property(key);
  if (entry.values.size() < kFirstValue + 3) return glm::dvec3(fallback);
  return {entry.number(kFirstValue), entry.number(kFirstValue + 1), entry.number(kFirstValue + 2)};
}

Document::Document(const InputFile& file) : root_(parseRecords(file, memory_)) {
  if (!root_["Connections"])
    refuse("the file is truncated before its connections; export or copy it again");
  std::unordered_map<std::string_view, const Record*> templates;
  for (const Record& type : root_["Definitions"].children())
    templates[type.text()] = &type["PropertyTemplate"];

  const std::span<const Record> records = root_["Objects"].children();
  std::unordered_map<int64_t, Object*> by_id(records.size());
  std::unordered_map<std::string_view, uint32_t> counts;
  objects_.reserve(records.size());
  for (const Record& record : records) {
    by_id.try_emplace(record.integer(), &objects_.emplace_back(&record, templates[record.name],
                                                               counts[record.name]++));
  }
  by_id.erase(0);  // The root.
  for (const Record& link : root_["Connections"].children()) {
    const auto source = by_id.find(link.integer(1));
    const auto target = by_id.find(link.integer(2));
    if (source != by_id.end() && target != by_id.end())
      target->second->sources.push_back({source->second, link.text(3)});
  }
}

size_t Document::count(std::string_view type, std::string_view subtype) const {
  return static_cast<size_t>(std::ranges::count_if(
      objects_, [&](const Object& object) { return matches(object, type, subtype); }));
}

}  // namespace meshbake::import::fbx
