#pragma once

// The values of a PLY file, text or binary, read by property and in parallel.

#include <span>
#include <string>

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
  /// Refuses a file that holds less or more than its header counts. Both must outlive this.
  Body(std::string_view file, const Header& header);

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

  void parseText();
  std::vector<Run> findRuns(const Element& element, size_t& offset) const;
  void checkEnd(size_t offset) const;
  /// Calls visit(run, item, offset of each property) for every item.
  template <class Visit>
  void forEachItem(const Element& element, const Visit& visit) const;

  [[nodiscard]] const std::vector<Run>& runsOf(const Element& element) const;
  [[nodiscard]] size_t storedSize(Type type) const { return is_text_ ? 8 : sizeOf(type); }
  [[nodiscard]] double valueAt(size_t offset, Type type) const;
  [[nodiscard]] size_t countAt(size_t offset, Type type) const;
  [[nodiscard]] std::string_view textFrom(size_t offset) const;
  [[noreturn]] void refuseAt(size_t offset, std::string_view cause) const;
  [[noreturn]] void refuseValue(size_t offset, std::string_view wanted) const;

  std::string_view file_;
  const Header& header_;
  bool is_text_;
  Array<double> numbers_;               ///< Text, up to the first word that is no number.
  std::string_view data_;               ///< The bytes of those, or the binary body.
  std::vector<std::vector<Run>> runs_;  ///< Per element; the last run is its end.
};

}  // namespace meshbake::import::ply
