// Loads a pack and decodes the meshlets of each page.
#include <meshbake/reader.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  FILE* file = argc == 2 ? fopen(argv[1], "rb") : NULL;
  if (!file || fseek(file, 0, SEEK_END) != 0) return puts("usage: load_pack PACK"), 2;
  const size_t size = (size_t)ftell(file);
  char* bytes = malloc(size);
  rewind(file);
  if (!bytes || fread(bytes, 1, size, file) != size) return perror(argv[1]), 1;

  MbPack* pack = NULL;
  MbDecoder* decoder = NULL;
  MbResult result = mbOpen(bytes, size, NULL, &pack);
  if (result == MB_OK) result = mbCreateDecoder(pack, &decoder);
  unsigned long triangles = 0;
  for (uint32_t p = 0; result == MB_OK && p < mbInfo(pack)->page_count; ++p) {
    const MbPage* page = &mbInfo(pack)->pages[p];
    MbPageBuffers buffers = {.meshlets = calloc(page->counts.meshlets, sizeof(MbMeshletDesc))};
    result = mbDecodePage(decoder, p, bytes + page->offset, page->size, &buffers);
    for (size_t m = 0; m < page->counts.meshlets; ++m) triangles += buffers.meshlets[m].primCount;
    free(buffers.meshlets);
  }
  if (result != MB_OK) return puts(mbResultText(result)), 1;
  printf("%lu triangles\n", triangles);
  mbDestroyDecoder(decoder);
  mbClose(pack);
}
