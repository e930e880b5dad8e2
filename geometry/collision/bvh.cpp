#include "geometry/collision/bvh.h"

#include <algorithm>
#include <limits>
#include <numeric>

namespace slipstick {

MovingBox MovingBox::around(const Vector3& start, const Vector3& end, double radius) {
  Eigen::Array<double, 8, 1> centre;
  centre << start, 0, end, 0;
  const Eigen::Array<double, 8, 1> reach =
      radius + 2 * std::numeric_limits<float>::epsilon() * (centre.abs() + radius);
  return {(centre - reach).cast<float>(), (centre + reach).cast<float>()};
}

MovingBox MovingBox::of(const Points& vertices, std::span<const int> corners, const Vector3& origin,
                        double radius) {
  const auto box_of = [&](int corner) {
    const Vector3 point = vertices.col(corner) - origin;
    return around(point, point, radius);
  };
  MovingBox box = box_of(corners.front());
  for (const int corner : corners.subspan(1)) box = box | box_of(corner);
  return box;
}

int Bvh::add_tree(int first, const Points& centres) {
  const auto root = static_cast<int>(nodes_.size());
  std::vector<int> items(centres.cols());
  std::iota(items.begin(), items.end(), 0);
  build(items, first, centres);
  return root;
}

void Bvh::build(std::span<int> items, int first, const Points& centres) {
  const std::size_t node = nodes_.size();
  nodes_.push_back({0, first + items.front(), static_cast<int>(items.size())});
  if (items.size() == 1) return;
  Vector3 low = centres.col(items.front());
  Vector3 high = low;
  for (const int item : items) {
    low = low.cwiseMin(centres.col(item));
    high = high.cwiseMax(centres.col(item));
  }
  Index axis = 0;
  (high - low).maxCoeff(&axis);
  const std::size_t half = items.size() / 2;
  std::ranges::nth_element(items, items.begin() + static_cast<std::ptrdiff_t>(half), {},
                           [&](int item) { return std::pair(centres(axis, item), item); });
  build(items.first(half), first, centres);
  nodes_[node].second_child = static_cast<int>(nodes_.size());
  build(items.subspan(half), first, centres);
}

std::vector<MovingBox> Bvh::fit(std::span<const MovingBox> items) const {
  std::vector<MovingBox> boxes(nodes_.size());
  for (std::size_t n = nodes_.size(); n-- > 0;)
    boxes[n] = nodes_[n].size == 1 ? items[nodes_[n].item] : boxes[n + 1] | boxes[nodes_[n].second_child];
  return boxes;
}

std::vector<Bvh::Branches> Bvh::divide(std::vector<Branches> parts, std::span<const MovingBox> boxes,
                                       std::size_t count) const {
  std::erase_if(parts, [&](Branches part) { return !boxes[part.first].may_meet(boxes[part.second]); });
  for (bool divides = true; divides && parts.size() < count;) {
    std::vector<Branches> finer;
    divides = false;
    for (const Branches& part : parts) {
      std::array<Branches, 3> below{part};
      Branches* end = below.data();
      const bool is_divided = descend(part, boxes, end);
      divides = divides || is_divided;
      finer.insert(finer.end(), below.data(), is_divided ? end : end + 1);
    }
    parts = std::move(finer);
  }
  return parts;
}

}  // namespace slipstick
