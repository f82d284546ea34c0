#include "settings/flags.hpp"

#include <algorithm>

namespace meshbake {

std::string withFlagNames(std::string_view message) {
  std::string text(message);
  for (const std::string_view owner :
       {"BakeOptions::", "ImportOptions::", "BatchOptions::", "preview::Settings::"}) {
    for (size_t at = text.find(owner); at != std::string::npos; at = text.find(owner, at)) {
      const size_t begin = at + owner.size();
      std::string name =
          text.substr(begin, text.find_first_not_of("abcdefghijklmnopqrstuvwxyz_", begin) - begin);
      const size_t length = owner.size() + name.size();
      // A flag leaves the unit to its value.
      if (name.ends_with("_seconds") || name.ends_with("_bytes")) name.erase(name.rfind('_'));
      std::ranges::replace(name, '_', '-');
      text.replace(at, length, "--" + name);
    }
  }
  return text;
}

}  // namespace meshbake
