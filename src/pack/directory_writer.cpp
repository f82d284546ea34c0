#include "pack/directory_writer.hpp"

#include "base/parallel.hpp"
#include "pack/compress.hpp"
#include "pack/stream_writer.hpp"

namespace meshbake {
namespace {

using namespace format;

Affine toAffine(const Matrix& m) {
  Affine affine;
  for (size_t i = 0; i < affine.size(); ++i) affine[i] = m[i / 3 * 4 + i % 3];
  return affine;
}

template <class T>
std::span<const uint8_t> bytesOf(const T& value) {
  return {reinterpret_cast<const uint8_t*>(&value), sizeof value};
}

template <class Row>
void writeTable(const std::vector<Row>& rows, ByteWriter& out, std::vector<size_t>& ends) {
  if (rows.empty()) return;
  out.append(bytesOf(TableHeader{kTag<Row>, static_cast<uint32_t>(rows.size()), sizeof(Row)}));
  uint8_t* columns = out.room(rows.size() * sizeof(Row));
  parallelBlocks(rows.size(), 2048, [&](size_t begin, size_t end) {
    for (size_t i = 0; i < sizeof(Row); ++i) {
      for (size_t row = begin; row < end; ++row)
        columns[i * rows.size() + row] = bytesOf(rows[row])[i];
    }
  });
  out.advanceTo(columns + rows.size() * sizeof(Row));
  ends.push_back(out.size());
}

/// Appends a frame that zstd skips, to make the directory end at a multiple of 16 bytes.
void alignDirectory(Array<uint8_t>& stored) {
  const size_t padding = (0 - (sizeof(Header) + stored.size() + 8)) % kPlainAlignment;
  const std::array<uint32_t, 2> skippable = {0x184D2A50, static_cast<uint32_t>(padding)};
  stored.insert(stored.end(), bytesOf(skippable).begin(), bytesOf(skippable).end());
  stored.resize(stored.size() + padding, 0);
}

}  // namespace

void Directory::addText(std::string_view text) {
  text = text.substr(0, text.find('\0'));
  table<char>().insert(table<char>().end(), text.begin(), text.end());
  table<char>().push_back('\0');
}

void Directory::addScene(const Scene& scene, std::span<const MeshPlan> plans,
                         std::span<const uint32_t> matrix_ids) {
  std::vector<uint32_t> mesh_ids(scene.meshes.size(), MB_NONE);
  for (uint32_t id = 0; id < plans.size(); ++id) {
    mesh_ids[plans[id].source] = id;
    addText(scene.meshes[plans[id].source].name);
  }
  for (const MeshPlan& plan : plans) {
    if ((plan.record.flags & MB_MESH_MORPHED) == 0) continue;
    for (const MorphTarget& target : scene.meshes[plan.source].morph_targets) {
      addText(target.name);
      table<MorphRow>().push_back({target.weight});
    }
  }
  for (const Material& m : scene.materials) {
    addText(m.name);
    table<MaterialRow>().push_back({m.base_color, m.emissive, m.metallic, m.roughness,
                                    m.alpha_cutoff, m.alpha_mode, m.double_sided ? 1U : 0U,
                                    static_cast<uint32_t>(m.textures.size())});
  }
  for (const Material& material : scene.materials) {
    for (const Texture& t : material.textures) {
      addText(t.slot);
      addText(t.uri);
      table<TextureRow>().push_back({t.uv_set, t.offset, t.scale, t.rotation});
    }
  }
  for (const Skin& skin : scene.skins) {
    addText(skin.name);
    table<SkinRow>().push_back({static_cast<uint32_t>(skin.joints.size())});
  }
  for (const Skin& skin : scene.skins) {
    for (const Joint& joint : skin.joints) {
      addText(joint.name);
      table<JointRow>().push_back(
          {toAffine(joint.inverse_bind), toAffine(joint.rest), joint.parent, 0});
    }
  }
  uint32_t mesh = 0;
  uint32_t matrix = 0;
  for (size_t i = 0; i < scene.instances.size(); ++i) {
    const Instance& instance = scene.instances[i];
    if (matrix_ids[i] == table<Affine>().size())
      table<Affine>().push_back(toAffine(instance.matrix));
    const uint32_t id = mesh_ids[instance.mesh];
    if (id == MB_NONE) continue;
    addText(instance.name);
    const bool skinned = (plans[id].record.flags & MB_MESH_SKINNED) != 0;
    table<InstanceRow>().push_back(
        {id - mesh, matrix_ids[i] - matrix, instance.material, skinned ? instance.skin : MB_NONE});
    mesh = id;
    matrix = matrix_ids[i];
  }
}

Array<uint8_t> Directory::writeHead(Effort effort) {
  ByteWriter plain;
  std::vector<size_t> ends;
  std::apply([&](const auto&... rows) { (writeTable(rows, plain, ends), ...); }, tables_);
  Array<uint8_t> stored = compressParts(plain.bytes(), ends, effort).bytes;
  if ((table<InfoRow>()[0].flags & MB_PACK_UNCOMPRESSED) != 0) alignDirectory(stored);

  uint64_t file_bytes = sizeof(Header) + stored.size();
  for (const PageRow& page : table<PageRow>()) file_bytes += page.bytes;
  Header header = {kMagic,     kVersionMajor, kVersionMinor, static_cast<uint32_t>(stored.size()),
                   file_bytes, plain.size(),  crc32(stored), 0};
  header.header_crc = crc32(bytesOf(header).first(offsetof(Header, header_crc)));
  stored.insert(stored.begin(), bytesOf(header).begin(), bytesOf(header).end());
  return stored;
}

}  // namespace meshbake
