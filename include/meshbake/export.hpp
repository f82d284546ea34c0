#pragma once

// From a pack back to a scene, and to files that other tools read.

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "meshbake/memory_budget.hpp"
#include "meshbake/scene.hpp"
#include "meshbake/unpack.hpp"

namespace meshbake {

/// The meshlets of level 0 of a mesh, or given an `error` in mesh units, those of its coarsest cut
/// that claims no more. Without LOD, every meshlet.
std::vector<uint32_t> selectMeshlets(const Pack& pack, const UnpackedPack& unpacked, uint32_t mesh,
                                     std::optional<double> error = {});

/// What the directory says of the scene: everything but the meshes' vertices and triangles.
Scene describeScene(const Pack& pack);

/// Level 0, or given an `error` in world units, the coarsest cut that claims no more on any
/// instance.
Scene unpackScene(const PackFile& file, std::optional<double> error = {});

/// The cut that a renderer draws from far outside the model, for an `error` in world units: it uses
/// the assembly where that claims no more, and may lack enclosed parts. The assembly's instances
/// have no node.
Scene unpackDistant(const PackFile& file, double error);

/// A self-contained binary glTF. A pack has no images: to have them embedded, add them to
/// Scene::images and set Texture::image. A material lists in `extras` the textures that glTF cannot
/// show: for lack of an image in a format that it knows, of the UV set, or of such a slot.
/// Throws Error if an image cannot be read, or the result would pass the format's limit of 4 GiB.
Array<uint8_t> encodeGlb(const Scene& scene);

/// The directory as a JSON object.
std::string describeJson(const Pack& pack);

/// Writes the arrays of unpack() into a folder, one file each, with describeJson() as scene.json.
/// Throws Error if their 32-bit offsets would overflow.
void writeRaw(const PackFile& file, const std::filesystem::path& folder,
              const MemoryBudget& memory = {});

/// As `--attributes` spells it: `normal`, `uv0`; for a morph target, `morph2.position`.
std::string attributeLabel(const MbAttribute& attribute);

}  // namespace meshbake
