// Each part of a record is rounded first and the next part measured from what a reader will
// unpack, so that rounding can only loosen the bounds.

#include "cull/bounds.hpp"

#include "cull/ball.hpp"
#include "format/cpu.hpp"
#include "format/format.hpp"

namespace meshbake {
namespace {

using format::kCellBits;
using format::kConeFieldShift;

/// A cone wider than this culls next to nothing, and has its apex far away.
constexpr double kLeastCosine = 0.05;
/// Room for the rounding of floats in a renderer's unpacking and tests.
constexpr double kRelativeSlack = 0x1p-21;
constexpr double kCutoffSlack = 0x1p-18;

/// The upper bits of a float, rounded toward +infinity.
uint32_t roundUp(double value, int dropped_bits) {
  const double spacing = std::max(std::abs(value) * 0x1p-23, value == 0 ? 0 : 0x1p-149);
  const auto nearest = static_cast<float>(value + spacing);
  const uint32_t carry = nearest > 0 ? (1U << dropped_bits) - 1 : 0;
  return (std::bit_cast<uint32_t>(nearest) + carry) >> dropped_bits;
}

class BoundsMaker {
 public:
  explicit BoundsMaker(const MbMesh& mesh) : mesh_(mesh) {}

  MbCullRecord make(std::span<const uint32_t> vertices, std::span<const uint8_t> corners,
                    std::span<const glm::vec3> positions, std::span<const float> reaches) {
    set_.count = static_cast<uint32_t>(vertices.size());
    for (size_t i = 0; i < vertices.size(); ++i) set_.points.set(i, positions[vertices[i]]);
    float reach = 0;
    if (!reaches.empty()) {
      for (const uint32_t vertex : vertices) reach = std::max(reach, reaches[vertex]);
    }
    MbCullRecord record = sphere(reach);
    if (mesh_.flags == 0) addCone(corners, record);
    return record;
  }

 private:
  [[nodiscard]] MbBounds unpack(const MbCullRecord& record) const {
    return mbUnpackBounds(record, mesh_.cull_origin, mesh_.cull_scale);
  }

  [[nodiscard]] uint32_t radiusCode(glm::dvec3 center, double reach) const {
    // Squares order as their bits do, and compilers find the greatest integer in vectors.
    const auto most = std::bit_cast<double>(format::runFastest([&set = set_, center] {
      int64_t bits = 0;
      for (size_t i = 0; i < set.count; ++i)
        bits = std::max(bits,
                        std::bit_cast<int64_t>(lengthSquared(glm::dvec3(set.points[i]) - center)));
      return bits;
    }));
    return upperHalfAbove(std::max((std::sqrt(most) + reach) * (1 + kRelativeSlack), 1e-30));
  }

  MbCullRecord sphere(double reach) {
    const glm::dvec3 ideal = smallestBallCenter(set_);
    const glm::dvec3 place =
        (ideal - glm::dvec3(toVec(mesh_.cull_origin))) / double{mesh_.cull_scale};
    // How coarsely the centre is stored depends on the radius, which depends on the centre.
    uint32_t radius = radiusCode(ideal, reach);
    for (;;) {
      const uint32_t shift = format::centerShift(radius, mesh_.cull_scale);
      const auto cell = [&](double value) {
        const auto nearest =
            static_cast<uint32_t>(std::lround(std::max(value, 0.0) / (1U << shift)));
        return std::min(nearest, format::kCellMask >> shift) << shift;
      };
      const MbCullRecord record = {cell(place.x), cell(place.y), cell(place.z), 0};
      radius = std::max(radius, radiusCode(toVec(unpack(record).center), reach));
      if (format::centerShift(radius, mesh_.cull_scale) == shift) {
        return {record.x, record.y, record.z, radius << 16};
      }
    }
  }

  static void setAxis(glm::vec3 axis, MbCullRecord& record) {
    axis /= std::abs(axis.x) + std::abs(axis.y) + std::abs(axis.z);
    const float fold = std::max(-axis.z, 0.0F);
    const auto field = [&](float value) {
      constexpr uint32_t kHalf = 1024 >> kConeFieldShift;
      const float place = (value + std::copysign(fold, value) + 1) * kHalf + 0.5F;
      return std::min(static_cast<uint32_t>(place), 2 * kHalf - 1) << (kCellBits + kConeFieldShift);
    };
    record.y |= field(axis.x);
    record.z |= field(axis.y);
  }

  /// Fills `normals_` and `depths_`, for the triangles that have an area. In doubles, and not from
  /// the centre, so that even a sliver or a speck gets its true normal.
  void findPlanes(std::span<const uint8_t> corners, glm::dvec3 center) {
    const size_t count = corners.size() / 3;
    for (size_t t = 0; t < count; ++t) {
      for (size_t k = 0; k < 3; ++k) corners_[k].set(t, set_.points[corners[3 * t + k]]);
    }
    std::array<int32_t, format::kMaxMeshletSize> has_area;
    const int32_t areas = format::runFastest([this, count, center, &has_area] {
      int32_t sum = 0;
      for (size_t t = 0; t < count; ++t) {
        const glm::dvec3 a = corners_[0][t];
        const glm::dvec3 cross =
            glm::cross(glm::dvec3(corners_[1][t]) - a, glm::dvec3(corners_[2][t]) - a);
        const double square = lengthSquared(cross);
        const glm::dvec3 normal = cross * (1 / std::sqrt(square));
        depths_[t] = static_cast<float>(glm::dot(center - a, normal));
        normals_.points.set(t, glm::vec3(normal));
        sum += has_area[t] = square == 0 ? 0 : 1;
      }
      return sum;
    });
    normals_.count = areas;
    for (size_t t = 0, kept = 0; t < count && normals_.count < count; kept += has_area[t++]) {
      depths_[kept] = depths_[t];
      normals_.points.set(kept, normals_.points[t]);
    }
  }

  void addCone(std::span<const uint8_t> corners, MbCullRecord& record) {
    findPlanes(corners, toVec(unpack(record).center));
    if (normals_.count == 0) return;
    const glm::vec3 middle = smallestBallCenter(normals_);
    if (glm::length(middle) < kLeastCosine) return;
    MbCullRecord coned = record;
    setAxis(middle, coned);
    const MbBounds bounds = unpack(coned);
    const glm::vec3 axis = toVec(bounds.axis);

    // The apex lies behind every triangle's plane, also after its coordinates are rounded.
    const auto slack = static_cast<float>(
        kRelativeSlack * (largest(glm::abs(toVec(bounds.center))) + 4 * bounds.radius));
    float least = 1;
    float behind = -bounds.radius;
    for (uint32_t i = 0; i < normals_.count; ++i) {
      const float cosine = glm::dot(normals_.points[i], axis);
      least = std::min(least, cosine);
      behind = std::max(behind, (depths_[i] + slack) / cosine);
    }
    if (least < kLeastCosine) return;
    const double cosine = least - kRelativeSlack;
    const double sine = std::sqrt(1 - cosine * cosine) + kCutoffSlack;
    constexpr uint32_t kCutoffSteps = 2048 >> kConeFieldShift;
    const uint32_t cutoff = static_cast<uint32_t>(sine * kCutoffSteps) + 1;
    if (cutoff >= kCutoffSteps) return;
    coned.x |= cutoff << (kCellBits + kConeFieldShift);
    coned.w |= roundUp(behind + std::abs(behind) * (kRelativeSlack / kLeastCosine * 2),
                       16 + format::kApexShift)
               << format::kApexShift;
    record = coned;
  }

  const MbMesh& mesh_;
  PointSet set_, normals_;
  std::array<Columns<format::kMaxMeshletSize>, 3> corners_;  ///< Of each triangle.
  std::array<float, format::kMaxMeshletSize> depths_;        ///< Of the centre above each plane.
};

}  // namespace

uint32_t upperHalfAbove(double value) {
  return roundUp(value, 16);
}

Array<MbCullRecord> computeBounds(const Meshlets& meshlets, std::span<const glm::vec3> positions,
                                  std::span<const float> reaches, const MbMesh& mesh) {
  BoundsMaker maker(mesh);
  Array<MbCullRecord> records(meshlets.size());
  for (size_t m = 0; m < meshlets.size(); ++m) {
    records[m] = maker.make(meshlets.vertices(m), meshlets.corners(m), positions, reaches);
  }
  return records;
}

}  // namespace meshbake
