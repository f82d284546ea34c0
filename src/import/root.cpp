#include "import/root.hpp"

#include "import/refusal.hpp"
#include "platform/paths.hpp"

namespace meshbake::import {
namespace {

namespace fs = std::filesystem;

fs::path resolvedPath(const fs::path& path) {
  std::error_code error;
  fs::path real = realPath(path, error);
  if (error) refuse("cannot resolve {}: {}", quote(textOf(path)), error.message());
  return real;
}

bool isUnder(const fs::path& path, const fs::path& folder) {
  const fs::path relative = path.lexically_relative(folder);
  return !relative.empty() && *relative.begin() != "..";
}

fs::path defaultRoot(const fs::path& model) {
  const fs::path folder = resolvedPath(fs::absolute(model).parent_path());
  const fs::path working = resolvedPath(".");
  return isUnder(folder, working) ? working : folder;
}

}  // namespace

Root::Root(const fs::path& model, const fs::path& given)
    : folder_(given.empty() ? defaultRoot(model) : resolvedPath(given)) {}

bool Root::holds(const fs::path& path) const {
  return isUnder(resolvedPath(path), folder_);
}

bool Root::reaches(const fs::path& path) const {
  try {
    return holds(path);
  } catch (const Refusal&) {
    return false;
  }
}

}  // namespace meshbake::import
