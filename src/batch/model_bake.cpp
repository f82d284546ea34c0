#include "batch/model_bake.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <set>

#include "advice/budgets.hpp"
#include "advice/hints.hpp"
#include "advice/remedies.hpp"
#include "base/record.hpp"
#include "base/values.hpp"
#include "batch/demand.hpp"
#include "cache/identity.hpp"
#include "import/root.hpp"
#include "platform/paths.hpp"
#include "settings/flags.hpp"

namespace meshbake {
namespace {

namespace fs = std::filesystem;

std::string naming(const std::string& model, std::string_view message) {
  if (message.starts_with(model)) return std::string(message);
  return fmt::format("{}: {}", model, message);
}

/// A path that the importer gave, as seen from the model's folder.
std::string fromFolderOf(const std::string& model, const fs::path& path) {
  const std::string folder = textOf(fs::path(model).parent_path() / "");
  const std::string text = textOf(path);
  return text.substr(text.starts_with(folder) ? folder.size() : 0);
}

/// A copy's name holds the hash of its bytes, so models share its entry.
Digest imageKey(const std::string& name) {
  return digestOf(record("image", name));
}

Digest packKey(const std::string& hash) {
  return digestOf(record("pack", hash));
}

}  // namespace

/// Under the model's key lies its entry, or only `files` if it has references. The whole entry
/// then lies under a key that covers those too.
struct ModelBake::Entry {
  /// From the model's folder, so that the entry serves any folder.
  std::vector<std::string> files;
  std::vector<TextureFile> textures;
  std::vector<std::string> rooted_paths;
  std::string place;  ///< See placeOf(). Empty if the entry serves any.
  std::vector<std::string> images;
  std::vector<std::string> warnings, left_out;
  std::vector<Advice> advice;
  std::vector<NodePattern> skip_nodes;
  uint64_t dropped_triangles = 0, placed_triangles = 0;
  std::string hash;
  std::string_view pack;  ///< Empty for a large one, which is an entry of its own.

  static auto members(auto& self) {
    return std::tie(self.files, self.textures, self.rooted_paths, self.place, self.images,
                    self.warnings, self.left_out, self.advice, self.skip_nodes,
                    self.dropped_triangles, self.placed_triangles, self.hash, self.pack);
  }
};

Outcome failure(const Job& job, std::string_view message) {
  Outcome outcome;
  outcome.input = job.input;
  outcome.output = job.output;
  outcome.name = job.name();
  outcome.errors = {withFlagNames(message)};
  return outcome;
}

void checkInputs(const OutputGuard& guard, const Outcome& outcome) {
  for (const StampedFile& file : outcome.files) guard.checkInput(file.path, file.stamp);
  for (const StampedFile& file : outcome.textures) guard.checkInput(file.path, file.stamp);
}

Outcome ModelBake::run() {
  const auto start = std::chrono::steady_clock::now();
  outcome_.input = job_.input;
  outcome_.output = job_.output;
  outcome_.name = job_.name();
  const auto fail = [&](ErrorKind kind, std::string_view message) {
    outcome_.status = Status::kFailed;
    outcome_.error_kind = kind;
    outcome_.errors = {naming(job_.input, withFlagNames(message))};
  };
  try {
    try {
      produce();
    } catch (const Error&) {
      refuseChangedFiles();  // A file that is being saved looks cut off.
      throw;
    }
    deliver();
  } catch (const Error& error) {
    fail(error.kind(), error.what());
  } catch (const std::bad_alloc&) {
    model_ = {};
    fail(ErrorKind::kInputOutput,
         "out of memory; free some, lower --memory or -j, or split the model");
  } catch (const std::exception& error) {
    fail(ErrorKind::kInputOutput, error.what());
  }
  outcome_.seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return std::move(outcome_);
}

Settings ModelBake::settings() const {
  Settings settings = static_cast<const Settings&>(*job_.settings);
  settings.bake.memory = context_.memory;
  settings.bake.memory.scratch_beside = job_.output;
  settings.import.memory = settings.bake.memory;
  return settings;
}

void ModelBake::produce() {
  stampFiles({&job_.input, 1});
  if (!job_.error.empty()) throw Error(ErrorKind::kInputOutput, job_.error);
  if (context_.cache) {
    // Meshes and material files may be named after the model.
    const std::string name = job_.input.substr(folderOf(job_.input).size());
    model_key_ =
        digestOf(record(toolIdentity(), job_.settings->text, name, digestOfFile(job_.input)));
    if (loadFromCache()) {
      outcome_.status = Status::kCached;
      refuseChangedFiles();
      return;
    }
  }
  importSteadily();
  const Digest key = context_.cache ? referencesKey() : model_key_;
  if (job_.settings->output.images) {
    images_ = referToCopies(model_.scene);
    unlistCopied(model_);
  }
  if (context_.on_imported) context_.on_imported(model_.scene);
  BakeResult result = spool_.bake(model_.scene, settings().bake, context_.progress);
  refuseChangedFiles();

  outcome_.status = Status::kBaked;
  outcome_.warnings = std::move(model_.warnings);
  std::ranges::move(result.warnings, std::back_inserter(outcome_.warnings));
  for (std::string& warning : outcome_.warnings) warning = withFlagNames(warning);
  outcome_.left_out = std::move(model_.left_out);
  outcome_.dropped_triangles = result.dropped_triangles;
  outcome_.hash = hexOf(digestOf(spool_.bytes()));
  placed_triangles_ = result.placed_triangles;
  for (size_t i = 0; i < model_.skip_matches.size(); ++i) {
    outcome_.skip_nodes.push_back({job_.settings->import.skip_nodes[i], model_.skip_matches[i]});
  }
  outcome_.advice = findHints(model_.scene, *job_.settings, pack().info());
  if (context_.cache) storeInCache(key);
}

// Which files a model refers to is known only once they have been read. If one may have changed in
// between, they are read again, now with their stamps taken first.
void ModelBake::importSteadily() {
  const int64_t start = fileClock();
  std::vector<std::string> paths;
  for (int round = 0; round < 2; ++round) {
    model_ = {};
    try {
      model_ = importModel(job_.input, settings().import);
    } catch (const import::MeshTooLarge& refusal) {
      refuseToBake(refusal, settings().bake);
    }
    noteTextures();
    if (std::ranges::equal(paths, model_.files, {}, {}, textOf)) return;
    if (round == 1) refuseChangedFiles();
    paths.resize(model_.files.size());
    std::ranges::transform(model_.files, paths.begin(), textOf);
    stampFiles(paths);
    if (!changedSince(start)) return;
  }
}

void ModelBake::noteTextures() {
  textures_.clear();
  std::set<uint32_t> seen;
  for (const Material& material : model_.scene.materials) {
    for (const Texture& texture : material.textures) {
      if (texture.image == MB_NONE || !seen.insert(texture.image).second) continue;
      const SourceImage& image = model_.scene.images[texture.image];
      if (image.embedded) continue;
      names_images_ = true;
      if (!image.file.empty())
        textures_.push_back({texture.uri, fromFolderOf(job_.input, image.file)});
      if (!job_.settings->output.images) continue;
      if (image.file.empty()) {
        model_.warnings.push_back(
            fmt::format("the image '{}' is not copied, since it lies outside the root folder; see "
                        "ImportOptions::root",
                        texture.uri));
      } else if (std::ranges::find(model_.files, image.file) == model_.files.end()) {
        model_.files.push_back(image.file);
      }
    }
  }
}

/// The model comes first, and keeps the stamp that it has.
void ModelBake::stampFiles(std::span<const std::string> paths) {
  outcome_.files.resize(std::min<size_t>(outcome_.files.size(), 1));
  for (const std::string& path : paths.subspan(outcome_.files.size())) {
    outcome_.files.push_back({path, stampOf(path.c_str())});
  }
}

bool ModelBake::changedSince(int64_t time) const {
  return std::ranges::any_of(std::span(outcome_.files).subspan(1), [&](const StampedFile& file) {
    if (file.stamp.exists()) return file.stamp.changed >= time;
    return stampOf(fmt::format("{}.", folderOf(file.path)).c_str()).changed >= time;
  });
}

void ModelBake::refuseChangedFiles() const {
  for (const StampedFile& file : outcome_.files) {
    if (areUnchanged({&file, 1})) continue;
    throw Error(ErrorKind::kInputOutput,
                file.path + ": changed during the bake; bake again once it is saved");
  }
}

Digest ModelBake::referencesKey() const {
  if (outcome_.files.size() == 1) return model_key_;
  const import::Root root(job_.input, job_.settings->import.root);
  std::string text = record(model_key_);
  for (const StampedFile& file : std::span(outcome_.files).subspan(1)) {
    if (!root.holds(file.path)) {
      put(text, "outside");
    } else if (!file.stamp.exists()) {
      put(text, "absent");
    } else {
      try {
        put(text, digestOfFile(file.path));
      } catch (const Error&) {
        put(text, "unreadable");
      }
    }
  }
  return digestOf(text);
}

/// What the model's references take from its surroundings: the root, which decides which images are
/// within reach, and for rooted paths the folders above the model and where each leads from there.
/// Checkouts differ in it only if such a path leads into one of them.
std::string ModelBake::placeOf(std::span<const std::string> rooted_paths) const {
  const import::Root root(job_.input, job_.settings->import.root);
  const fs::path folder = fs::absolute(job_.input).parent_path();
  std::string place = record(textOf(fs::relative(root.folder(), folder)));
  if (!rooted_paths.empty()) put(place, textOf(fs::relative(folder, root.folder())));
  for (const std::string& path : rooted_paths) {
    const bool is_inside = root.reaches(folder / pathOf(path));
    put(place, is_inside ? textOf(fs::relative(folder / pathOf(path), folder)) : std::string());
  }
  return place;
}

bool ModelBake::loadImages(const Entry& entry) {
  for (const std::string& name : entry.images) {
    std::optional<Array<uint8_t>> bytes = context_.cache->load(imageKey(name));
    if (!bytes) return false;
    images_.push_back({name, std::move(*bytes)});
  }
  return true;
}

bool ModelBake::loadFromCache() {
  Entry entry;
  Array<uint8_t> storage;
  const auto load = [&](const Digest& key) {
    std::optional<Array<uint8_t>> bytes = context_.cache->load(key);
    if (!bytes) return false;
    storage = std::move(*bytes);
    std::string_view rest = asText(storage);
    take(rest, entry);
    return !entry.files.empty();
  };
  if (!load(model_key_)) return false;
  if (const std::vector<std::string> files = entry.files; files.size() > 1) {
    std::vector<std::string> paths = files;
    for (std::string& path : paths) path = textOf(fs::path(job_.input).parent_path() / path);
    stampFiles(paths);
    if (!load(referencesKey()) || entry.files != files) return false;
  }
  if (!entry.place.empty() && entry.place != placeOf(entry.rooted_paths)) return false;
  std::optional<ByteSource> large;
  if (entry.pack.empty()) large = context_.cache->open(packKey(entry.hash));
  if ((entry.pack.empty() && !large) || !loadImages(entry)) return false;
  textures_ = entry.textures;
  outcome_.warnings = entry.warnings;
  outcome_.left_out = entry.left_out;
  outcome_.advice = entry.advice;
  outcome_.skip_nodes = entry.skip_nodes;
  outcome_.dropped_triangles = entry.dropped_triangles;
  placed_triangles_ = entry.placed_triangles;
  outcome_.hash = entry.hash;
  if (large) {
    spool_.refer(std::move(*large));
  } else {
    spool_.hold(std::move(storage), asBytes(entry.pack));
  }
  return true;
}

void ModelBake::storeInCache(const Digest& key) {
  Entry entry;
  for (const fs::path& path : model_.files) entry.files.push_back(fromFolderOf(job_.input, path));
  try {
    if (key != model_key_) context_.cache->store(model_key_, record(entry));
    for (const ImageCopy& image : images_) {
      entry.images.push_back(image.name);
      if (context_.cache->load(imageKey(image.name))) continue;
      context_.cache->store(imageKey(image.name), std::string(asText(image.bytes)));
    }
    entry.textures = textures_;
    entry.rooted_paths = model_.rooted_paths;
    if (names_images_ || !entry.rooted_paths.empty()) entry.place = placeOf(entry.rooted_paths);
    entry.warnings = outcome_.warnings;
    entry.left_out = outcome_.left_out;
    entry.advice = outcome_.advice;
    entry.skip_nodes = outcome_.skip_nodes;
    entry.dropped_triangles = outcome_.dropped_triangles;
    entry.placed_triangles = placed_triangles_;
    entry.hash = outcome_.hash;
    entry.pack = asText(spool_.held());
    if (entry.pack.empty()) context_.cache->store(packKey(entry.hash), spool_.bytes());
    context_.cache->store(key, record(entry));
  } catch (const Error& error) {
    outcome_.warnings.push_back(fmt::format("not cached: {}", error.what()));
  }
}

void ModelBake::stampTextures() {
  for (const TextureFile& texture : textures_) {
    const fs::path path = fs::path(job_.input).parent_path() / texture.path;
    outcome_.textures.push_back({textOf(path), stampOf(path)});
    if (!outcome_.textures.back().stamp.exists()) outcome_.missing_textures.push_back(texture.uri);
  }
}

const Scene& ModelBake::scene() {
  if (model_.scene.instances.empty()) {
    model_ = importModel(job_.input, settings().import);
    if (job_.settings->output.images) referToCopies(model_.scene);
  }
  return model_.scene;
}

const PackFile& ModelBake::pack() {
  if (!opened_) opened_ = spool_.open(job_.output);
  return *opened_;
}

// Models whose packs are the same may differ in their smoothing groups, so the key has the model.
void ModelBake::measureAdvice() {
  const Digest key = digestOf(record("advice", model_key_, outcome_.hash));
  if (const auto bytes = context_.cache ? context_.cache->load(key) : std::nullopt) {
    std::string_view rest = asText(*bytes);
    take(rest, outcome_.advice);
    return;
  }
  if (trialBytes(pack().pack()) > context_.memory.limit()) return;
  const Reimport reimport = [&](const ImportOptions& options) {
    return importModel(job_.input, options).scene;
  };
  try {
    if (context_.on_imported) context_.on_imported(scene());
    outcome_.advice = measureRemedies(scene(), settings(), pack().info(), reimport);
    refuseChangedFiles();
    if (context_.cache) context_.cache->store(key, record(outcome_.advice));
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the pack is sound, and has its hints.
  }
}

void ModelBake::deliver() {
  stampTextures();
  outcome_.pack = summarize(pack().info(), placed_triangles_);
  if (context_.draw_thumbnail) {
    // The cache knows nothing of the images' content.
    const Scene& textured = pack().info().texture_count > 0 ? scene() : model_.scene;
    outcome_.thumbnail = asText(context_.draw_thumbnail(spool_.open(job_.output), textured));
  }
  if (context_.measures_remedies && isWorthMeasuring(outcome_)) measureAdvice();

  // Were such a pack written, Make would find it up to date and let the next build pass.
  for (const std::string& broken : brokenBudgets(outcome_.pack, pack(), job_.settings->budgets)) {
    outcome_.errors.push_back(fmt::format("{}: {}", job_.input, broken));
    outcome_.status = Status::kOverBudget;
    outcome_.error_kind = ErrorKind::kCheckFailed;
  }
  if (!outcome_.errors.empty()) return;

  if (context_.guard != nullptr) checkInputs(*context_.guard, outcome_);
  if (context_.make_folders) makeFolders(folderOf(job_.output));
  outcome_.images = writeCopies(images_, job_.output, outcome_.files);
  spool_.deliver();
  outcome_.output_stamp = stampOf(job_.output.c_str());
}

}  // namespace meshbake
