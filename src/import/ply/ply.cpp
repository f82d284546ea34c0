// Gives the properties of a PLY file their meaning.

#include <set>

#include "import/colors.hpp"
#include "import/formats.hpp"
#include "import/limits.hpp"
#include "import/materials.hpp"
#include "import/origin.hpp"
#include "import/placing.hpp"
#include "import/ply/body.hpp"
#include "import/polygon_mesh.hpp"
#include "import/room.hpp"
#include "import/text.hpp"
#include "import/vertices.hpp"

namespace meshbake::import {
namespace ply {
namespace {

/// An element, and which of its properties have been given a meaning.
class Table {
 public:
  Table(const Body& body, const Element& element) : body_(body), element_(element) {}

  [[nodiscard]] const Element& element() const { return element_; }

  /// The first property with one of the `spellings`, which have spaces between them, or null.
  const Property* claim(std::string_view spellings, bool is_list = false) {
    for (const std::string_view name : split(spellings, ' ')) {
      for (const Property& property : element_.properties) {
        if (property.is_list == is_list && lowerCase(property.name) == name)
          return *claimed_.insert(&property).first;
      }
    }
    return nullptr;
  }

  /// One for each of `spellings`, or none if the element lacks any of the first `needed`.
  std::vector<const Property*> claimAll(std::initializer_list<std::string_view> spellings,
                                        size_t needed) {
    const std::set<const Property*> before = claimed_;
    std::vector<const Property*> found;
    for (const std::string_view names : spellings) found.push_back(claim(names));
    if (std::ranges::count(std::span(found).first(needed), nullptr) == 0) return found;
    claimed_ = before;
    return {};
  }

  [[nodiscard]] std::vector<const Property*> unclaimed() const {
    std::vector<const Property*> rest;
    for (const Property& property : element_.properties) {
      if (!claimed_.contains(&property)) rest.push_back(&property);
    }
    return rest;
  }

  std::vector<const Property*> claimOtherScalars() {
    std::vector<const Property*> rest = unclaimed();
    std::erase_if(rest, [](const Property* property) { return property->is_list; });
    claimed_.insert(rest.begin(), rest.end());
    return rest;
  }

  /// Empty if there are no properties.
  template <class T = float>
  [[nodiscard]] Array<T> read(std::span<const Property* const> properties, T missing = 0) const {
    return properties.empty() ? Array<T>() : body_.scalars<T>(element_, properties, missing);
  }

  /// From 0 to 1, or empty.
  Array<float> readColors() {
    const std::vector<const Property*> channels =
        claimAll({"red r diffuse_red", "green g diffuse_green", "blue b diffuse_blue",
                  "alpha a diffuse_alpha"},
                 3);
    Array<float> colors = read(channels, 1.0F);
    std::array<float, 4> full = {1, 1, 1, 1};
    bool is_known = true;
    for (size_t i = 0; i < channels.size() && channels[i] != nullptr; ++i) {
      const Type type = channels[i]->type;
      full[i] = type == Type::kUint16 ? UINT16_MAX : isWhole(type) ? UINT8_MAX : 1;
      is_known = is_known && isWhole(type);
    }
    parallelBlocks(colors.size(), 4 * kBlockItems, [&, full](size_t begin, size_t end) {
      for (size_t i = begin; i < end; i += 4) {
        for (size_t k = 0; k < 4; ++k) colors[i + k] /= full[k];
      }
    });
    // A signed byte wraps at the middle grey.
    for (size_t channel = 0; channel < channels.size(); ++channel) {
      if (channels[channel] == nullptr || channels[channel]->type != Type::kInt8) continue;
      for (size_t i = channel; i < colors.size(); i += 4)
        colors[i] += colors[i] < 0 ? 256.0F / 255 : 0;
    }
    if (!is_known) guessColorRange(colors);
    return colors;
  }

 private:
  const Body& body_;
  const Element& element_;
  std::set<const Property*> claimed_;
};

/// Strips, which -1 ends, as triangles.
void addStrips(const Lists<uint32_t>& strips, Polygons& polygons) {
  checkTriangleCount(polygons.corners.size() / 3 + strips.values.size());
  for (size_t list = 0; list + 1 < strips.starts.size(); ++list) {
    size_t length = 0;
    for (size_t i = strips.starts[list]; i < strips.starts[list + 1]; ++i) {
      const uint32_t* last = &strips.values[i];
      length = *last == UINT32_MAX ? 0 : length + 1;
      if (length < 3) continue;
      const bool turned = length % 2 == 0;
      polygons.corners.insert(polygons.corners.end(),
                              {last[turned ? -1 : -2], last[turned ? -2 : -1], *last});
      polygons.starts.push_back(static_cast<uint32_t>(polygons.corners.size()));
    }
  }
}

/// A face whose list is empty gets zeros.
Array<float> uvsByCorner(Lists<float> uvs, const Polygons& polygons) {
  bool is_complete = uvs.values.size() == 2 * polygons.corners.size();
  for (size_t face = 0; face + 1 < uvs.starts.size(); ++face) {
    const size_t count = uvs.starts[face + 1] - uvs.starts[face];
    if (count == 2 * polygons.sizeOf(face)) continue;
    if (count > 0) {
      refuse("face {} has {} corners and {} numbers for their UVs; export the model again", face,
             polygons.sizeOf(face), count);
    }
    is_complete = false;
  }
  if (is_complete) return std::move(uvs.values);
  Array<float> values(2 * polygons.corners.size(), 0);
  for (size_t face = 0; face + 1 < uvs.starts.size(); ++face) {
    std::copy(uvs.values.begin() + uvs.starts[face], uvs.values.begin() + uvs.starts[face + 1],
              values.begin() + 2 * ptrdiff_t{polygons.starts[face]});
  }
  return values;
}

class ModelReader {
 public:
  explicit ModelReader(Context& context) : context_(context), scene_(context.model.scene) {}

  /// Takes all that is needed from the body, which can then go.
  void readFrom(const Body& body) {
    const Header& header = body.header();
    textures_.assign(header.textures.begin(), header.textures.end());
    std::map<std::string_view, const Element*> elements;
    for (const Element& element : header.elements) {
      const std::string_view name = element.name;
      const bool is_mesh = name == "vertex" || name == "face" || name == "tristrips";
      if (element.count == 0 || (is_mesh && elements.try_emplace(name, &element).second)) continue;
      if (name == "edge") {
        lines_ += element.count;
      } else {
        context_.model.left_out.push_back("element " + quote(name));
      }
    }
    const Element* vertices = elements["vertex"];
    const Element* faces = elements["face"];
    const Element* strips = elements["tristrips"];
    if (vertices == nullptr) return;
    if (faces == nullptr && strips == nullptr) return context_.leaveOut(vertices->count, "point");

    // The least that it can take: positions, and a triangle for each face.
    const uint64_t records = vertices->count + (faces != nullptr ? faces->count : 0);
    requireRoom(context_, 3 * sizeof(float) * records, "its mesh",
                [&] { return std::vector{mostSize(*vertices, faces)}; });

    std::optional<Table> face_table;
    if (faces != nullptr) {
      auto [corners, starts] = readCorners(body, face_table.emplace(body, *faces));
      polygons_ = {std::move(corners), std::move(starts)};
    }
    if (strips != nullptr) {
      Table table(body, *strips);
      addStrips(readCorners(body, table), polygons_);
      leaveOutRest(table);
    }
    checkIndices(polygons_.corners, vertices->count);
    readVertices(Table(body, *vertices), header.encoding != Encoding::kText);
    if (face_table) readFaceLayers(body, *face_table);
  }

  void addToScene() {
    context_.leaveOut(lines_ + polygons_.lineCount(), "line");
    if (polygons_.corners.empty()) return;
    if (!layers_.empty()) applyLayers(mesh_, polygons_, std::move(layers_));
    for (Attribute& attribute : mesh_.attributes) {
      if (attribute.semantic == MB_UV) flipV(attribute.values);
    }
    const uint32_t node = addObject(scene_, "", origin_);
    for (Part& part : makeParts(context_, std::move(mesh_), std::move(polygons_), slots_)) {
      checkTriangleCount(part.mesh.triangleCount());
      const uint32_t mesh = addPart(context_, part);
      scene_.materials.push_back(materialOf(static_cast<uint32_t>(part.slot)));
      placeInObject(scene_, node, mesh, mesh, mesh);
    }
  }

 private:
  /// `faces` may be null.
  static SourceSize mostSize(const Element& vertices, const Element* faces) {
    // A colour gains its alpha, and a surface has up to two triangles to a vertex.
    const uint64_t floats = vertices.properties.size() + 1;
    if (faces == nullptr)
      return sizeWith(2 * vertices.count, vertices.count, sizeof(float) * floats);
    const uint64_t triangles = std::clamp(2 * vertices.count, faces->count, 2 * faces->count);
    // A face's UVs and colour may give each corner a vertex.
    return faces->properties.size() > 1
               ? sizeWith(triangles, 3 * triangles, sizeof(float) * (floats + 2 + 4))
               : sizeWith(triangles, vertices.count, sizeof(float) * floats);
  }

  static Lists<uint32_t> readCorners(const Body& body, Table& table) {
    const Property* corners = table.claim("vertex_indices vertex_index", true);
    if (corners == nullptr) refuse("its faces have no vertex_indices; export the model again");
    return body.lists<uint32_t>(table.element(), *corners);
  }

  void readVertices(Table table, bool is_binary) {
    const std::vector<const Property*> axes = table.claimAll({"x", "y", "z"}, 2);
    if (axes.empty()) refuse("its vertices have no x and y; export the model again");
    const bool are_floats = std::ranges::all_of(axes, [&](const Property* axis) {
      return is_binary && (axis == nullptr || axis->type == Type::kFloat);
    });
    mesh_.positions =
        are_floats ? table.read(axes) : narrowPositions(table.read<double>(axes), origin_);
    const auto add = [&](MbSemantic semantic, Array<float> values) {
      if (!values.empty()) mesh_.attributes.push_back({semantic, 0, std::move(values)});
    };
    add(MB_NORMAL, table.read(table.claimAll({"nx normal_x", "ny normal_y", "nz normal_z"}, 3)));
    add(MB_UV, table.read(table.claimAll(
                   {"u s tx texture_u texture_s", "v t ty texture_v texture_t"}, 2)));
    add(MB_COLOR, table.readColors());
    readCustom(table);
    leaveOutRest(table);
  }

  /// Further numbers per vertex, such as a scan's `quality`.
  void readCustom(Table& table) {
    const std::vector<const Property*> properties = table.claimOtherScalars();
    checkAttributeCount(1 + mesh_.attributes.size() + properties.size());
    const Array<float> rows = table.read(properties);
    const size_t width = mbComponentCount(MB_CUSTOM);
    for (uint32_t i = 0; i < properties.size(); ++i) {
      scene_.custom_attributes.push_back({std::string(shortName(properties[i]->name)), 1});
      Array<float> values(mesh_.vertexCount() * width, 0);
      for (size_t vertex = 0; vertex < mesh_.vertexCount(); ++vertex)
        values[vertex * width] = rows[vertex * properties.size() + i];
      mesh_.attributes.push_back({MB_CUSTOM, i, std::move(values)});
    }
  }

  void readFaceLayers(const Body& body, Table& table) {
    if (const Property* uvs = table.claim("texcoord", true)) {
      // MeshLab draws these, so any UVs of the vertices become the second set.
      if (Attribute* second = findAttribute(mesh_, MB_UV)) second->index = 1;
      layers_.push_back(
          {{MB_UV, 0, uvsByCorner(body.lists<float>(table.element(), *uvs), polygons_)}, 2});
    }
    if (Array<float> colors = table.readColors(); !colors.empty()) {
      colors.resize(4 * polygons_.count(), 1);  // Strips have none.
      const uint32_t set = findAttribute(mesh_, MB_COLOR) != nullptr ? 1 : 0;
      layers_.push_back({{MB_COLOR, set, std::move(colors)}, 4, polygons_.owners()});
    }
    slots_ = table.read<int32_t>(table.claimAll({"texnumber"}, 1));
    if (!slots_.empty()) slots_.resize(polygons_.count(), 0);
    for (int32_t& slot : slots_) slot = slot >= 0 && slot < std::ssize(textures_) ? slot : -1;
    leaveOutRest(table);
  }

  void leaveOutRest(const Table& table) {
    for (const Property* property : table.unclaimed()) {
      context_.model.left_out.push_back(fmt::format("{}attribute {}",
                                                    table.element().name == "vertex" ? "" : "face ",
                                                    quote(property->name)));
    }
  }

  [[nodiscard]] Material materialOf(uint32_t slot) const {
    Material material = defaultMaterial();
    if (slot >= textures_.size() || textures_[slot].empty()) return material;
    if (textures_.size() > 1) material.name = shortName(lastName(textures_[slot]));
    material.source = slot;
    material.textures.push_back({"baseColor", textures_[slot]});
    return material;
  }

  Context& context_;
  Scene& scene_;
  std::vector<std::string> textures_;
  Mesh mesh_;
  std::array<double, 3> origin_ = {};
  Polygons polygons_;
  std::vector<Layer> layers_;
  Array<int32_t> slots_;  ///< Per polygon, its texture, or -1. Empty if all have the first.
  uint64_t lines_ = 0;
};

}  // namespace
}  // namespace ply

void readPly(Context& context) {
  ply::ModelReader reader(context);
  reader.readFrom(ply::Body(context.file));
  reader.addToScene();
}

}  // namespace meshbake::import
