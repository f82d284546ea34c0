// Bakes a model with LOD through the C interface. Usage: bake_file MODEL PACK

#include <meshbake/baker.h>
#include <stdio.h>

static void show(void* stream, double done) {
  fprintf(stream, "\r%3.0f%%", 100 * done);
}

int main(int count, char** words) {
  if (count != 3) return MB_BAKE_ERROR_USAGE;
  MbBaker* baker = mbCreateBaker();
  if (baker == NULL) return MB_BAKE_ERROR_OUT_OF_MEMORY;
  mbSetProgress(baker, show, stderr);
  MbBakeStatus status = mbSetOption(baker, "lod", "true");
  if (status == MB_BAKE_OK) status = mbBakeFile(baker, words[1]);
  if (status == MB_BAKE_OK) status = mbWritePack(baker, words[2]);
  fprintf(stderr, "\r%s\n", status == MB_BAKE_OK ? "done" : mbBakerError(baker));
  for (uint32_t i = 0; mbBakeWarning(baker, i) != NULL; ++i)
    fprintf(stderr, "warning: %s\n", mbBakeWarning(baker, i));
  mbDestroyBaker(baker);
  return (int)status;
}
