#include "base/files.hpp"

#include <catch2/catch_test_macros.hpp>
#include <string>
#include <vector>

#include "base/parallel.hpp"
#include "meshbake/error.hpp"
#include "support/process.hpp"

namespace meshbake::test {
namespace {

ptrdiff_t countFiles(const TempFolder& folder) {
  return std::distance(std::filesystem::directory_iterator(folder.path()), {});
}

std::string textAt(const ScratchFile& file, uint64_t offset, size_t size) {
  std::vector<uint8_t> bytes(size);
  file.read(offset, bytes);
  return std::string(asText(bytes));
}

}  // namespace

TEST_CASE("threads append to a scratch file, and nothing is left of it", "[threads]") {
  const TempFolder folder;
  {
    ScratchFile file(folder.path());
    std::vector<uint64_t> offsets(500);
    const auto piece = [](size_t i) { return std::string(i, static_cast<char>(i)); };
    parallelFor(offsets.size(), [&](size_t i) { offsets[i] = file.append(asBytes(piece(i))); });
    CHECK(file.size() == 500 * 499 / 2);
    for (size_t i = 0; i < offsets.size(); ++i) CHECK(textAt(file, offsets[i], i) == piece(i));
    CHECK_THROWS_AS(textAt(file, file.size(), 1), Error);
    if (!kIsWindows) CHECK(countFiles(folder) == 0);
  }
  CHECK(countFiles(folder) == 0);
  CHECK_THROWS_AS(ScratchFile(folder / "absent"), Error);
}

TEST_CASE("an output file replaces its target when it is committed, and only then") {
  TempFolder folder;
  const FilePath path = folder.write("a", "old");
  OutputFile(path).append(asBytes("abandoned"));
  CHECK(countFiles(folder) == 1);

  OutputFile file(path);
  file.write(2, asBytes("w"));
  CHECK(file.append(asBytes("er")) == 3);
  file.write(0, asBytes("n"));
  CHECK(textAt(file, 0, 5) == std::string("n\0wer", 5));
  file.write(1, asBytes("e"));
  CHECK(readText(path) == "old");
  CHECK(file.commitIfChanged());
  CHECK(readText(path) == "newer");
  CHECK(countFiles(folder) == 1);

  const FileStamp stamp = stampOf(path);
  OutputFile same(path);
  same.append(asBytes("newer"));
  CHECK_FALSE(same.commitIfChanged());
  CHECK(stampOf(path) == stamp);
  same.write(4, asBytes("l"));
  CHECK(same.commitIfChanged());
  CHECK(readText(path) == "newel");
}

TEST_CASE("an output file may be begun before its folder is made, or go to a device") {
  const TempFolder folder;
  OutputFile file(folder / "x/y/a");
  file.append(asBytes("new"));
  CHECK_THROWS_AS(file.commit(), Error);
  makeFolders(folder / "x/y");
  file.commit();
  CHECK(readText(folder / "x/y/a") == "new");

  OutputFile nowhere(kIsWindows ? "NUL" : "/dev/null");
  nowhere.append(asBytes(std::string(600'000, 'x')));
  CHECK_NOTHROW(nowhere.commit());
}

}  // namespace meshbake::test
