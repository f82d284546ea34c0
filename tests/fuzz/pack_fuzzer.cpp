// Fuzzes the reader, verify and the exporters. Inputs are ordinary .mlpk files; most changes are
// made behind their checksums and compression. It bakes its own seeds.

#include "fuzz/pack_parts.hpp"
#include "fuzz/random_scene.hpp"
#include "fuzz/read_pack.hpp"
#include "meshbake/threads.hpp"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t most);

using namespace meshbake;

static const ThreadLimit kOneThread(1);

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t most, unsigned seed) {
  test::RandomScenes random(seed);
  test::PackParts parts = test::takeApart({data, size});
  test::Bytes file;
  if (random.oneIn(parts.empty() ? 20 : 1000)) {
    const Scene scene = random.scene(random.pick({8U, 60U, 400U}));
    file = bake(scene, random.options()).pack;
  } else if (!parts.empty() && !random.oneIn(20)) {
    test::Bytes& part = parts[random.below(parts.size())];
    const size_t old_size = part.size();
    part.resize(old_size + 64);
    const size_t new_size = LLVMFuzzerMutate(
        part.data(), old_size, random.oneIn(8) ? part.size() : std::max<size_t>(old_size, 1));
    // Nearly every size in a pack is stated elsewhere, so few changes of size get far.
    part.resize(random.oneIn(8) ? new_size : std::max(old_size, new_size));
    file = test::seal(std::move(parts));
  }
  if (file.empty() || file.size() > most) return LLVMFuzzerMutate(data, size, most);
  std::ranges::copy(file, data);
  return file.size();
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  test::readPack({data, size});
  return 0;
}
