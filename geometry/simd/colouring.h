#pragma once

#include <cstdint>
#include <ranges>

#include "geometry/simd/parallel.h"

namespace slipstick {

/// Lets threads add to the nodes of some items. Items go in consecutive chunks, and the chunks of one colour
/// share no node. The order of the sums at each node does not depend on the threads.
class Colouring {
 public:
  Colouring() = default;

  /// `nodes_of(item)` is a range of numbers below `node_count`.
  template <class Nodes>
  Colouring(std::size_t count, std::size_t chunk_size, std::size_t node_count, const Nodes& nodes_of)
      : count_(count), chunk_size_(chunk_size) {
    const bool is_small = count < 16 * chunk_size;
    std::vector<std::uint64_t> colours_at(is_small ? 0 : node_count);
    for (std::size_t first = 0; first < count; first += chunk_size) {
      const auto for_each_node = [&](const auto& visit) {
        for (std::size_t item = first; item < end_of(first); ++item) {
          for (const int node : nodes_of(item)) visit(colours_at[node]);
        }
      };
      std::uint64_t taken = is_small ? ~std::uint64_t{0} : 0;
      if (!is_small) for_each_node([&](std::uint64_t colours) { taken |= colours; });
      const std::uint64_t own = add_chunk(first, taken);
      if (own != 0) for_each_node([&](std::uint64_t& colours) { colours |= own; });
    }
  }

  /// Calls `work(begin, end)` for each chunk.
  template <class Work>
  void for_each_chunk(const Work& work) const {
    for (const std::vector<std::size_t>& chunks : by_colour_) share(chunks, work);
    for (const std::size_t first : uncoloured_) work(first, end_of(first));
  }

  /// The same, with any two chunks that share a node in the opposite order.
  template <class Work>
  void for_each_chunk_backwards(const Work& work) const {
    for (const std::size_t first : uncoloured_ | std::views::reverse) work(first, end_of(first));
    for (const std::vector<std::size_t>& chunks : by_colour_ | std::views::reverse) share(chunks, work);
  }

 private:
  template <class Work>
  void share(const std::vector<std::size_t>& chunks, const Work& work) const {
    in_isolation(
        [&] { for_each_nested(chunks.size(), [&](std::size_t k) { work(chunks[k], end_of(chunks[k])); }); });
  }

  std::size_t end_of(std::size_t first) const { return std::min(count_, first + chunk_size_); }

  /// Gives it the rarest colour that is not taken, and returns that one's bit.
  std::uint64_t add_chunk(std::size_t first, std::uint64_t taken) {
    std::size_t colour = by_colour_.size();
    for (std::size_t c = 0; c < by_colour_.size(); ++c) {
      const bool is_rarer = colour == by_colour_.size() || by_colour_[c].size() < by_colour_[colour].size();
      if ((taken >> c & 1U) == 0 && is_rarer) colour = c;
    }
    if (taken == ~std::uint64_t{0}) {
      uncoloured_.push_back(first);
      return 0;
    }
    if (colour == by_colour_.size()) by_colour_.emplace_back();
    by_colour_[colour].push_back(first);
    return std::uint64_t{1} << colour;
  }

  std::size_t count_ = 0;
  std::size_t chunk_size_ = 1;
  std::vector<std::vector<std::size_t>> by_colour_;  ///< Each chunk's first item.
  std::vector<std::size_t> uncoloured_;              ///< One thread takes these.
};

}  // namespace slipstick
