#include "contact/detection/touch.h"

#include <tuple>

namespace slipstick {

void drop_repeats(std::vector<Touch>& touches, const Points& move) {
  struct Rank {
    ContactKey key;
    double gap;
    std::size_t index;
  };
  std::vector<Rank> ranks(touches.size());
  for (std::size_t i = 0; i < touches.size(); ++i) {
    // Between equals, the one that lies most on its heaviest node wins, so that round-off does not choose.
    const Touch& touch = touches[i];
    ranks[i] = {touch.site.key, touch.gap(move) - touch.slack * std::ranges::max(touch.site.weights), i};
  }
  std::ranges::sort(ranks, {}, [](const Rank& rank) { return std::tie(rank.key, rank.gap, rank.index); });
  std::vector<Touch> kept;
  kept.reserve(touches.size());
  for (const Rank& rank : ranks) {
    const Touch& touch = touches[rank.index];
    bool is_repeat = false;
    for (auto other = kept.rbegin(); other != kept.rend() && other->site.key == rank.key; ++other) {
      is_repeat = is_repeat || other->normal.dot(touch.normal) > 0.98;
    }
    if (!is_repeat) kept.push_back(touch);
  }
  touches = std::move(kept);
}

}  // namespace slipstick
