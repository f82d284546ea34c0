#include "model.h"

#include <stdio.h>
#include <stdlib.h>

static const double kFocal = 2;         // 1 / tan(half the field of view), as in trace.comp.
static const double kPixelError = 1;    // The most that a level of detail may show.
static const double kNearShare = 1e-3;  // Of the distance to the model's middle.

static void* zeroed(size_t count, size_t size) {
  void* memory = calloc(count + 1, size);
  require(memory != NULL, "out of memory");
  return memory;
}

static void check(MbResult result) {
  require(result == MB_OK, mbResultText(result));
}

static void readAt(FILE* file, uint64_t offset, void* bytes, size_t size) {
  require(fseek(file, (long)offset, SEEK_SET) == 0 && fread(bytes, 1, size, file) == size,
          "cannot read the pack");
}

static MbPack* openDirectory(FILE* file) {
  char header[MB_HEADER_BYTES];
  uint64_t end = 0;
  readAt(file, 0, header, sizeof header);
  check(mbDirectoryEnd(header, sizeof header, &end));
  void* bytes = zeroed(end, 1);
  readAt(file, 0, bytes, end);
  MbPack* pack = NULL;
  check(mbOpenDirectory(bytes, end, NULL, &pack));
  free(bytes);
  return pack;
}

static void placeEye(const MbInfo* info, double distance, Scene* scene) {
  double low[3] = {INFINITY, INFINITY, INFINITY}, high[3] = {-INFINITY, -INFINITY, -INFINITY};
  for (uint32_t i = 0; i < 8 * info->instance_count; ++i) {
    const double* m = info->instances[i / 8].matrix;
    const MbMesh* mesh = &info->meshes[info->instances[i / 8].mesh];
    const double x = i & 1 ? mesh->box_max.x : mesh->box_min.x;
    const double y = i & 2 ? mesh->box_max.y : mesh->box_min.y;
    const double z = i & 4 ? mesh->box_max.z : mesh->box_min.z;
    for (int k = 0; k < 3; ++k) {
      const double corner = m[k] * x + m[4 + k] * y + m[8 + k] * z + m[12 + k];
      low[k] = fmin(low[k], corner);
      high[k] = fmax(high[k], corner);
    }
  }
  distance *= hypot(hypot(high[0] - low[0], high[1] - low[1]), high[2] - low[2]) / 2;
  scene->eye =
      mbFloat3((low[0] + high[0]) / 2, (low[1] + high[1]) / 2, (low[2] + high[2]) / 2 + distance);
  scene->near_distance = kNearShare * distance;
}

static double determinant(const double* a, const double* b, const double* c) {
  return a[0] * (b[1] * c[2] - b[2] * c[1]) + a[1] * (b[2] * c[0] - b[0] * c[2]) +
         a[2] * (b[0] * c[1] - b[1] * c[0]);
}

static Instance instanceOf(const MbInfo* info, const MbInstance* source, const Scene* scene) {
  const MbMesh* mesh = &info->meshes[source->mesh];
  const MbAttribute* second = &info->attributes[mesh->first_attribute + 1];
  const float* color = info->materials[source->material].base_color;
  Instance instance = {.color = {color[0], color[1], color[2]},
                       .cull_origin = mesh->cull_origin,
                       .cull_scale = mesh->cull_scale,
                       .position_step = mesh->position_step,
                       .normal_step = mesh->attribute_count > 1 && second->semantic == MB_NORMAL
                                          ? second->step
                                          : -1};

  const double* m = source->matrix;
  const double eye[3] = {scene->eye.x - m[12], scene->eye.y - m[13], scene->eye.z - m[14]};
  double least = INFINITY, most = 0;
  for (int k = 0; k < 3; ++k) {
    instance.x[k] = kFocal * m[4 * k];
    instance.y[k] = -kFocal * m[4 * k + 1];
    instance.w[k] = -m[4 * k + 2];
    const double scale = hypot(hypot(m[4 * k], m[4 * k + 1]), m[4 * k + 2]);
    least = fmin(least, scale);
    most = fmax(most, scale);
  }
  instance.x[3] = -kFocal * eye[0];
  instance.y[3] = kFocal * eye[1];
  instance.w[3] = eye[2];
  const double volume = determinant(m, m + 4, m + 8);
  instance.eye = mbFloat3(determinant(eye, m + 4, m + 8) / volume,
                          determinant(m, eye, m + 8) / volume, determinant(m, m + 4, eye) / volume);
  instance.near_distance = scene->near_distance / most;
  instance.threshold = kPixelError * 2 / kFocal / kSide * least / most;
  return instance;
}

MbView viewOf(const Instance* instance, float* planes) {
  for (int k = 0; planes && k < 4; ++k) {
    planes[k] = instance->w[k] + instance->x[k];
    planes[4 + k] = instance->w[k] - instance->x[k];
    planes[8 + k] = instance->w[k] + instance->y[k];
    planes[12 + k] = instance->w[k] - instance->y[k];
  }
  return (MbView){instance->eye, instance->near_distance, instance->threshold, planes,
                  planes ? 4 : 0};
}

// Pages run from coarse to fine and depend only on earlier ones, so loading may stop anywhere past
// the roots. An engine would free the slots of pages that it no longer needs, last first.
static void fillPool(Gpu* gpu, FILE* file, const uint8_t* needed, uint32_t slots, Model* model) {
  const MbInfo* info = model->info;
  uint32_t slot_bytes = info->page_bytes;  // Unless the pack was baked for slots, this is 0.
  for (uint32_t p = 0; p < info->page_count; ++p) {
    if (info->pages[p].packed_bytes > slot_bytes) slot_bytes = info->pages[p].packed_bytes;
  }
  if (slots > info->page_count) slots = info->page_count;
  const Block pool = allocate(gpu, (VkDeviceSize)slots * slot_bytes);
  const Block places = allocate(gpu, info->page_count * sizeof(uint32_t));
  model->scene.pool = pool.address;
  model->scene.places = places.address;
  model->pages = zeroed(info->page_count, sizeof *model->pages);

  MbDecoder* decoder = NULL;
  check(mbCreateDecoder(model->pack, &decoder));
  for (uint32_t p = 0; p < info->page_count; ++p) {
    uint32_t* place = (uint32_t*)places.data + p;
    *place = MB_NONE;
    const bool is_root = p < info->root_page_count;
    require(!is_root || p < slots, "too few slots for the root pages");
    if (!(is_root || needed[p]) || model->loaded_pages == slots) continue;
    const MbPage* page = &info->pages[p];
    void* bytes = zeroed(page->size, 1);
    readAt(file, page->offset, bytes, page->size);
    *place = model->loaded_pages++ * (slot_bytes / 4);
    uint32_t* slot = (uint32_t*)pool.data + *place;
    check(mbDecodePacked(decoder, p, bytes, page->size, slot, NULL));
    model->pages[p] = slot;
    free(bytes);
  }
  mbDestroyDecoder(decoder);
}

Model loadModel(Gpu* gpu, int argc, char** argv, bool culls) {
  require(argc >= 3 && argc <= 5, "arguments: PACK PICTURE.ppm [DISTANCE [SLOTS]]");
  FILE* file = fopen(argv[1], "rb");
  require(file != NULL, "cannot open the pack");
  Model model = {.pack = openDirectory(file)};
  const MbInfo* info = model.info = mbInfo(model.pack);
  placeEye(info, argc > 3 ? atof(argv[3]) : 2.25, &model.scene);

  const Block groups = allocate(gpu, info->group_count * sizeof(MbGroupRecord));
  mbGpuHierarchy(model.pack, groups.data, allocate(gpu, info->node_count * sizeof(MbNode)).data);
  const Block instances = allocate(gpu, info->instance_count * sizeof(Instance));
  model.scene.groups = groups.address;
  model.scene.instances = instances.address;
  model.instances = instances.data;

  uint8_t* needed = zeroed(info->page_count, 1);
  for (uint32_t i = 0; i < info->instance_count; ++i) {
    const Instance instance = model.instances[i] =
        instanceOf(info, &info->instances[i], &model.scene);
    float planes[16];
    const MbView view = viewOf(&instance, culls ? planes : NULL);
    mbMarkPages(model.pack, info->instances[i].mesh, &view, needed);
  }
  fillPool(gpu, file, needed, argc > 4 ? (uint32_t)atoi(argv[4]) : 2048, &model);
  free(needed);
  fclose(file);
  return model;
}
