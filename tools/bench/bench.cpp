#include "bench.hpp"

#include <zstd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <memory>

#include "base/files.hpp"
#include "meshbake/error.hpp"
#include "meshbake/import.hpp"
#include "meshbake/threads.hpp"

namespace meshbake::bench {
namespace {

namespace fs = std::filesystem;

std::string sibling(std::string_view program) {
  return fs::read_symlink("/proc/self/exe").parent_path() / program;
}

void decompress(const fs::path& from, const fs::path& to) {
  const Array<uint8_t> packed = readFile(from);
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                     ZSTD_freeDCtx);
  std::vector<char> block(ZSTD_DStreamOutSize());
  std::ofstream file(to, std::ios::binary);
  ZSTD_inBuffer input = {packed.data(), packed.size(), 0};
  for (size_t left = 1; left != 0 || input.pos < input.size;) {
    ZSTD_outBuffer output = {block.data(), block.size(), 0};
    left = ZSTD_decompressStream(context.get(), &output, &input);
    if (ZSTD_isError(left) != 0 ||
        !file.write(block.data(), static_cast<std::streamsize>(output.pos))) {
      throw Error(ErrorKind::kInputOutput, from.string() + ": cannot unpack");
    }
  }
}

std::vector<fs::path> filesUnder(const fs::path& folder) {
  std::vector<fs::path> files;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) files.push_back(entry.path());
  }
  return files;
}

std::string formatOf(const fs::path& path) {
  std::string format = path.extension().string().substr(1);
  for (char& letter : format) letter = static_cast<char>(std::toupper(letter));
  return format.starts_with("GL") ? "glTF" : format;
}

}  // namespace

Bench::Bench() {
  std::string pattern = fs::temp_directory_path() / "meshbake-bench-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) {
    throw Error(ErrorKind::kInputOutput, pattern + ": cannot make a scratch folder");
  }
  scratch_ = pattern;
}

Bench::~Bench() {
  std::error_code ignored;
  fs::remove_all(scratch_, ignored);
}

const std::vector<Model>& Bench::models() {
  if (models_) return *models_;
  if (!fs::is_directory(folder)) {
    throw Error(ErrorKind::kUsage, folder.string() + ": no such folder; name a folder of models");
  }
  std::vector<fs::path> files = filesUnder(folder);
  const auto is_packed = [](const fs::path& path) { return path.extension() == ".zst"; };
  if (std::ranges::any_of(files, is_packed)) {
    for (const fs::path& file : files) {
      fs::path copy = scratch_ / "models" / file.lexically_relative(folder);
      fs::create_directories(copy.parent_path());
      if (is_packed(file)) {
        decompress(file, copy.replace_extension());
      } else {
        fs::copy_file(file, copy, fs::copy_options::skip_existing);
      }
    }
    files = filesUnder(scratch_ / "models");
  }
  models_.emplace();
  for (const fs::path& file : files) {
    const std::string name = file.filename();
    if (!isModelFile(file) || !wants(name)) continue;
    models_->push_back({file, name, formatOf(file)});
  }
  if (models_->empty()) throw Error(ErrorKind::kUsage, folder.string() + ": no models found");
  std::ranges::sort(*models_, {}, [](const Model& m) { return std::tie(m.format, m.name); });
  return *models_;
}

bool Bench::wants(std::string_view name) const {
  return filters.empty() || std::ranges::any_of(filters, [&](const std::string& filter) {
           return name.find(filter) != std::string_view::npos;
         });
}

size_t Bench::scaled(size_t count) const {
  return std::max<size_t>(1, static_cast<size_t>(scale * count));
}

double Bench::timeSerial(const std::function<void()>& body,
                         const std::function<void()>& prepare) const {
  const ThreadLimit limit(1);
  return serial(costOf(runs, body, prepare));
}

Cost Bench::meshbake(const Words& arguments, unsigned threads, int run_count) const {
  Words words = {sibling("meshbake")};
  words.insert(words.end(), arguments.begin(), arguments.end());
  words.insert(words.end(), {"--quiet", "-j", std::to_string(threads)});
  return costOfProgram(run_count, words);
}

Words Bench::baselineCommand(const std::string& model, const std::string& output) {
  return {sibling("meshbake-baseline"), model, output};
}

BakeOptions optionsLike(const baseline::Model& model) {
  BakeOptions options;
  options.position_step = baseline::positionStep(model);
  options.attributes = {"position"};
  if (std::ranges::any_of(model.meshes, &baseline::Mesh::has_normals)) {
    options.attributes.emplace_back("normal");
  }
  if (std::ranges::any_of(model.meshes, &baseline::Mesh::has_uvs)) {
    options.attributes.emplace_back("uv0");
  }
  return options;
}

PackFile bakePack(const Scene& scene, const BakeOptions& options) {
  return PackFile(bake(scene, options).pack);
}

double triangleCount(const baseline::Model& model) {
  double count = 0;
  for (const baseline::Mesh& mesh : model.meshes) count += mesh.indices.size() / 3.0;
  return count;
}

}  // namespace meshbake::bench
