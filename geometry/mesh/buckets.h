#pragma once

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

namespace slipstick {

/// Items that are grouped by a small number, such as that of a vertex. It is a counting sort.
template <class Item>
class Buckets {
 public:
  /// The numbers are not negative. The items of one bucket keep their order.
  explicit Buckets(std::span<const std::pair<int, Item>> numbered) : items_(numbered.size()) {
    int count = 0;
    for (const auto& [number, item] : numbered) count = std::max(count, number + 1);
    // Each bucket's start is first counted two places on, and then moves back as the bucket before it fills.
    starts_.assign(count + 2, 0);
    for (const auto& [number, item] : numbered) ++starts_[number + 2];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for (const auto& [number, item] : numbered) items_[starts_[number + 1]++] = item;
    starts_.pop_back();
  }

  /// Empty for a number that no item has.
  std::span<const Item> operator[](int number) const {
    if (number + 1 >= std::ssize(starts_)) return {};
    return {items_.data() + starts_[number], items_.data() + starts_[number + 1]};
  }

  /// All items by their numbers, and within a bucket by `key`.
  template <class Key>
  std::vector<Item> sorted_by(const Key& key) && {
    for (std::size_t k = 0; k + 1 < starts_.size(); ++k) {
      if (starts_[k + 1] - starts_[k] > 1)
        std::ranges::sort(items_.begin() + starts_[k], items_.begin() + starts_[k + 1], {}, key);
    }
    return std::move(items_);
  }

 private:
  std::vector<int> starts_;
  std::vector<Item> items_;
};

}  // namespace slipstick
