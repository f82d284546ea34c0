#include "import/root.hpp"

#include "import/refusal.hpp"

namespace meshbake::import {
namespace {

namespace fs = std::filesystem;

/// Absolute, with links resolved as far as the path exists.
fs::path realPath(const fs::path& path) {
  std::error_code error;
  fs::path real = fs::weakly_canonical(fs::absolute(path), error);
  if (error) refuse("cannot resolve {}: {}", quote(path.string()), error.message());
  return real;
}

bool isUnder(const fs::path& path, const fs::path& folder) {
  const fs::path relative = path.lexically_relative(folder);
  return !relative.empty() && *relative.begin() != "..";
}

fs::path defaultRoot(const fs::path& model) {
  const fs::path folder = realPath(fs::absolute(model).parent_path());
  const fs::path working = realPath(".");
  return isUnder(folder, working) ? working : folder;
}

}  // namespace

Root::Root(const fs::path& model, const fs::path& given)
    : folder_(given.empty() ? defaultRoot(model) : realPath(given)) {}

bool Root::holds(const fs::path& path) const {
  return isUnder(realPath(path), folder_);
}

bool Root::reaches(const fs::path& path) const {
  try {
    return holds(path);
  } catch (const Refusal&) {
    return false;
  }
}

}  // namespace meshbake::import
