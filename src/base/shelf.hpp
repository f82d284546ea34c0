#pragma once

// Where arrays wait that do not fit in memory.

#include <memory>
#include <mutex>
#include <optional>
#include <string_view>

#include "base/files.hpp"
#include "meshbake/memory_budget.hpp"
#include "meshbake/scene.hpp"

namespace meshbake {

/// A scratch file, made on first use. Any number of threads may use it at once.
class Shelf {
 public:
  struct Place {
    uint64_t offset = 0, bytes = 0;
  };

  explicit Shelf(const MemoryBudget& budget) : beside_(budget.scratch_beside) {}

  /// Takes the items of a vector, and frees its memory.
  template <class Vector>
  Place put(Vector& items) {
    const Place place = append({reinterpret_cast<const uint8_t*>(items.data()),
                                items.size() * sizeof(typename Vector::value_type)});
    items = Vector();
    return place;
  }

  /// Gives them back, as often as it is asked.
  template <class Vector>
  void get(Place place, Vector& items) const {
    items.resize(place.bytes / sizeof(typename Vector::value_type));
    read(place.offset, {reinterpret_cast<uint8_t*>(items.data()), place.bytes});
  }

  Place append(std::span<const uint8_t> bytes);
  void read(uint64_t offset, std::span<uint8_t> out) const;

 private:
  std::filesystem::path beside_;
  std::once_flag opened_;
  std::optional<ScratchFile> file_;
};

/// An array that is on a shelf, or in memory if there is none. The shelf must outlive it.
template <class T>
class Shelved {
 public:
  Shelved() = default;
  Shelved(Array<T> items, Shelf* shelf)
      : items_(std::move(items)), size_(items_.size()), shelf_(shelf) {
    if (shelf != nullptr) place_ = shelf->put(items_);
  }

  [[nodiscard]] size_t size() const { return size_; }

  /// The items, which may lie in `scratch`.
  std::span<const T> view(Array<T>& scratch) const {
    if (shelf_ == nullptr) return items_;
    shelf_->get(place_, scratch);
    return scratch;
  }

  /// Once.
  Array<T> take() {
    if (shelf_ != nullptr) shelf_->get(place_, items_);
    return std::move(items_);
  }

 private:
  Array<T> items_;
  size_t size_ = 0;
  const Shelf* shelf_ = nullptr;
  Shelf::Place place_;
};

/// Moves a mesh's arrays to the shelf, and sets Mesh::stored.
void shelveMesh(Mesh& mesh, const std::shared_ptr<Shelf>& shelf);

/// Frees a mesh's arrays, which `read` can fill in again, and sets Mesh::stored.
void dropArrays(Mesh& mesh, std::function<void(Mesh&)> read);

/// Throws Error if `bytes` are past the budget's limit. `subject` is what needs them.
void requireMemory(const MemoryBudget& budget, uint64_t bytes, std::string_view subject);

}  // namespace meshbake
