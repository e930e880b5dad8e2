#include "geometry/collision/bvh.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "geometry/mesh/spatial_order.h"

namespace slipstick {

MovingBox MovingBox::around(const Vector3& start, const Vector3& end, double radius) {
  // It covers the roundings of the centre, the radius and their sum.
  constexpr float rounding = 2 * std::numeric_limits<float>::epsilon();
  MovingBox box;
#pragma GCC unroll 2
  for (Index first = 0; first < 8; first += 4) {
    const Vector3& point = first == 0 ? start : end;
    const Eigen::Array4f centre(static_cast<float>(point[0]), static_cast<float>(point[1]),
                                static_cast<float>(point[2]), 0);
    const Eigen::Array4f reach = (1 + rounding) * static_cast<float>(radius) + rounding * centre.abs();
    box.low.segment<4>(first) = centre - reach;
    box.high.segment<4>(first) = centre + reach;
  }
  return box;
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
  nodes_.push_back({0, static_cast<int>(items_.size()), static_cast<int>(items.size())});
  if (items.size() <= leaf_size) {
    std::ranges::sort(items);
    std::ranges::transform(items, items_.emplace_back().begin(), [&](int item) { return first + item; });
    return;
  }
  const std::size_t half = split_widest(items, centres, leaf_size);
  build(items.first(half), first, centres);
  nodes_[node].second_child = static_cast<int>(nodes_.size());
  build(items.subspan(half), first, centres);
}

Bvh::Boxes Bvh::fit(std::span<const MovingBox> items) const {
  Boxes boxes{std::vector<MovingBox>(nodes_.size()), std::vector<LeafBoxes>(items_.size())};
  const MovingBox nothing{MovingBox::Sides::Constant(INFINITY), MovingBox::Sides::Constant(-INFINITY)};
  for (std::size_t n = nodes_.size(); n-- > 0;) {
    const auto [second_child, leaf, size] = nodes_[n];
    MovingBox whole = size > leaf_size ? boxes.nodes[n + 1] | boxes.nodes[second_child] : nothing;
    for (int place = 0; size <= leaf_size && place < leaf_size; ++place) {
      const MovingBox& box = place < size ? items[items_[leaf][place]] : nothing;
      whole = whole | box;
#pragma GCC unroll 6
      for (int side = 0; side < 6; ++side) {
        boxes.leaves[leaf].low[side][place] = box.low[side + side / 3];
        boxes.leaves[leaf].high[side][place] = box.high[side + side / 3];
      }
    }
    boxes.nodes[n] = whole;
  }
  return boxes;
}

std::vector<Bvh::Branches> Bvh::divide(std::vector<Branches> parts, const Boxes& boxes,
                                       std::size_t count) const {
  std::erase_if(parts,
                [&](Branches part) { return !boxes.nodes[part.first].may_meet(boxes.nodes[part.second]); });
  for (bool divides = true; divides && parts.size() < count;) {
    std::vector<Branches> finer;
    divides = false;
    for (const Branches& part : parts) {
      std::array<Branches, 3> below{part};
      Branches* end = below.data();
      const bool is_divided = descend(part, boxes.nodes, end);
      divides = divides || is_divided;
      finer.insert(finer.end(), below.data(), is_divided ? end : end + 1);
    }
    parts = std::move(finer);
  }
  return parts;
}

}  // namespace slipstick
