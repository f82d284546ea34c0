#include "base/angles.hpp"

#include <array>
#include <cmath>
#include <cstddef>
#include <numbers>

namespace meshbake {
namespace {

using std::numbers::pi;

/// Up to 45 degrees, the next terms of Taylor's series are below a double's precision.
constexpr int kTurnTerms = 9;

/// Taylor's series of asin(x) / x in x squared: enough of it for arcCosine()'s bound up to x = 1/2.
constexpr auto kArcSineTerms = [] {
  std::array<double, 14> terms = {1};
  for (size_t n = 1; n < terms.size(); ++n) {
    const auto odd = static_cast<double>(2 * n - 1);
    terms[n] = terms[n - 1] * odd * odd / ((odd + 1) * (odd + 2));
  }
  return terms;
}();

double smallArcSine(double x) {
  // The even and the odd terms are summed apart, so that a CPU overlaps them.
  const double square = x * x;
  double even = 0;
  double odd = 0;
  for (size_t n = kArcSineTerms.size(); n > 0; n -= 2) {
    even = even * (square * square) + kArcSineTerms[n - 2];
    odd = odd * (square * square) + kArcSineTerms[n - 1];
  }
  return x * (even + odd * square);
}

}  // namespace

Turn turnByDegrees(double degrees) {
  const double whole = std::fmod(degrees, 360);
  const double quarters = std::round(whole / 90);
  const double x = (whole - 90 * quarters) * (pi / 180);
  Turn turn = {1, 1};
  for (int n = 2 * kTurnTerms; n > 0; n -= 2) {
    turn.sine = 1 - turn.sine * x * x / (n * (n + 1));
    turn.cosine = 1 - turn.cosine * x * x / (n * (n - 1));
  }
  turn.sine *= x;
  for (int done = -4; done < quarters; ++done) turn = {turn.cosine, 0 - turn.sine};
  return turn;
}

Turn turnByRadians(double radians) {
  return turnByDegrees(radians * (180 / pi));
}

double arcCosine(double cosine) {
  if (std::abs(cosine) <= 0.5) return pi / 2 - smallArcSine(cosine);
  const double acute = 2 * smallArcSine(std::sqrt((1 - std::abs(cosine)) / 2));
  return cosine > 0 ? acute : pi - acute;
}

}  // namespace meshbake
