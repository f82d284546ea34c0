#include "platform/paths.hpp"

namespace meshbake {

std::string textOf(const std::filesystem::path& path) {
  return path.native();
}

std::filesystem::path pathOf(std::string_view bytes) {
  return bytes;
}

std::filesystem::path realPath(const std::filesystem::path& path, std::error_code& error) {
  return std::filesystem::weakly_canonical(std::filesystem::absolute(path), error);
}

}  // namespace meshbake
