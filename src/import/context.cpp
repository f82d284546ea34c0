#include "import/context.hpp"

#include <algorithm>

#include "import/limits.hpp"
#include "import/text.hpp"

namespace meshbake::import {

namespace fs = std::filesystem;

Context::Context(const fs::path& path, const ImportOptions& import_options)
    : shared_file(std::make_shared<InputFile>(path)),
      options(import_options),
      file_bytes_(file.size()) {
  model.files.push_back(path);
}

void Context::leaveOut(uint64_t count, std::string_view noun) {
  if (count > 0)
    model.left_out.push_back(fmt::format("{} {}{}", count, noun, count > 1 ? "s" : ""));
}

void Context::leaveOut(std::string_view kind) {
  if (std::ranges::find(model.left_out, kind) == model.left_out.end())
    model.left_out.emplace_back(kind);
}

const Root& Context::root() {
  if (!root_) root_.emplace(file.path(), options.root);
  return *root_;
}

void Context::dependOn(const fs::path& path) {
  if (located_.insert(path).second) model.files.push_back(path);
}

fs::path Context::locate(std::string_view reference) {
  std::string spelling(reference);
  if (spelling.find('\0') != std::string::npos) refuse("{} is not a file name", quote(reference));
  std::ranges::replace(spelling, '\\', '/');
  fs::path path = file.path().parent_path() / pathOf(spelling);
  if (pathOf(spelling).has_root_path()) model.rooted_paths.push_back(spelling);
  if (!root().holds(path)) {
    refuse(
        "{} lies outside the root folder {}; move it inside, or set ImportOptions::root to a "
        "folder that holds it",
        quote(reference), textOf(root().folder()));
  }
  dependOn(path);
  return path;
}

void Context::charge(uint64_t bytes) {
  const uint64_t limit = kDecodedAllowance + kDecodedRatio * file_bytes_;
  if (bytes > limit || decoded_bytes_.fetch_add(bytes) + bytes > limit) {
    refuse(
        "the data would decode to more than {} MiB, the limit for a file of this size; "
        "it is probably damaged, so export it again",
        limit >> 20);
  }
}

void Context::setAside(Mesh& mesh, Faces& mesh_faces) {
  const uint64_t total = mesh_bytes_ += sizeOf(mesh).bytes;
  if (mayKeep(total)) return;
  shelveMesh(mesh, shelf);
  mesh_faces.shelved_groups = shelf->put(mesh_faces.smoothing_groups);
  mesh_faces.shelved_quads = shelf->put(mesh_faces.quad_starts);
}

bool isPresent(const fs::path& path) {
  std::error_code ignored;
  return fs::status(path, ignored).type() != fs::file_type::not_found;
}

std::string readHead(const InputFile& file) {
  std::string head(std::min<uint64_t>(file.size(), 512), '\0');
  file.read(0, {reinterpret_cast<uint8_t*>(head.data()), head.size()});
  return head;
}

void refusePlaceholder(std::string_view head) {
  if (head.empty()) refuse("empty file; export or copy it again");
  if (isLfsPointer(head)) {
    refuse("this is a Git LFS pointer, not the file itself; run 'git lfs pull'");
  }
}

void refuseWideText(std::string_view head) {
  if (isWideText(head)) refuse("the text is UTF-16; save it as UTF-8");
}

void checkTriangleCount(uint64_t count) {
  if (count > kMaxMeshTriangles)
    refuse("more than the limit of {} triangles in a mesh; split it", kMaxMeshTriangles);
}

void checkSceneTriangles(uint64_t count) {
  if (count > kMaxTriangles)
    refuse("more than the limit of {} triangles; split the model", kMaxTriangles);
}

void checkInstanceCount(uint64_t count) {
  if (count > kMaxInstances)
    refuse("more than the limit of {} instances; split the model", kMaxInstances);
}

void checkNodeDepth(uint64_t depth) {
  if (depth > kMaxNodeDepth) {
    refuse("nodes are nested deeper than the limit of {}; flatten the hierarchy", kMaxNodeDepth);
  }
}

void checkAttributeCount(uint64_t count) {
  if (count > kMaxAttributes)
    refuse("more than the limit of {} attributes and morph targets; export fewer", kMaxAttributes);
}

void refuseNonTree(std::string_view node) {
  refuse(
      "{} has two parents or lies on a cycle, but nodes must form a tree; export the model again",
      node);
}

}  // namespace meshbake::import
