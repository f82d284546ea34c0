#pragma once

// How verify() gets through a pack that does not fit in memory.

#include <atomic>
#include <functional>
#include <span>
#include <vector>

#include "base/shelf.hpp"
#include "verify/checks.hpp"

namespace meshbake {

/// The meshes that share groups, and so are checked together. The assembly's are one object.
struct Objects {
  explicit Objects(const Pack& pack);

  std::vector<uint32_t> of;                   ///< Per mesh, the first of its object.
  std::vector<std::vector<uint32_t>> meshes;  ///< Per mesh, all of the object if it is the first.

  /// Per mesh, the sum of `needs` over its object if it is the first, and else 0.
  [[nodiscard]] std::vector<uint64_t> sum(std::span<const uint64_t> needs) const;
};

/// Shows a pack's objects to a check, as many at a time as fit.
class Tour {
 public:
  /// Of a pack that is decoded whole. `room` is bytes.
  Tour(Checks& whole, uint64_t room) : checks_(whole), room_(room) {}
  Tour(Checks& checks, const Objects& objects, Unpacker& unpacker, uint64_t room)
      : checks_(checks), objects_(&objects), unpacker_(&unpacker), room_(room) {}

  [[nodiscard]] Checks& checks() const { return checks_; }
  [[nodiscard]] bool isWhole() const { return unpacker_ == nullptr; }
  [[nodiscard]] uint64_t room() const { return room_; }

  /// `needs` has the bytes that each mesh takes, decoded and under check. An object that needs none
  /// may be left out. With `has_assembly`, each part has the assembly too.
  void visit(std::span<const uint64_t> needs, const std::function<void(Checks&)>& check,
             Unpacker::Values values = Unpacker::Values::kAll, bool has_assembly = false) const;

 private:
  Checks& checks_;
  const Objects* objects_ = nullptr;
  Unpacker* unpacker_ = nullptr;
  uint64_t room_;
};

/// What a check keeps of an object for later: in memory up to a share of the budget, and then on a
/// shelf. Any number of threads may use it at once.
class Stash {
 public:
  explicit Stash(const MemoryBudget& memory) : room_(roomIn(memory)), shelf_(memory) {}

  static uint64_t roomIn(const MemoryBudget& memory) { return memory.bytes / 8; }

  template <class T>
  Shelved<T> keep(Array<T> items) {
    const uint64_t used = used_ += items.capacity() * sizeof(T);
    return {std::move(items), used <= room_ ? nullptr : &shelf_};
  }

 private:
  uint64_t room_;
  std::atomic<uint64_t> used_ = 0;
  Shelf shelf_;
};

}  // namespace meshbake
