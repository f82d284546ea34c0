#pragma once

// Making FBX files for tests.

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <functional>

#include "import/models.hpp"

namespace meshbake::test::fbx_files {

/// Two unit squares side by side, in the XY plane.
inline const std::string kSquares =
    "Vertices: *18 { a: 0,0,0,1,0,0,2,0,0,0,1,0,1,1,0,2,1,0 }\nPolygonVertexIndex: *8 { a: "
    "0,1,4,-4,1,2,5,-5 }\n";

inline std::string property(std::string_view name, std::string_view value) {
  return fmt::format("P: '{}', '', '', '', {}\n", name, value);
}

inline std::string object(std::string_view type, int id, std::string_view subtype,
                          std::string_view properties = "", std::string_view more = "") {
  return fmt::format("{0}: {1}, '{0}::n{1}', '{2}' {{\nProperties70: {{\n{3}}}\n{4}}}\n", type, id,
                     subtype, properties, more);
}

/// A text file in metres, in which geometry 1 belongs to node 2. Single quotes stand for double.
inline std::string fbx(std::string_view geometry, std::string_view node_properties = "",
                       std::string_view objects = "", const std::vector<std::string>& links = {},
                       std::string_view settings = "") {
  std::string text = fmt::format(
      "FBXHeaderExtension: {{ FBXVersion: 7400 }}\nGlobalSettings: {{ Properties70: {{\n{}{}}} "
      "}}\nObjects: {{\n{}{}{}}}\nConnections: {{\nC: 'OO',1,2\n",
      settings, property("UnitScaleFactor", "100"), object("Geometry", 1, "Mesh", "", geometry),
      object("Model", 2, "Mesh", node_properties), objects);
  for (const std::string& link : links) text += fmt::format("C: 'OO',{}\n", link);
  std::ranges::replace(text, '\'', '"');
  return text + "}\n";
}

inline std::string layer(std::string_view kind, std::string_view mapping,
                         std::string_view reference, std::string_view arrays) {
  return fmt::format(
      "LayerElement{}: 0 {{\nMappingInformationType: '{}'\nReferenceInformationType: "
      "'{}'\n{}\n}}\n",
      kind, mapping, reference, arrays);
}

/// A binary file in which geometry 1 belongs to node 2.
class BinaryFbx {
 public:
  /// add_geometry(*this) adds the geometry's records.
  explicit BinaryFbx(const std::function<void(BinaryFbx&)>& add_geometry) {
    add("Objects", {}, [&] {
      add("Geometry", {id(1), text("n1"), text("Mesh")}, [&] { add_geometry(*this); });
      add("Model", {id(2)});
    });
    add("Connections", {}, [&] { add("C", {text("OO"), id(1), id(2)}); });
    bytes.append(13, '\0');
  }

  /// A record: where it ends, how many values it has and their size, its name, and the values.
  void add(std::string_view name, const std::vector<std::string>& values,
           const std::function<void()>& add_children = {}) {
    const size_t start = bytes.size();
    std::string joined;
    for (const std::string& value : values) joined += value;
    bytes += words({0, values.size(), joined.size()}) + static_cast<char>(name.size());
    bytes.append(name).append(joined);
    if (add_children) add_children();
    bytes.replace(start, 4, words({bytes.size()}));
  }

  static std::string id(int64_t value) { return "L" + bytesOf<int64_t>({value}); }
  static std::string text(const std::string& value) { return "S" + words({value.size()}) + value; }

  template <class T>
  static std::string array(const std::vector<T>& values, bool deflated = false) {
    std::string data = bytesOf(values);
    if (deflated) {
      uLongf size = compressBound(static_cast<uLong>(data.size()));
      std::vector<Bytef> packed(size);
      compress2(packed.data(), &size, reinterpret_cast<const Bytef*>(data.data()),
                static_cast<uLong>(data.size()), 1);
      data.assign(packed.data(), packed.data() + size);
    }
    const char type = std::is_integral_v<T> ? 'i' : sizeof(T) == 4 ? 'f' : 'd';
    return type + words({values.size(), deflated ? 1U : 0U, data.size()}) + data;
  }

  std::string bytes = std::string("Kaydara FBX Binary  \0\x1A\0", 23) + words({7400});

 private:
  static std::string words(std::initializer_list<size_t> values) {
    std::vector<uint32_t> narrow;
    for (const size_t value : values) narrow.push_back(static_cast<uint32_t>(value));
    return bytesOf(narrow);
  }
};

}  // namespace meshbake::test::fbx_files
