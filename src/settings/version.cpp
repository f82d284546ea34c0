#include "meshbake/bake.hpp"

namespace meshbake {

std::string_view version() {
  return MESHBAKE_VERSION;
}

}  // namespace meshbake
