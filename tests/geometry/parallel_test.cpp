#include <gtest/gtest.h>

#include <atomic>
#include <thread>

#include "geometry/mesh/buckets.h"
#include "geometry/mesh/spatial_order.h"
#include "geometry/simd/colouring.h"

namespace slipstick::testing {
namespace {

TEST(Buckets, GroupItemsByTheirNumbers) {
  const std::vector<std::pair<int, char>> numbered{{3, 'z'}, {0, 'm'}, {3, 'a'}, {1, 'x'}, {3, 'k'}};
  Buckets<char> buckets(numbered);
  const auto text = [](std::span<const char> letters) { return std::string(letters.begin(), letters.end()); };
  for (int number = 0; const char* expected : {"m", "x", "", "zak", ""})
    EXPECT_EQ(text(buckets[number++]), expected);
  EXPECT_EQ(text(std::move(buckets).sorted_by(std::identity())), "mxakz");
  EXPECT_TRUE(Buckets<char>({})[0].empty());
}

TEST(Colouring, VisitsEachItemOnceAndNeverTwoAtANode) {
  // A chain needs two colours, and items that all share a node need more than there are.
  for (const int stride : {1, 0}) {
    const auto nodes_of = [&](std::size_t item) {
      return std::array{stride * static_cast<int>(item), static_cast<int>(item) + 1};
    };
    std::vector<std::atomic<std::size_t>> holders(1002);
    std::vector<int> visits(1001);
    std::atomic<int> clashes = 0;
    Colouring(1001, 10, 1002, nodes_of).for_each_chunk([&](std::size_t begin, std::size_t end) {
      for (std::size_t item = begin; item < end; ++item) {
        for (const int node : nodes_of(item)) holders[node] = end;
      }
      std::this_thread::sleep_for(std::chrono::microseconds(100));
      for (std::size_t item = begin; item < end; ++item) {
        ++visits[item];
        for (const int node : nodes_of(item)) clashes += holders[node] != end ? 1 : 0;
      }
    });
    EXPECT_EQ(clashes, 0);
    EXPECT_EQ(visits, std::vector<int>(1001, 1));
  }
}

TEST(SpatialOrder, GroupsTheQuartersOfASquare) {
  Points points = Points::Zero(3, 16);
  for (Index i = 0; i < 16; ++i) points.col(i).head<2>() = Eigen::Vector2i(i % 4, i / 4).cast<double>();
  EXPECT_EQ(spatial_order(points, 4), (std::vector{0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15}));
}

}  // namespace
}  // namespace slipstick::testing
