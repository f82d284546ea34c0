#pragma once

// What an FBX file's records mean: objects with properties, connected to each other.

#include <glm/vec3.hpp>
#include <string>
#include <vector>

#include "import/fbx/records.hpp"

namespace meshbake::import::fbx {

/// Text as the user typed it.
std::string unescaped(std::string_view text);

struct Object {
  struct Link {
    const Object* object;
    std::string_view property;  ///< Ours that it drives, or empty.
  };

  const Record* record = nullptr;
  const Record* defaults = nullptr;  ///< The file's template for this type, if it has one.
  uint32_t number_in_type = 0;       ///< How many objects of its type the file has before it.
  std::vector<Link> sources = {};    ///< What is connected to it, in the file's order.

  [[nodiscard]] std::string_view type() const { return record->name; }
  [[nodiscard]] std::string_view subtype() const { return record->text(2); }
  [[nodiscard]] std::string name() const;

  /// The sources of this type, and of this subtype unless it is empty, each once.
  [[nodiscard]] std::vector<const Object*> sourcesOf(std::string_view source_type,
                                                     std::string_view source_subtype = "") const;

  /// A property's record, whose values begin at kFirstValue. It is empty if there is none.
  [[nodiscard]] const Record& property(std::string_view key) const;
  [[nodiscard]] double number(std::string_view key, double fallback) const;
  [[nodiscard]] glm::dvec3 vector(std::string_view key, double fallback) const;
  static constexpr size_t kFirstValue = 4;
};

class Document {
 public:
  explicit Document(const InputFile& file);

  [[nodiscard]] const Record& root() const { return root_; }
  [[nodiscard]] const std::vector<Object>& objects() const { return objects_; }
  [[nodiscard]] size_t indexOf(const Object& object) const {
    return static_cast<size_t>(&object - objects_.data());
  }
  [[nodiscard]] size_t count(std::string_view type, std::string_view subtype = "") const;

 private:
  std::pmr::monotonic_buffer_resource memory_;
  Record root_;
  std::vector<Object> objects_;
};

}  // namespace meshbake::import::fbx
