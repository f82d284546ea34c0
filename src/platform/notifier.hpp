#pragma once

// The system's word that something in a folder has changed.

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>

#include "platform/handle.hpp"

namespace meshbake {

/// Folders by their paths, each with the names in it that matter; an empty name stands for all.
using WatchList = std::map<std::string, std::set<std::string>, std::less<>>;

class Notifier {
 public:
  enum class Coverage : uint8_t {
    kAsBefore,  ///< Any change since the last watch() is heard of.
    kWider,     ///< Only those from now on are, so look once more.
    kPartial,   ///< Some never are: on Windows, on a network drive, or past the limit.
  };

  Notifier();

  /// Takes the place of the last list. Folders that do not exist are passed over.
  Coverage watch(const WatchList& list);

  /// Returns once something on the list has changed, which may have been before the call.
  void wait();

 private:
  platform::Handle queue_;
  std::map<int, std::set<std::string>> names_;  ///< By the system's number for a folder.
};

}  // namespace meshbake
