#include "geometry/collision/box_tree.h"

#include <algorithm>
#include <numeric>

namespace slipstick {
namespace {

constexpr std::size_t most_in_leaf = 12;

}  // namespace

BoxTree::BoxTree(std::vector<Bounds> boxes) : boxes_(std::move(boxes)) {
  std::vector<int> items(boxes_.size());
  std::iota(items.begin(), items.end(), 0);
  fill(0, std::move(items));
}

void BoxTree::fill(int node, std::vector<int> items) {
  std::erase_if(items, [&](int item) { return boxes_[item].isEmpty(); });
  Bounds whole;
  for (const int item : items) whole.extend(boxes_[item]);
  if (items.size() <= most_in_leaf) {
    nodes_[node] = {whole, 0, std::move(items)};
    return;
  }
  Index axis = 0;
  whole.sizes().maxCoeff(&axis);
  const auto middle = items.begin() + std::ssize(items) / 2;
  std::ranges::nth_element(items, middle, {}, [&](int item) {
    return std::pair(boxes_[item].min()[axis] + boxes_[item].max()[axis], item);
  });
  const auto children = static_cast<int>(nodes_.size());
  nodes_[node] = {whole, children, {}};
  nodes_.resize(nodes_.size() + 2);
  fill(children, {items.begin(), middle});
  fill(children + 1, {middle, items.end()});
}

void BoxTree::insert(const Bounds& box) {
  int node = 0;
  const auto misfit = [&](int child) {
    const Bounds& own = nodes_[child].box;
    return std::pair(own.merged(box).sizes().sum() - own.sizes().sum(), own.sizes().sum());
  };
  for (nodes_[0].box.extend(box); nodes_[node].children != 0; nodes_[node].box.extend(box)) {
    const int first = nodes_[node].children;
    node = misfit(first) <= misfit(first + 1) ? first : first + 1;
  }
  nodes_[node].items.push_back(static_cast<int>(boxes_.size()));
  boxes_.push_back(box);
  if (nodes_[node].items.size() > most_in_leaf) fill(node, std::move(nodes_[node].items));
}

}  // namespace slipstick
