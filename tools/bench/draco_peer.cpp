#include "draco_peer.hpp"

#include <draco/compression/decode.h>
#include <draco/compression/encode.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace meshbake::bench {
namespace {

using Kind = draco::GeometryAttribute;

template <size_t kWidth>
using Field = std::array<float, kWidth> baseline::Vertex::*;

template <size_t kWidth>
void addAttribute(const baseline::Mesh& source, Kind::Type type, Field<kWidth> field,
                  draco::Mesh& mesh) {
  Kind description;
  description.Init(type, nullptr, kWidth, draco::DT_FLOAT32, false, kWidth * sizeof(float), 0);
  draco::PointAttribute& attribute =
      *mesh.attribute(mesh.AddAttribute(description, true, mesh.num_points()));
  for (uint32_t v = 0; v < mesh.num_points(); ++v) {
    attribute.SetAttributeValue(draco::AttributeValueIndex(v), (source.vertices[v].*field).data());
  }
}

/// Draco takes bits over a range, so choose both such that the spacing is `step`.
template <size_t kWidth>
void setStep(const baseline::Mesh& source, Kind::Type type, Field<kWidth> field, float step,
             draco::Encoder& encoder) {
  std::array<float, kWidth> low = source.vertices[0].*field;
  std::array<float, kWidth> high = low;
  float side = step;
  for (const baseline::Vertex& vertex : source.vertices) {
    for (size_t k = 0; k < kWidth; ++k) {
      low[k] = std::min(low[k], (vertex.*field)[k]);
      high[k] = std::max(high[k], (vertex.*field)[k]);
      side = std::max(side, high[k] - low[k]);
    }
  }
  const int bits =
      std::min(30, static_cast<int>(std::ceil(std::log2(std::round(side / step) + 1))));
  encoder.SetAttributeExplicitQuantization(type, bits, kWidth, low.data(),
                                           std::max(side, step * ((1 << bits) - 1)));
}

void check(const draco::Status& status) {
  if (!status.ok()) throw std::runtime_error("Draco: " + status.error_msg_string());
}

std::vector<char> encodeMesh(const baseline::Mesh& source, float step) {
  draco::Mesh mesh;
  draco::Encoder encoder;
  encoder.SetSpeedOptions(3, 3);  // draco_encoder's default compression level, 7.
  mesh.set_num_points(static_cast<uint32_t>(source.vertices.size()));
  for (size_t i = 0; i < source.indices.size(); i += 3) {
    mesh.AddFace({draco::PointIndex(source.indices[i]), draco::PointIndex(source.indices[i + 1]),
                  draco::PointIndex(source.indices[i + 2])});
  }
  addAttribute<3>(source, Kind::POSITION, &baseline::Vertex::position, mesh);
  setStep<3>(source, Kind::POSITION, &baseline::Vertex::position, step, encoder);
  if (source.has_normals) {
    addAttribute<3>(source, Kind::NORMAL, &baseline::Vertex::normal, mesh);
    encoder.SetAttributeQuantization(Kind::NORMAL, baseline::kNormalBits);
  }
  if (source.has_uvs) {
    addAttribute<2>(source, Kind::TEX_COORD, &baseline::Vertex::uv, mesh);
    setStep<2>(source, Kind::TEX_COORD, &baseline::Vertex::uv, baseline::kUvStep, encoder);
  }
  // As Draco's own readers do, so that it stores a position on a seam once.
  mesh.DeduplicateAttributeValues();
  mesh.DeduplicatePointIds();
  draco::EncoderBuffer buffer;
  check(encoder.EncodeMeshToBuffer(mesh, &buffer));
  return *buffer.buffer();
}

}  // namespace

DracoPeer::DracoPeer(const baseline::Model& model) {
  const float step = baseline::positionStep(model);
  for (const baseline::Mesh& mesh : model.meshes) {
    if (!mesh.indices.empty()) meshes_.push_back(encodeMesh(mesh, step));
  }
}

double DracoPeer::bytes() const {
  double sum = 0;
  for (const std::vector<char>& mesh : meshes_) sum += mesh.size();
  return sum;
}

void DracoPeer::decode() const {
  for (const std::vector<char>& mesh : meshes_) {
    draco::DecoderBuffer buffer;
    buffer.Init(mesh.data(), mesh.size());
    draco::Decoder decoder;
    for (const auto type : {Kind::POSITION, Kind::NORMAL, Kind::TEX_COORD}) {
      decoder.SetSkipAttributeTransform(type);
    }
    check(decoder.DecodeMeshFromBuffer(&buffer).status());
  }
}

}  // namespace meshbake::bench
