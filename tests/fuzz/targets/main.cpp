// One libFuzzer program for all targets. MESHBAKE_FUZZ names one.

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <functional>
#include <map>

#include "base/text.hpp"
#include "fuzz/targets/targets.hpp"
#include "meshbake/import.hpp"
#include "meshbake/threads.hpp"

namespace meshbake::test {
namespace {

std::string_view targetName() {
  static const char* const kName = std::getenv("MESHBAKE_FUZZ");
  return kName != nullptr ? kName : "";
}

std::function<void(std::string_view)> findTarget(std::string_view name) {
  const std::map<std::string_view, void (*)(std::string_view)> targets = {
      {"mtl", fuzzMtl},           {"zip", fuzzZip},         {"xml", fuzzXml},
      {"pack", fuzzPack},         {"preview", fuzzPreview}, {"image", fuzzImage},
      {"settings", fuzzSettings}, {"report", fuzzReport},   {"ledger", fuzzLedger}};
  if (targets.contains(name)) return targets.at(name);
  require(isModelFile(fmt::format("model.{}", name)) ? "" : "MESHBAKE_FUZZ names no target");
  return [name](std::string_view bytes) { fuzzModel(name, bytes); };
}

}  // namespace

void require(std::string_view broken_promise) {
  if (broken_promise.empty()) return;
  fmt::print(stderr, "broken promise: {}\n", broken_promise);
  std::abort();
}

std::filesystem::path save(const std::filesystem::path& name, std::string_view bytes) {
  namespace fs = std::filesystem;
  static const fs::path kFolder =
      fs::temp_directory_path() / fmt::format("meshbake-fuzz-{}", getpid());
  static const bool kWillRemove = std::atexit([] { fs::remove_all(kFolder); }) == 0;
  require(kWillRemove ? "" : "cannot arrange to remove the folder");
  fs::path path = kFolder / name;
  fs::create_directories(path.parent_path());
  fs::remove(path);
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

}  // namespace meshbake::test

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t most, unsigned seed) {
  using namespace meshbake::test;
  return targetName() == "pack" || targetName() == "preview" ? mutatePack(data, size, most, seed)
                                                             : LLVMFuzzerMutate(data, size, most);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace meshbake;
  static const ThreadLimit kOneThread(1);
  static const auto kTarget = test::findTarget(test::targetName());
  kTarget(asText({data, size}));
  return 0;
}
