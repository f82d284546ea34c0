// The baker for editors and other languages: from a model's file, or from arrays, to a pack.
//
// It is in libmeshbake, with the reader. It throws nothing, prints nothing and changes nothing in
// its host. Any number of threads may bake at once, each with an MbBaker of its own. Text is UTF-8.

#ifndef MESHBAKE_BAKER_H
#define MESHBAKE_BAKER_H

// NOLINTBEGIN(modernize-*, performance-enum-size): this is a C header.
#include "meshbake/reader.h"

#ifdef __cplusplus
extern "C" {
#endif

/// After any but the first, mbBakerError() has the text.
typedef enum MbBakeStatus {
  MB_BAKE_OK = 0,
  MB_BAKE_ERROR_INPUT_OUTPUT = 1,  ///< A model or an array is bad, or a file cannot be written.
  MB_BAKE_ERROR_USAGE = 2,  ///< An option or an argument is wrong, or does not suit the model.
  MB_BAKE_CANCELLED = 3,
  MB_BAKE_ERROR_OUT_OF_MEMORY = 4
} MbBakeStatus;

/// Options, a scene, and the result of the last bake.
typedef struct MbBaker MbBaker;

/// Such as "0.2.0".
const char* mbBakerVersion(void);

/// Null if memory has run out.
MbBaker* mbCreateBaker(void);
void mbDestroyBaker(MbBaker* baker);

/// Why the last call on the baker failed, or empty; it lives until the next. It may quote names
/// from a model, so escape it for where it is shown.
const char* mbBakerError(const MbBaker* baker);

// ---- Options, which hold for every later bake --------------------------------------------------

/// A flag of `meshbake bake` without its dashes, such as "lod" and "true", or "max-vertices" and
/// "128": `root`, `memory`, or any that changes the pack but `images`. No meshbake.toml is read.
MbBakeStatus mbSetOption(MbBaker* baker, const char* name, const char* value);

/// The most threads that a bake uses. With 1 it stays on the caller's; 0, the default, is all
/// cores.
void mbSetThreads(MbBaker* baker, uint32_t threads);

/// Takes the share of the work that is done, 0 to 1. It is called from any of the bake's threads,
/// one at a time, and may call mbCancelBake().
typedef void (*MbProgress)(void* user, double done);
void mbSetProgress(MbBaker* baker, MbProgress progress, void* user);

/// Ends the running bake soon, and every later one of this baker at once, with MB_BAKE_CANCELLED.
/// Any thread may call it at any time.
void mbCancelBake(MbBaker* baker);

// ---- A scene from arrays -----------------------------------------------------------------------
//
// These calls copy what they are lent. Meshes, materials and skins are each numbered from 0, as
// they are added. A name may be null.

typedef struct MbVertexArray {
  uint32_t semantic, index;  ///< As in MbAttribute. MB_CUSTOM is not taken.
  const void* data;          ///< mbComponentCount() floats per vertex, for joints too.
  size_t stride;             ///< Bytes from one vertex to the next; 0 if there is no gap.
} MbVertexArray;

/// Triangles that are drawn with one material. Vertices need not be welded or all be used.
typedef struct MbMeshArrays {
  const char* name;
  size_t vertex_count, triangle_count;
  const MbVertexArray* arrays;  ///< One is MB_POSITION.
  uint32_t array_count;
  uint32_t index_bytes;  ///< 2 or 4.
  const void* indices;   ///< Three per triangle; null takes the vertices in threes.
  const MbMorphTarget* morph_targets;
  uint32_t morph_target_count;
} MbMeshArrays;

MbBakeStatus mbAddMesh(MbBaker* baker, const MbMeshArrays* mesh);

/// Its textures are MbMaterial::texture_count of `textures`, from first_texture.
MbBakeStatus mbAddMaterial(MbBaker* baker, const MbMaterial* material, const MbTexture* textures);

/// Its joints are likewise a run of `joints`. Their `node` is ignored.
MbBakeStatus mbAddSkin(MbBaker* baker, const MbSkin* skin, const MbJoint* joints);

/// `material` may be MB_NONE for a plain one, `skin` for none, and `matrix` null for the identity.
MbBakeStatus mbAddInstance(MbBaker* baker, const char* name, uint32_t mesh, uint32_t material,
                           uint32_t skin, const double matrix[16]);

// ---- Baking ------------------------------------------------------------------------------------

/// Gives the bytes that `meshbake bake` does with the same options.
MbBakeStatus mbBakeFile(MbBaker* baker, const char* path);

/// Bakes the scene that has been added, which stays. If it has no instance, each mesh is placed
/// once with a plain material. Options that act on import, such as `normals`, are refused.
MbBakeStatus mbBakeArrays(MbBaker* baker);

/// The pack, for mbOpen(). It lives until the next bake; null and 0 unless the last one succeeded.
const uint8_t* mbBakedPack(const MbBaker* baker, size_t* size);

/// Replaces a file with that pack. If it fails, the file stays as it was. It refuses to replace the
/// model, or a file that the model refers to.
MbBakeStatus mbWritePack(MbBaker* baker, const char* path);

/// The last bake's warnings, from 0, and null past the end. They live as long as the pack.
const char* mbBakeWarning(const MbBaker* baker, uint32_t index);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-*, performance-enum-size)

#endif
