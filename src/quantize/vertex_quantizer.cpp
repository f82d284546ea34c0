#include "quantize/vertex_quantizer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/attribute_names.hpp"
#include "base/float4.hpp"
#include "format/color_levels.hpp"
#include "format/cpu.hpp"
#include "format/format.hpp"
#include "quantize/precision.hpp"

namespace meshbake {
namespace {

constexpr int32_t kWeightSum = 4096;  ///< A power of two, so that decoded weights add up exactly.
constexpr float kFineColorStep = 1.0F / format::kFineColorSteps;
constexpr float kMorphDirectionStep = 1.0F / 1024;
constexpr double kMaxWord = 0x1p30;

bool fitsSteps(std::span<const float> values, float steps_per_unit) {
  return std::ranges::all_of(values, [&](float value) {
    const double place = double{value} * steps_per_unit;
    return std::abs(place) < kMaxWord && std::abs(place - roundToInt(place)) < 0.01;
  });
}

bool fitsGrid(std::span<const float> values, float step) {
  const auto limit = static_cast<float>(kMaxWord * step);
  unsigned beyond = 0;
  for (const float value : values) beyond |= static_cast<unsigned>(std::abs(value) > limit);
  return beyond == 0;
}

/// What a custom attribute means is unknown, so it gets a grid only if it came from one: whole
/// numbers, or glTF's normalized integers. Returns 0 if it did not.
float customStep(std::span<const float> values) {
  for (const double steps : {1.0, 255.0, 127.0, 65535.0, 32767.0}) {
    const bool fits = std::ranges::all_of(values, [&](float value) {
      const double place = value * steps;
      // Whole numbers must be exact; a fraction may be off by the rounding of one division.
      const double slack = steps == 1 ? 0 : std::abs(place) * 0x1p-23;
      return std::abs(value) <= (steps == 1 ? kMaxWord : 1) &&
             std::abs(place - roundToInt(place)) <= slack;
    });
    if (fits) return static_cast<float>(1 / steps);
  }
  return 0;
}

Field describe(const Attribute& attribute, const BakeOptions& options, float position_step) {
  const MbSemantic semantic = attribute.semantic;
  MbEncoding encoding = MB_ENCODING_GRID;
  float step = kMorphDirectionStep;
  if (semantic == MB_NORMAL || semantic == MB_TANGENT) {
    encoding = MB_ENCODING_OCTAHEDRAL;
    step = 1.0F / static_cast<float>((1U << (options.normal_bits - 1)) - 1);
  } else if (semantic == MB_UV) {
    step = options.uv_step;
  } else if (semantic == MB_COLOR) {
    step = fitsSteps(attribute.values, 255) ? 1.0F / 255 : kFineColorStep;
  } else if (semantic == MB_JOINTS) {
    step = 1;
  } else if (semantic == MB_WEIGHTS) {
    step = 1.0F / kWeightSum;
  } else if (semantic == MB_MORPH_POSITION) {
    step = position_step;
  } else if (semantic == MB_CUSTOM) {
    step = customStep(attribute.values);
  }
  // Values that no grid can number, such as a stray UV of 1e30, are kept as they are.
  if (semantic != MB_JOINTS && (options.lossless || step == 0 ||
                                (encoding == MB_ENCODING_GRID && semantic != MB_WEIGHTS &&
                                 !fitsGrid(attribute.values, step)))) {
    encoding = MB_ENCODING_FLOAT;
    step = 0;
  }
  return {
      {semantic, attribute.index, encoding, 0, semantic == MB_MORPH_POSITION ? 0 : step}, step, 0};
}

/// Values are copied out by component, so that they are checked and converted in vectors. Returns
/// whether all are finite.
template <size_t kComponents>
bool convertField(const Field& field, const float* source, std::span<const uint32_t> vertices,
                  size_t stride, int32_t* words) {
  constexpr size_t kBlock = 64;
  constexpr size_t kDirectionWords = kComponents == 4 ? 3 : 2;
  const double scale = 1 / double{field.step};
  const auto limit = static_cast<float>(std::round(scale));
  words += field.offset;
  return format::runFastest([=, encoding = field.stored.encoding] {
    for (size_t first = 0; first < vertices.size(); first += kBlock) {
      const size_t count = std::min(kBlock, vertices.size() - first);
      std::array<std::array<float, kBlock>, kComponents> values;
      std::array<std::array<int32_t, kBlock>, kComponents> made;
      for (size_t i = 0; i < count; ++i) {
        for (size_t k = 0; k < kComponents; ++k)
          values[k][i] = source[vertices[first + i] * kComponents + k];
      }
      int32_t largest_bits = 0;
      for (size_t i = 0; i < count; ++i) {
        for (size_t k = 0; k < kComponents; ++k)
          largest_bits = std::max(largest_bits, std::bit_cast<int32_t>(values[k][i]) & INT32_MAX);
      }
      if (largest_bits >= std::bit_cast<int32_t>(kInfinity)) return false;
      const auto store = [&](size_t word_count) {
        for (size_t i = 0; i < count; ++i) {
          for (size_t k = 0; k < word_count; ++k) words[(first + i) * stride + k] = made[k][i];
        }
      };
      if (kComponents > 2 && encoding == MB_ENCODING_OCTAHEDRAL) {
        for (size_t i = 0; i < count; ++i) {
          const auto cell =
              quantizeDirection(values[0][i], values[1][i], values[2 % kComponents][i], limit);
          made[0][i] = cell[0];
          made[1][i] = cell[1];
          if constexpr (kComponents == 4) made[2][i] = values[3][i] < 0 ? -1 : 1;
        }
        store(kDirectionWords);
        continue;
      }
      for (size_t k = 0; k < kComponents; ++k) {
        const std::span own = std::span(values[k]).first(count);
        if (encoding == MB_ENCODING_FLOAT) {
          std::ranges::transform(own, made[k].begin(), format::orderedBits);
        } else {
          std::ranges::transform(own, made[k].begin(),
                                 [&](float v) { return roundToInt(v * scale); });
        }
      }
      store(kComponents);
    }
    return true;
  });
}

std::vector<const Attribute*> keptAttributes(const Mesh& mesh, const BakeOptions& options) {
  std::vector<const Attribute*> kept;
  for (const Attribute& a : mesh.attributes) {
    if (keepsAttribute(options.attributes, a.semantic, a.index)) kept.push_back(&a);
  }
  const auto key = [](const Attribute* a) { return std::pair(a->semantic, a->index); };
  std::ranges::sort(kept, {}, key);
  if (std::ranges::adjacent_find(kept, {}, key) != kept.end()) {
    rejectMesh(mesh, "it has an attribute twice");
  }
  return kept;
}

}  // namespace

VertexLayout chooseLayout(const Mesh& mesh, const MeshSurvey& survey, const BakeOptions& options,
                          float position_step) {
  VertexLayout layout;
  for (const Attribute* source : keptAttributes(mesh, options)) {
    Field& field = layout.fields.emplace_back(describe(*source, options, position_step));
    field.offset = layout.stride;
    if (mbIsMorph(source->semantic) != 0) {
      field.most_weight = std::max(1.0F, std::abs(mesh.morph_targets[source->index].weight));
    }
    layout.stride += format::wordCount(field.stored);
  }
  layout.tagged = survey.opens;
  layout.stride += survey.opens ? 1 : 0;
  return layout;
}

VertexQuantizer::VertexQuantizer(const Mesh& mesh, const MeshSurvey& survey,
                                 const BakeOptions& options, VertexLayout layout)
    : mesh_(&mesh),
      layout_(std::move(layout)),
      sources_(keptAttributes(mesh, options)),
      joint_limit_(std::min(survey.joint_limit, 1U << 24)) {
  if (survey.opens) motion_.emplace(mesh, options.attributes);
}

void VertexQuantizer::quantize(std::span<const uint32_t> vertices, int32_t* words) const {
  for (const Field& field : layout_.fields) {
    const float* source = sourceOf(field);
    const auto semantic = static_cast<MbSemantic>(field.stored.semantic);
    constexpr std::array kConverters = {convertField<2>, convertField<3>, convertField<4>};
    if (!kConverters[mbComponentCount(semantic) - 2](field, source, vertices, layout_.stride,
                                                     words)) {
      rejectMesh(*mesh_, fmt::format("its attribute '{}' has a non-finite value",
                                     kAttributeNames[semantic]));
    }
    for (size_t i = 0; semantic == MB_JOINTS && i < 4 * vertices.size(); ++i) {
      const double joint = source[size_t{4} * vertices[i / 4] + i % 4];
      if (joint >= 0 && joint + 1 <= joint_limit_) continue;
      rejectMesh(*mesh_, "a vertex names a joint that its skin does not have");
    }
  }
  quantizeWeights(vertices, words);
  for (size_t i = 0; motion_ && i < vertices.size(); ++i) {
    words[(i + 1) * layout_.stride - 1] = motion_->tag(vertices[i]);
  }
}

/// Rounds the running sum over all sets, so that the parts add up to the whole.
void VertexQuantizer::quantizeWeights(std::span<const uint32_t> vertices, int32_t* words) const {
  const auto is_weights = [](const Field& f) {
    return f.stored.semantic == MB_WEIGHTS && f.stored.encoding == MB_ENCODING_GRID;
  };
  const auto first = std::ranges::find_if(layout_.fields, is_weights);
  const std::span sets(first, std::find_if_not(first, layout_.fields.end(), is_weights));
  if (sets.empty()) return;
  for (const uint32_t vertex : vertices) {
    const auto weight = [&](size_t i) {
      return std::max(double{sourceOf(sets[i / 4])[size_t{4} * vertex + i % 4]}, 0.0);
    };
    double total = 0;
    for (size_t i = 0; i < 4 * sets.size(); ++i) total += weight(i);
    double sum = 0;
    int32_t given = 0;
    for (size_t i = 0; i < 4 * sets.size(); ++i) {
      sum += weight(i);
      const int32_t due = total > 0 ? roundToInt(sum / total * kWeightSum) : kWeightSum;
      words[sets[0].offset + i] = due - given;
      given = due;
    }
    words += layout_.stride;
  }
}

}  // namespace meshbake
