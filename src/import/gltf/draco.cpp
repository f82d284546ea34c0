#include "import/gltf/draco.hpp"

#include <draco/compression/decode.h>
#include <draco/compression/point_cloud/point_cloud_decoder.h>
#include <draco/core/varint_decoding.h>
#include <draco/metadata/metadata_decoder.h>

#include "import/vertices.hpp"

namespace meshbake::import::gltf {
namespace {

[[noreturn]] void refuseDamaged(std::string_view detail) {
  refuse("its Draco data is damaged ({}); export the model again", detail);
}

/// About what the decoder allocates for a vertex or a face.
constexpr uint64_t kBytesPerElement = 32;

/// The vertices and faces that the stream claims, for which the decoder allocates on trust.
uint64_t claimedElements(draco::DecoderBuffer buffer) {
  draco::DracoHeader header = {};
  if (!draco::PointCloudDecoder::DecodeHeader(&buffer, &header).ok()) refuseDamaged("no header");
  if (header.version_major != 2 || header.version_minor != 2)
    refuseDamaged("glTF allows only version 2.2");
  draco::GeometryMetadata metadata;
  bool whole = (header.flags & METADATA_FLAG_MASK) == 0 ||
               draco::MetadataDecoder().DecodeGeometryMetadata(&buffer, &metadata);
  uint8_t traversal = 0;
  if (header.encoder_method == draco::MESH_EDGEBREAKER_ENCODING)
    whole = whole && buffer.Decode(&traversal);
  std::array<uint32_t, 2> counts = {};
  for (uint32_t& count : counts) whole = whole && draco::DecodeVarint(&count, &buffer);
  if (!whole) refuseDamaged("cut off");
  return uint64_t{counts[0]} + counts[1];
}

ComponentType componentType(draco::DataType type) {
  switch (type) {
    case draco::DT_INT8:
      return kByte;
    case draco::DT_UINT8:
      return kUnsignedByte;
    case draco::DT_INT16:
      return kShort;
    case draco::DT_UINT16:
      return kUnsignedShort;
    case draco::DT_INT32:
      return kInt;
    case draco::DT_UINT32:
      return kUnsignedInt;
    case draco::DT_FLOAT32:
      return kFloat;
    default:
      refuseDamaged("a type that glTF lacks");
  }
}

}  // namespace

DracoMesh::DracoMesh(Context& context, const Bytes& bytes) {
  Array<uint8_t> scratch;
  draco::DecoderBuffer buffer;
  buffer.Init(reinterpret_cast<const char*>(bytes.fetch(0, bytes.size, scratch)), bytes.size);
  context.charge(claimedElements(buffer) * kBytesPerElement);
  auto decoded = draco::Decoder().DecodeMeshFromBuffer(&buffer);
  if (!decoded.ok()) refuseDamaged(decoded.status().error_msg_string());
  mesh_ = std::move(decoded).value();
  if (mesh_->num_faces() == 0) refuseDamaged("no triangles");
}

DracoMesh::~DracoMesh() = default;

size_t DracoMesh::vertexCount() const {
  return mesh_->num_points();
}

Array<uint32_t> DracoMesh::indices() const {
  Array<uint32_t> indices(size_t{mesh_->num_faces()} * 3);
  for (size_t i = 0; i < indices.size(); ++i) {
    indices[i] = mesh_->face(draco::FaceIndex(static_cast<uint32_t>(i / 3)))[i % 3].value();
  }
  return indices;
}

Array<float> DracoMesh::attribute(uint32_t id, const Accessor& declared, uint32_t width) const {
  const draco::PointAttribute* source = mesh_->GetAttributeByUniqueId(id);
  if (source == nullptr || source->buffer() == nullptr || source->num_components() > width)
    refuseDamaged("an attribute is missing or too wide");
  const Bytes bytes = {nullptr, source->buffer()->data(), 0, source->buffer()->data_size()};
  const auto stride = static_cast<uint64_t>(source->byte_stride());
  const Accessor stored = {source->size(), source->num_components(),
                           componentType(source->data_type()), declared.normalized,
                           View{bytes.part(0, source->size() * stride), stride}};
  Array<uint32_t> from(vertexCount());
  for (uint32_t i = 0; i < from.size(); ++i) {
    from[i] = source->mapped_index(draco::PointIndex(i)).value();
    if (from[i] >= stored.count) refuseDamaged("a vertex has no value");
  }
  return gather(stored.readFloats(width), width, from);
}

}  // namespace meshbake::import::gltf
