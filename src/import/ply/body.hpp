#pragma once

// The values of a PLY file, text or binary, read by property and in parallel. A binary file is
// never held whole.

#include <span>
#include <string>

#include "base/files.hpp"
#include "import/ply/header.hpp"
#include "meshbake/array.hpp"

namespace meshbake::import::ply {

template <class T>
struct Lists {
  Array<T> values;
  Array<uint32_t> starts;  ///< Of each item's list, and the number of values.
};

class Body {
 public:
  /// Refuses a file that holds less or more than its header counts. It must outlive this.
  explicit Body(const InputFile& file);

  [[nodiscard]] const Header& header() const { return header_; }

  /// Each item's values of these `properties`, which are no lists, side by side. A null property
  /// gives `missing`. T is float, double or int32_t.
  template <class T>
  [[nodiscard]] Array<T> scalars(const Element& element,
                                 std::span<const Property* const> properties, T missing = 0) const;

  /// T is float or uint32_t, which holds a negative number as its two's complement.
  template <class T>
  [[nodiscard]] Lists<T> lists(const Element& element, const Property& property) const;

 private:
  /// Where a run of an element's items begins.
  struct Run {
    size_t offset;
    std::vector<uint64_t> listed;  ///< Per property, how many values its lists have before.
  };

  class Window;

  void loadHeader();
  void parseText();
  /// Whether all `count` items in `bytes` have lists as long as the first's, and fill them.
  [[nodiscard]] bool areAlike(const Element& element, std::string_view bytes, size_t count) const;
  std::vector<Run> findRuns(const Element& element, Window& window, size_t& next_offset) const;
  void checkEnd(Window& window, size_t offset) const;
  /// Finds where `wanted` begins in each of the items that `bytes` holds.
  void findPlaces(const Element& element, const Property& wanted, std::string_view bytes,
                  std::span<const char*> places) const;
  /// Calls visit(run's number, places_of) for every run. places_of(property) gives where that
  /// begins in each of its items.
  template <class Visit>
  void forEachRun(const Element& element, const Visit& visit) const;
  /// Calls use(read), where read(place) gives a value of this type as a T.
  template <class T, class Use>
  void withLoader(Type type, const Use& use) const;

  [[nodiscard]] const std::vector<Run>& runsOf(const Element& element) const;
  [[nodiscard]] size_t storedSize(Type type) const { return is_text_ ? 8 : sizeOf(type); }
  /// SIZE_MAX if the number there is no count.
  [[nodiscard]] size_t countAt(const char* place, Type type) const;
  [[nodiscard]] std::string_view textFrom(size_t offset) const;
  [[noreturn]] void refuseAt(size_t offset, std::string_view cause) const;
  [[noreturn]] void refuseValue(size_t offset, std::string_view wanted) const;

  const InputFile& file_;
  Array<uint8_t> start_;  ///< Of the file: its header, and all of a text.
  Header header_;
  bool is_text_ = false;
  Array<double> numbers_;  ///< Text, up to the first word that is no number.
  size_t size_ = 0;        ///< The bytes of those, or of the binary body. Offsets count in them.
  std::vector<std::vector<Run>> runs_;  ///< Per element; the last run is its end.
};

}  // namespace meshbake::import::ply
