// The packed layout as a shader reads it, against the classic one.

#include <algorithm>
#include <array>
#include <bit>

#include "base/attribute_names.hpp"
#include "verify/checks.hpp"

namespace meshbake {
namespace {

template <class T>
bool sameBits(const T& a, const T& b) {
  using Bytes = std::array<uint8_t, sizeof(T)>;
  return std::bit_cast<Bytes>(a) == std::bit_cast<Bytes>(b);
}

class PackedSegmentChecker {
 public:
  PackedSegmentChecker(Checks& checks, uint32_t segment, const uint32_t* words)
      : checks_(checks),
        data_(checks.unpacked),
        segment_(checks.pack.info().segments[segment]),
        mesh_(checks.pack.meshes()[segment_.mesh]),
        first_(data_.segment_meshlets[segment]),
        words_(words) {}

  void check() {
    for (uint32_t m = 0; m < segment_.meshlet_count; ++m) {
      if (!sameMeshlet(m)) return report(m, "its triangles, bounds or groups");
    }
    const std::span attributes = checks_.pack.attributes(mesh_);
    for (uint32_t slot = 0; slot < attributes.size(); ++slot) {
      const MbAttribute& a = attributes[slot];
      const std::span values = attributeValues(checks_.pack, data_, segment_.mesh,
                                               static_cast<MbSemantic>(a.semantic), a.index);
      for (uint32_t m = 0; m < segment_.meshlet_count; ++m) {
        if (!sameValues(m, slot, a, values))
          return report(m, fmt::format("its {} values", kAttributeNames[a.semantic]));
      }
    }
  }

 private:
  void report(uint32_t m, std::string_view what) {
    const uint64_t number = checks_.meshletNumber(segment_.mesh, first_ + m);
    checks_.report(Rule::kPacked, segment_.mesh, number,
                   "meshlet {}: {} differ in the packed layout", number, what);
  }

  [[nodiscard]] bool sameMeshlet(uint32_t m) const {
    const uint32_t place = segment_.first_meshlet + m;
    const MbPackedMeshlet meshlet = mbPackedMeshlet(words_, 0, place);
    const MbMeshletDesc& desc = data_.meshlets[first_ + m];
    bool same =
        meshlet.vertexCount == desc.vertexCount && meshlet.primCount == desc.primCount &&
        sameBits(
            mbUnpackBounds(mbPackedCull(words_, 0, place), mesh_.cull_origin, mesh_.cull_scale),
            data_.bounds[first_ + m]) &&
        (data_.lod.empty() || sameBits(mbPackedLod(words_, 0, place), data_.lod[first_ + m]));
    for (uint32_t t = 0; same && t < desc.primCount; ++t) {
      const uint8_t* corners = &data_.primitive_indices[desc.primBegin + size_t{3} * t];
      same = sameBits(mbPackedTriangle(words_, meshlet, t), {corners[0], corners[1], corners[2]}) &&
             (data_.triangle_ids.empty() ||
              mbPackedTriangleId(words_, meshlet, t) == data_.triangleIds(first_ + m)[t]);
    }
    return same;
  }

  [[nodiscard]] bool sameValues(uint32_t m, uint32_t slot, const MbAttribute& a,
                                std::span<const float> values) const {
    const MbPackedAttribute packed =
        mbPackedAttribute(words_, mbPackedMeshlet(words_, 0, segment_.first_meshlet + m), slot);
    const size_t components = mbComponentCount(static_cast<MbSemantic>(a.semantic));
    const float step = slot == 0 || a.semantic == MB_MORPH_POSITION ? mesh_.position_step : a.step;
    const auto fetch = a.encoding == MB_ENCODING_OCTAHEDRAL ? mbPackedDirection : mbPackedValue;
    uint32_t local = 0;
    return std::ranges::all_of(data_.vertices(data_.meshlets[first_ + m]), [&](uint32_t vertex) {
      if (slot == 0)
        return sameBits(mbPackedPosition(words_, packed, local++, step), data_.positions[vertex]);
      const size_t own = vertex - data_.meshes[segment_.mesh].first_vertex;
      const auto bits =
          std::bit_cast<std::array<uint32_t, 4>>(fetch(words_, packed, local++, step));
      uint32_t differences = 0;
      for (size_t k = 0; k < components; ++k)
        differences |= bits[k] ^ std::bit_cast<uint32_t>(values[own * components + k]);
      return differences == 0;
    });
  }

  Checks& checks_;
  const UnpackedPack& data_;
  const MbSegment& segment_;
  const MbMesh& mesh_;
  uint32_t first_;  ///< Its first meshlet in `data_`.
  const uint32_t* words_;
};

}  // namespace

void checkPackedPages(Checks& checks, Unpacker& unpacker) {
  const PackFile& file = unpacker.file();
  const auto check_page = [&](size_t place, Decoder& decoder, std::span<const uint8_t> stored) {
    const uint32_t index = checks.part.pages[place];
    const MbPage& page = file.pack().pages()[index];
    const std::span segments = checks.part.segmentsIn(page);
    Array<uint32_t> words(page.packed_bytes / 4);
    uint32_t bytes = 0;
    const MbResult result = decoder.decodePacked(index, stored, words.data(), &bytes);
    if (result != MB_ERROR_MALFORMED) file.check(result, index);
    if (result == MB_OK && (file.info().packed_bytes == 0 || bytes == page.packed_bytes)) {
      for (const uint32_t s : segments) PackedSegmentChecker(checks, s, words.data()).check();
    } else if (segments[0] == page.first_segment) {  // Other parts may have this page too.
      checks.report(Rule::kPacked, MB_NONE, index,
                    "page {} does not take the {} bytes that it states in the packed layout", index,
                    page.packed_bytes);
    }
  };
  unpacker.forEachPage(checks.part.pages, check_page);
}

}  // namespace meshbake
