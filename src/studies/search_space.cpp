#include "src/studies/search_space.h"

#include <fmt/format.h>
#include <slipstick/errors.h>

namespace slipstick {

SearchAxis::SearchAxis(const Variable& variable, const std::optional<Vector2>& bounds)
    : start_(variable.value) {
  const Range& range = variable.range;
  bounds_ = {range.low, range.high};
  // An open range ends a little early, and one above zero after six powers of ten.
  if (range.open && std::isfinite(range.high - range.low))
    bounds_ += 1e-3 * (range.high - range.low) * Vector2(1, -1);
  if (range.open && range.low == 0 && std::isinf(range.high)) bounds_ = start_ * Vector2(1e-6, 1e6);
  bounds_ = {std::min(bounds_[0], start_), std::max(bounds_[1], start_)};
  if (bounds) {
    const auto [low, high] = std::pair(bounds->x(), bounds->y());
    if (!(low < high) || start_ < low || start_ > high) {
      throw InputError(variable.name,
                       fmt::format("it starts at {}, and its bounds are {} and {}", start_, low, high),
                       "Give a lower and a higher bound that hold the start, or change that with --set.");
    }
    bounds_ = {range.contains(low) ? low : std::max(low, bounds_[0]),
               range.contains(high) ? high : std::min(high, bounds_[1])};
  }
  is_logarithmic_ = bounds_[0] > 0 && bounds_[1] >= 20 * bounds_[0];
  const double width = bounds_[1] - bounds_[0];
  scale_ = std::isfinite(width) ? width / 2 : start_ != 0 ? std::abs(start_) : 1;
}

double SearchAxis::value_at(double position) const {
  return std::clamp(is_logarithmic_ ? start_ * std::exp(position) : start_ + scale_ * position, bounds_[0],
                    bounds_[1]);
}

bool SearchAxis::is_at_bound(double value) const {
  return (ends().array() - position_of(value)).abs().minCoeff() < 1e-9;
}

double SearchAxis::beside(double value) const {
  // Far enough to rise above a solver's noise, and near enough for a difference to have four digits.
  constexpr double little = 0.02;
  const double position = position_of(value);
  return value_at(position + (position + little < ends()[1] ? little : -little));
}

}  // namespace slipstick
