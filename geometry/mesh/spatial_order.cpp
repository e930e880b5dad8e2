#include "geometry/mesh/spatial_order.h"

#include <algorithm>
#include <numeric>
#include <span>

namespace slipstick {
namespace {

void bisect(std::span<int> numbers, const Points& points, std::size_t group) {
  if (numbers.size() <= group) return std::sort(numbers.begin(), numbers.end());
  const std::size_t half = split_widest(numbers, points, group);
  bisect(numbers.first(half), points, group);
  bisect(numbers.subspan(half), points, group);
}

}  // namespace

std::size_t split_widest(std::span<int> numbers, const Points& points, std::size_t group) {
  Vector3 low = points.col(numbers.front());
  Vector3 high = low;
  for (const int number : numbers) {
    low = low.cwiseMin(points.col(number));
    high = high.cwiseMax(points.col(number));
  }
  Index axis = 0;
  (high - low).maxCoeff(&axis);
  const std::size_t half = (numbers.size() + group - 1) / group / 2 * group;
  std::ranges::nth_element(numbers, numbers.begin() + static_cast<std::ptrdiff_t>(half), {},
                           [&](int number) { return std::pair(points(axis, number), number); });
  return half;
}

std::vector<int> spatial_order(const Points& points, std::size_t group) {
  std::vector<int> numbers(points.cols());
  std::iota(numbers.begin(), numbers.end(), 0);
  bisect(numbers, points, group);
  return numbers;
}

}  // namespace slipstick
