// The reader, verify, the exporters and the preview. Inputs are ordinary .mlpk files; most changes
// are made behind their checksums and compression. The mutator bakes its own seeds.

#include "base/text.hpp"
#include "fuzz/pack_parts.hpp"
#include "fuzz/random_scene.hpp"
#include "fuzz/read_pack.hpp"
#include "fuzz/targets/targets.hpp"
#include "preview/rasterizer.hpp"

namespace meshbake::test {

size_t mutatePack(uint8_t* data, size_t size, size_t most, unsigned seed) {
  RandomScenes random(seed);
  PackParts parts = takeApart({data, size});
  Bytes file;
  if (random.oneIn(parts.empty() ? 20 : 1000)) {
    const Scene scene = random.scene(random.pick({8U, 60U, 400U}));
    file = bake(scene, random.options()).pack;
  } else if (!parts.empty() && !random.oneIn(20)) {
    Bytes& part = parts[random.oneIn(3) ? 0 : random.below(parts.size())];
    const size_t old_size = part.size();
    part.resize(old_size + 64);
    const size_t new_size = LLVMFuzzerMutate(
        part.data(), old_size, random.oneIn(8) ? part.size() : std::max<size_t>(old_size, 1));
    // Nearly every size in a pack is stated elsewhere, so few changes of size get far.
    part.resize(random.oneIn(8) ? new_size : std::max(old_size, new_size));
    file = seal(std::move(parts));
  }
  if (file.empty() || file.size() > most) return LLVMFuzzerMutate(data, size, most);
  std::ranges::copy(file, data);
  return file.size();
}

void fuzzPack(std::string_view bytes) {
  readPack(asBytes(bytes));
}

// The size picks the view.
void fuzzPreview(std::string_view bytes) {
  const MbMemory memory = {size_t{64} << 20, nullptr, nullptr, nullptr};
  if (Pack().open(asBytes(bytes), &memory) != MB_OK) return;
  try {
    const preview::Model model(PackFile(Array<uint8_t>(bytes.begin(), bytes.end())));
    preview::Settings settings{.size = {16, 12}};
    if (bytes.size() % 2 == 0) settings.view = static_cast<preview::View>(bytes.size() % 11);
    if (bytes.size() % 3 == 0) settings.pose.bend.x = 1;
    settings.camera.frame(model.box(), settings.size);
    preview::rasterize(model, settings);
  } catch (const Error&) {
    return;
  }
}

}  // namespace meshbake::test
