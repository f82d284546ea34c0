#include "import/gltf/meshes.hpp"

#include "import/gltf/draco.hpp"
#include "import/limits.hpp"
#include "import/materials.hpp"
#include "import/room.hpp"
#include "import/skinning.hpp"
#include "import/text.hpp"
#include "import/vertices.hpp"

namespace meshbake::import::gltf {
namespace {

enum Mode : uint8_t { kPoints = 0, kTriangles = 4, kStrip = 5, kFan = 6, kModeCount };

/// What decoding a mesh with Draco takes, in times its size.
constexpr uint64_t kDracoSizes = 4;

/// The semantic and set of an attribute's name, in a morph target unless `target` is MB_NONE.
std::optional<std::pair<MbSemantic, uint32_t>> semanticOf(std::string_view name, uint32_t target) {
  const bool morphs = target != MB_NONE;
  const uint32_t index = morphs ? target : 0;
  if (name == "POSITION") return {{morphs ? MB_MORPH_POSITION : MB_POSITION, index}};
  if (name == "NORMAL") return {{morphs ? MB_MORPH_NORMAL : MB_NORMAL, index}};
  if (name == "TANGENT") return {{morphs ? MB_MORPH_TANGENT : MB_TANGENT, index}};
  static constexpr auto kSets =
      std::to_array<std::pair<std::string_view, MbSemantic>>({{"TEXCOORD_", MB_UV},
                                                              {"COLOR_", MB_COLOR},
                                                              {"JOINTS_", MB_JOINTS},
                                                              {"WEIGHTS_", MB_WEIGHTS}});
  for (const auto& [prefix, semantic] : kSets) {
    if (morphs || !name.starts_with(prefix)) continue;
    const uint32_t set = parseInteger<uint32_t>(name.substr(prefix.size())).value_or(MB_NONE);
    if (set < kMaxAttributes) return {{semantic, set}};
  }
  return std::nullopt;
}

uint64_t triangleCount(uint32_t mode, uint64_t corners) {
  return mode == kTriangles || corners < 3 ? corners / 3 : corners - 2;
}

Array<uint32_t> toTriangleList(uint32_t mode, Array<uint32_t> indices) {
  const size_t count = triangleCount(mode, indices.size());
  if (mode == kTriangles) {
    indices.resize(3 * count);
    return indices;
  }
  Array<uint32_t> list(3 * count);
  parallelBlocks(count, kBlockItems, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) {
      list[3 * i] = indices[mode == kFan ? i + 1 : i];
      list[3 * i + 1] = indices[mode == kFan ? i + 2 : i + 1 + i % 2];
      list[3 * i + 2] = indices[mode == kFan ? 0 : i + 2 - i % 2];
    }
  });
  return list;
}

std::vector<MorphTarget> morphTargets(Json mesh, size_t count, Json node_weights) {
  std::vector<MorphTarget> targets(count);
  if (count == 0) return targets;
  const Json name_list = mesh["extras"]["targetNames"];
  const std::vector<Json> names = (name_list.isArray() ? name_list : Json()).items(count);
  const std::vector<Json> weights = (node_weights ? node_weights : mesh["weights"]).items(count);
  for (size_t i = 0; i < count; ++i) {
    if (i < names.size()) targets[i].name = shortName(names[i].name());
    if (i < weights.size()) targets[i].weight = static_cast<float>(weights[i].number(0));
  }
  return targets;
}

}  // namespace

Meshes::Meshes(Context& context, Json root, Buffers& buffers, Accessors& accessors)
    : context_(context),
      buffers_(buffers),
      accessors_(accessors),
      materials_(context, root, buffers),
      list_(root["meshes"].items()),
      primitives_(list_.size()),
      used_(list_.size()) {
  plans_.reserve(list_.size());
  context.model.scene.meshes.reserve(list_.size());
}

uint32_t Meshes::useCustom(std::string_view name, uint32_t components) {
  if (components > mbComponentCount(MB_CUSTOM)) {
    unknown_attributes_.insert(fmt::format("attribute {}", quote(name)));
    return MB_NONE;
  }
  std::vector<CustomAttribute>& listed = context_.model.scene.custom_attributes;
  const auto [entry, added] = custom_.try_emplace({std::string(shortName(name)), components},
                                                  static_cast<uint32_t>(listed.size()));
  if (added) listed.push_back(entry->first);
  return entry->second;
}

void Meshes::addStreams(Json attributes, Json draco_ids, uint32_t target, Recipe& recipe) {
  for (const auto& [name, accessor] : attributes.members()) {
    auto kind = semanticOf(name, target);
    if (name.starts_with('_') && target == MB_NONE) {
      const uint32_t components =
          accessors_.open(accessors_.indexOf(accessor), 1, 16, true).components;
      if (const uint32_t custom = useCustom(name, components); custom != MB_NONE)
        kind = {MB_CUSTOM, custom};
    }
    if (!kind) {
      unknown_attributes_.insert(
          fmt::format("{}attribute {}", target == MB_NONE ? "" : "morphs of ", quote(name)));
      continue;
    }
    const Json id = draco_ids[name];
    recipe.streams.push_back({kind->first, kind->second, accessors_.indexOf(accessor),
                              id ? id.index(MB_NONE) : MB_NONE});
    checkAttributeCount(recipe.streams.size());
  }
}

std::optional<Meshes::Plan> Meshes::makePlan(const Recipe& recipe, Json draco) {
  Plan plan = {&recipe, {}, {}, {}};
  plan.streams.reserve(recipe.streams.size());
  uint64_t vertex_bytes = 0;
  for (const Stream& stream : recipe.streams) {
    const uint32_t width = mbComponentCount(stream.semantic);
    const bool may_be_short = stream.semantic == MB_COLOR || stream.semantic == MB_TANGENT;
    const uint32_t least = stream.semantic == MB_CUSTOM ? 1 : may_be_short ? 3 : width;
    plan.streams.push_back(
        accessors_.open(stream.accessor, least, width, stream.draco_id != MB_NONE));
    // glTF has no colours but fractions, and some exporters forget to say so.
    plan.streams.back().normalized |= stream.semantic == MB_COLOR;
    if (stream.draco_id == MB_NONE && plan.streams.back().count != plan.streams[0].count) {
      refuse("accessor {} has {} values for {} vertices; export the model again", stream.accessor,
             plan.streams.back().count, plan.streams[0].count);
    }
    vertex_bytes += width * sizeof(float);
  }
  if (recipe.indices != MB_NONE)
    plan.indices = accessors_.open(recipe.indices, 1, 1, static_cast<bool>(draco));
  if (draco) plan.draco = buffers_.view(draco["bufferView"]).bytes;

  const uint64_t vertices = plan.streams[0].count;
  const uint64_t corners = plan.indices ? plan.indices->count : vertices;
  const uint64_t triangles = triangleCount(recipe.mode, corners);
  if (triangles == 0) return std::nullopt;
  plan.partial = !draco && corners < vertices;
  checkTriangleCount(triangles);
  checkSceneTriangles(triangle_count_ += triangles);
  const uint64_t used = plan.partial ? corners : vertices;
  plan.size = {used, triangles, triangles * 3 * sizeof(uint32_t) + used * vertex_bytes};
  context_.charge(plan.size.bytes);
  return plan;
}

bool Meshes::Plan::isPlain() const {
  return !draco && !partial && !(indices && indices->usesMemory()) &&
         std::ranges::none_of(streams, &Accessor::usesMemory);
}

std::optional<Meshes::Primitive> Meshes::add(Json mesh, Json primitive, Json weights) {
  Recipe recipe;
  recipe.mode = primitive["mode"] ? primitive["mode"].index(kModeCount) : uint32_t{kTriangles};
  if (recipe.mode < kTriangles) {
    ++(recipe.mode == kPoints ? point_sets_ : line_sets_);
    return std::nullopt;
  }
  if (!primitive["attributes"]["POSITION"]) {
    ++empty_primitives_;
    return std::nullopt;
  }
  const Json draco = primitive["extensions"]["KHR_draco_mesh_compression"];
  if (draco) recipe.draco_view = draco["bufferView"].index(MB_NONE);
  if (const Json indices = primitive["indices"]) recipe.indices = accessors_.indexOf(indices);
  addStreams(primitive["attributes"], draco["attributes"], MB_NONE, recipe);
  const std::vector<Json> targets = primitive["targets"].items();
  checkAttributeCount(targets.size());
  for (uint32_t i = 0; i < targets.size(); ++i) addStreams(targets[i], {}, i, recipe);
  std::ranges::sort(recipe.streams);
  const auto repeats = std::ranges::unique(recipe.streams, {}, [](const Stream& stream) {
    return std::pair(stream.semantic, stream.index);
  });
  recipe.streams.erase(repeats.begin(), repeats.end());
  const auto has = [&](MbSemantic semantic) {
    return std::ranges::count(recipe.streams, semantic, &Stream::semantic) > 0;
  };
  // glTF has tangents ignored where there are no normals.
  if (has(MB_TANGENT) && !has(MB_NORMAL)) {
    std::erase_if(recipe.streams, [](const Stream& stream) {
      return stream.semantic == MB_TANGENT || stream.semantic == MB_MORPH_TANGENT;
    });
    unknown_attributes_.insert("tangents that have no normals");
  }
  const bool skinned = has(MB_JOINTS) && has(MB_WEIGHTS);
  const uint32_t material = materials_.use(primitive["material"]);
  if (has(MB_UV)) recipe.uv_transforms = materials_.uvTransforms(material);

  recipe.morph_targets = morphTargets(mesh, targets.size(), weights);
  if (context_.options.tangents) {
    recipe.tangent_uv_set = normalMapUvSet(context_.model.scene.materials[material]);
  }
  context_.charge(sizeof(Recipe) + targets.size() * sizeof(MorphTarget));
  const auto [entry, added] = by_recipe_.try_emplace(std::move(recipe), MB_NONE);
  if (added) {
    if (std::optional<Plan> plan = makePlan(entry->first, draco)) {
      entry->second = static_cast<uint32_t>(plans_.size());
      plans_.push_back(std::move(*plan));
      Mesh& added_mesh = context_.model.scene.meshes.emplace_back();
      added_mesh.name = shortName(mesh["name"].name());
      added_mesh.morph_targets = entry->first.morph_targets;
    }
  }
  if (entry->second != MB_NONE) return Primitive{entry->second, material, skinned};
  ++empty_primitives_;
  return std::nullopt;
}

const std::vector<Meshes::Primitive>& Meshes::use(uint32_t mesh, Json weights) {
  std::optional<std::vector<Primitive>>& primitives = weights ? weighted_ : primitives_[mesh];
  if (primitives && !weights) return *primitives;
  primitives.emplace();
  used_[mesh] = true;
  const Json json = list_[mesh];
  within([&] { return label("mesh", json["name"].name(), mesh); },
         [&] {
           uint32_t index = 0;
           for (const Json primitive : json["primitives"].items()) {
             if (const auto added = add(json, primitive, weights))
               primitives->emplace_back(*added).index = index;
             ++index;
           }
         });
  return *primitives;
}

Meshes::Pool Meshes::readPool() {
  Pool pool;
  std::vector<std::pair<Pool::iterator, const Accessor*>> wanted;
  uint64_t bytes = 0;
  for (const Plan& plan : plans_) {
    for (size_t i = 0; plan.partial && i < plan.streams.size(); ++i) {
      const Stream& stream = plan.recipe->streams[i];
      const uint32_t width = mbComponentCount(stream.semantic);
      const auto [entry, added] = pool.try_emplace({stream.accessor, width});
      if (!added) continue;
      bytes += plan.streams[i].count * width * sizeof(float);
      wanted.emplace_back(entry, &plan.streams[i]);
    }
  }
  if (!context_.mayKeep(bytes)) return {};
  context_.charge(bytes);
  parallelFor(wanted.size(), [&](size_t i) {
    const auto& [entry, accessor] = wanted[i];
    entry->second = accessor->readFloats(entry->first.second);
  });
  return pool;
}

void Meshes::readMesh(const Plan& plan, const Pool& pool, Context* context, Mesh& mesh) {
  const Recipe& recipe = *plan.recipe;
  std::optional<DracoMesh> draco;
  if (plan.draco) draco.emplace(*context, *plan.draco);
  const size_t vertex_count = draco ? draco->vertexCount() : plan.streams[0].count;
  mesh.indices = draco ? draco->indices()
                       : toTriangleList(recipe.mode, plan.indices ? plan.indices->readIndices()
                                                                  : countingIndices(vertex_count));
  checkIndices(mesh.indices, vertex_count);
  const Array<uint32_t> picked = plan.partial ? compactIndices(mesh.indices) : Array<uint32_t>();

  mesh.attributes.clear();
  mesh.attributes.reserve(recipe.streams.size() - 1);
  for (size_t i = 0; i < recipe.streams.size(); ++i) {
    const Stream& stream = recipe.streams[i];
    const uint32_t width = mbComponentCount(stream.semantic);
    Array<float>& values = i == 0
                               ? mesh.positions
                               : mesh.attributes.emplace_back(stream.semantic, stream.index).values;
    if (plan.partial) {
      values = pool.empty() ? plan.streams[i].pickFloats(width, picked, *context)
                            : gather(pool.at({stream.accessor, width}), width, picked);
    } else if (stream.draco_id != MB_NONE && draco) {
      values = draco->attribute(stream.draco_id, plan.streams[i], width);
    } else if (plan.streams[i].count == vertex_count) {
      values = plan.streams[i].readFloats(width);
    } else {
      refuse("accessor {} does not match the {} vertices of its Draco data; export the model again",
             stream.accessor, vertex_count);
    }
    // Accessors pad with ones, which suits colours and tangents.
    for (size_t k = plan.streams[i].components; stream.semantic == MB_CUSTOM && k < width; ++k) {
      for (size_t at = k; at < values.size(); at += width) values[at] = 0;
    }
  }
  for (const UvTransform& transform : recipe.uv_transforms) {
    if (Attribute* uvs = findAttribute(mesh, MB_UV, transform.uv_set)) transform.apply(uvs->values);
  }
  tidyInfluences(mesh);
}

void Meshes::leaveInFile(const Plan& plan, Mesh& mesh) const {
  const auto recipe = std::make_shared<Recipe>(*plan.recipe);
  Plan own = plan;
  own.recipe = recipe.get();
  mesh.stored = std::make_shared<StoredMesh>(
      plan.size,
      [own, recipe, sources = buffers_.sources()](Mesh& out) { readMesh(own, {}, nullptr, out); });
}

void Meshes::read() {
  std::vector<Mesh>& meshes = context_.model.scene.meshes;
  std::vector<uint64_t> needs;
  uint64_t total = 0;
  for (const Plan& plan : plans_) {
    needs.push_back(plan.size.bytes * (plan.draco ? kDracoSizes : 1));
    total += plan.size.bytes;
  }
  const bool streams = plans_.size() > 1 && !context_.mayKeep(total);
  // A mesh that is left in the file is never read if its node is skipped.
  const bool may_skip = context_.options.skip_hidden || !context_.options.skip_nodes.empty();
  if (!needs.empty() && !(streams && may_skip)) {
    const size_t largest = std::ranges::max_element(needs) - needs.begin();
    requireRoom(context_, needs[largest], label("mesh", meshes[largest].name, largest), [&] {
      std::vector<SourceSize> sizes(plans_.size());
      std::ranges::transform(plans_, sizes.begin(), &Plan::size);
      return sizes;
    });
  }
  buffers_.decompress();
  const Pool pool = readPool();
  parallelWithin(needs, context_.workingRoom(), [&](size_t i) {
    if (streams && plans_[i].isPlain()) return leaveInFile(plans_[i], meshes[i]);
    within([&] { return label("mesh", meshes[i].name, i); },
           [&] { readMesh(plans_[i], pool, &context_, meshes[i]); });
    if (Faces none; streams) context_.setAside(meshes[i], none);
  });
  context_.leaveOut(line_sets_, "line set");
  context_.leaveOut(point_sets_, "point set");
  context_.leaveOut(empty_primitives_, "empty primitive");
  context_.leaveOut(std::count(used_.begin(), used_.end(), false), "unused mesh definition");
  auto& left_out = context_.model.left_out;
  left_out.insert(left_out.end(), unknown_attributes_.begin(), unknown_attributes_.end());
}

}  // namespace meshbake::import::gltf
