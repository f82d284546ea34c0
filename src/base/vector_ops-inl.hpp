// Helpers for Highway kernels; included once per instruction set, after highway.h.
// None fuses a multiply with an add, so that every instruction set gives the same bits.

#if defined(MESHBAKE_VECTOR_OPS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef MESHBAKE_VECTOR_OPS_INL
#undef MESHBAKE_VECTOR_OPS_INL
#else
#define MESHBAKE_VECTOR_OPS_INL
#endif

#include <hwy/highway.h>

#include "base/columns.hpp"

HWY_BEFORE_NAMESPACE();
namespace meshbake::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using FloatTag = hn::CappedTag<float, kColumnStride>;
using IntTag = hn::RebindToSigned<FloatTag>;
using Floats = hn::Vec<FloatTag>;

HWY_INLINE Floats splat(float value) {
  return hn::Set(FloatTag(), value);
}

template <size_t kCapacity>
HWY_INLINE Floats load(const Column<kCapacity>& column, size_t i) {
  return hn::Load(FloatTag(), column.data() + i);
}

template <size_t kCapacity>
HWY_INLINE Floats dot(const Columns<kCapacity>& c, size_t i, const glm::vec3& v) {
  return load(c.x, i) * splat(v.x) + load(c.y, i) * splat(v.y) + load(c.z, i) * splat(v.z);
}

template <size_t kCapacity>
HWY_INLINE Floats distanceSquared(const Columns<kCapacity>& c, size_t i, const glm::vec3& p) {
  const Floats x = load(c.x, i) - splat(p.x);
  const Floats y = load(c.y, i) - splat(p.y);
  const Floats z = load(c.z, i) - splat(p.z);
  return x * x + y * y + z * z;
}

/// Finds the item with the least cost, among at most 1024. The item's number replaces the cost's
/// low bits, so ties break the same way at any vector width.
class Cheapest {
 public:
  HWY_INLINE explicit Cheapest(uint32_t count)
      : count_(hn::Set(IntTag(), static_cast<int32_t>(count))),
        items_(hn::Iota(IntTag(), 0)),
        best_(hn::Set(IntTag(), INT32_MAX)) {}

  /// Takes the costs of the next items, which must not be negative.
  HWY_INLINE void offer(Floats costs) {
    const IntTag d;
    const auto keys = hn::Or(hn::AndNot(hn::Set(d, kItemMask), hn::BitCast(d, costs)), items_);
    best_ = hn::Min(best_, hn::IfThenElse(items_ < count_, keys, best_));
    items_ = items_ + hn::Set(d, static_cast<int32_t>(hn::Lanes(d)));
  }

  [[nodiscard]] HWY_INLINE uint32_t item() const {
    return static_cast<uint32_t>(hn::ReduceMin(IntTag(), best_) & kItemMask);
  }

 private:
  static constexpr int32_t kItemMask = 1023;
  hn::Vec<IntTag> count_, items_, best_;
};

}  // namespace meshbake::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
