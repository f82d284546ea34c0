#include <cstring>

#include "import/assimp/convert.hpp"
#include "import/assimp/library.hpp"
#include "import/formats.hpp"

namespace meshbake::import {

void read3ds(Context& context) {
  using namespace assimp;
  const Array<uint8_t> file = readFile(context.file.path());
  // The file is one chunk, whose header holds its length. Assimp reads as much as there is.
  uint32_t length = 0;
  if (file.size() >= 6 && asText(file).starts_with("MM"))
    std::memcpy(&length, &file[2], sizeof length);
  if (length > file.size()) refuseTruncated();
  const Reading reading = read(asText(file), "3ds");
  // Assimp's root also divides by the master scale, which names no unit.
  convertScene(context, *reading.scene, kFromZUp);
}

}  // namespace meshbake::import
