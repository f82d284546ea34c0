#pragma once

#include <mutex>
#include <vector>

#include "verify/tour.hpp"

namespace meshbake {

/// Checks that no cut has a crack. An open edge may be closed by any other instance, so an object
/// that has some waits until all have been seen.
class CrackChecker {
 public:
  CrackChecker(const Checks& checks, const Objects& objects, Stash& stash);

  /// About what it takes for a mesh, beside the decoded arrays.
  static uint64_t bytesFor(const DecodedSize& mesh);

  /// Each object is shown once.
  void begin(Checks& checks);
  /// `needs` is as for Tour::visit().
  void finish(const Tour& tour, std::vector<uint64_t> needs);

 private:
  struct OpenEdge {
    uint64_t key;
    MbFloat3 from, to;
  };
  struct Border {
    uint32_t first_instance = MB_NONE;  ///< That is not hidden.
    uint64_t size = 0;
    Shelved<OpenEdge> edges;  ///< By key. Empty unless the object waits.
    std::vector<bool> is_closed;
  };

  [[nodiscard]] bool places(const MbInstance& instance) const;
  bool mayMeetOthers(const Border& border);
  [[nodiscard]] double contactCell() const;
  void closeContacts(uint64_t room);

  const Pack& pack_;
  const Objects& objects_;
  Stash& stash_;
  bool is_locked_, has_contacts_;
  std::vector<Border> borders_;  ///< Per object.
  std::mutex mutex_;
  uint64_t waiting_edges_ = 0;
  uint32_t last_waiting_instance_ = 0;
};

}  // namespace meshbake
