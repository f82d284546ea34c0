// Plays one key of an animation on a pack: turns a node, and finds where that puts each instance
// and each skinned meshlet. The node is named as the source's animation names it, by its index.
#include <meshbake/reader.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef double Matrix[16];

// Parents come first, so one pass finds every node's world matrix.
static void poseNodes(const MbInfo* info, uint32_t target, const double turn[4], Matrix* worlds) {
  for (uint32_t i = 0; i < info->scene_node_count; ++i) {
    const MbSceneNode* node = &info->scene_nodes[i];
    memcpy(worlds[i], node->matrix, sizeof(Matrix));
    if (node->source == target && !(node->flags & MB_SCENE_NODE_MATRIX)) {
      mbComposeMatrix(node->translation, turn, node->scale, worlds[i]);
    }
    if (node->parent != MB_NONE) mbMultiplyMatrices(worlds[node->parent], worlds[i], worlds[i]);
  }
}

// What a vertex shader blends: per joint, from mesh space to the posed world.
static void poseSkin(const MbInfo* info, const MbSkin* skin, Matrix* worlds, Matrix* matrices) {
  for (uint32_t j = 0; j < skin->joint_count; ++j) {
    const MbJoint* joint = &info->joints[skin->first_joint + j];
    const double* world = joint->node == MB_NONE ? joint->rest : worlds[joint->node];
    mbMultiplyMatrices(world, joint->inverse_bind, matrices[j]);
  }
}

// Prints the boxes against which to cull a segment's meshlets.
static MbResult boundMeshlets(const MbPack* pack, const char* file, const MbSegment* segment,
                              Matrix* matrices) {
  const MbInfo* info = mbInfo(pack);
  const MbMesh* mesh = &info->meshes[segment->mesh];
  const MbPage* page = &info->pages[segment->page];
  const MbPageBuffers buffers = {.cull = calloc(page->counts.meshlets, sizeof(MbCullRecord))};
  MbDecoder* decoder = NULL;
  MbResult result = buffers.cull ? mbCreateDecoder(pack, &decoder) : MB_ERROR_OUT_OF_MEMORY;
  if (result == MB_OK) {
    result = mbDecodePage(decoder, segment->page, file + page->offset, page->size, &buffers);
  }
  for (uint32_t m = 0; result == MB_OK && m < segment->meshlet_count; ++m) {
    const MbBounds rest = mbUnpackBounds(buffers.cull[segment->first_meshlet + m],
                                         mesh->cull_origin, mesh->cull_scale);
    const MbJointRun run = info->joint_runs[segment->first_joint_run + m];
    double low[3], high[3];
    mbPosedBox(rest.center, rest.radius, info->meshlet_joints + run.first, run.count, matrices[0],
               low, high);
    printf("  meshlet within %.2f %.2f %.2f to %.2f %.2f %.2f\n", low[0], low[1], low[2], high[0],
           high[1], high[2]);
  }
  mbDestroyDecoder(decoder);
  free(buffers.cull);
  return result;
}

int main(int argc, char** argv) {
  FILE* file = argc == 7 ? fopen(argv[1], "rb") : NULL;
  if (!file || fseek(file, 0, SEEK_END) != 0) return puts("usage: pose_scene PACK NODE X Y Z W"), 2;
  const size_t size = (size_t)ftell(file);
  char* bytes = malloc(size);
  rewind(file);
  if (!bytes || fread(bytes, 1, size, file) != size) return perror(argv[1]), 1;
  MbPack* pack = NULL;
  MbResult result = mbOpen(bytes, size, NULL, &pack);
  if (result != MB_OK) return puts(mbResultText(result)), 1;

  const MbInfo* info = mbInfo(pack);
  Matrix* worlds = calloc((size_t)info->scene_node_count + info->joint_count + 1, sizeof(Matrix));
  if (!worlds) return 1;
  Matrix* matrices = worlds + info->scene_node_count;
  double turn[4];
  for (int k = 0; k < 4; ++k) turn[k] = strtod(argv[3 + k], NULL);
  poseNodes(info, (uint32_t)strtoul(argv[2], NULL, 10), turn, worlds);

  for (uint32_t i = 0; i < info->instance_count; ++i) {
    const MbInstance* instance = &info->instances[i];
    if (instance->flags & MB_INSTANCE_HIDDEN) continue;
    if (instance->skin == MB_NONE) {
      const double* m = instance->matrix;
      Matrix posed;
      if (instance->node != MB_NONE) {
        mbPosedMatrix(pack, i, worlds[instance->node], posed);
        m = posed;
      }
      printf("instance %u at %.2f %.2f %.2f\n", i, m[12], m[13], m[14]);
      continue;
    }
    printf("instance %u is skinned\n", i);
    poseSkin(info, &info->skins[instance->skin], worlds, matrices);
    const MbMesh* mesh = &info->meshes[instance->mesh];
    for (uint32_t s = 0; result == MB_OK && s < mesh->segment_count; ++s) {
      const MbSegment* segment = &info->segments[info->segment_refs[mesh->first_segment_ref + s]];
      if (segment->first_joint_run != MB_NONE)
        result = boundMeshlets(pack, bytes, segment, matrices);
    }
  }
  if (result != MB_OK) puts(mbResultText(result));
  mbClose(pack);
  free(worlds);
  free(bytes);
  return result != MB_OK;
}
