#include "fem/linear/aggregates.h"

#include "fem/linear/supernodes.h"
#include "geometry/mesh/disjoint_sets.h"
#include "geometry/mesh/spatial_order.h"

namespace slipstick {
namespace {

/// An aggregate has up to this many nodes for each neighbour of a node: about 24 in a sheet, and 50 in a
/// solid. Smaller ones save few iterations, and their coarse solve costs as much as the rest of an iteration.
constexpr std::size_t nodes_per_neighbour = 4;

// The coarse solve grows faster than the mesh. So beyond this many aggregates they grow instead, up to the
// second number of nodes. Still larger ones cost as many iterations as they save time.
constexpr std::size_t enough_aggregates = 256;
constexpr std::size_t largest_fine_size = 48;

/// From this many separator cubes for each node, a factorisation outweighs the rest of a step, and a true
/// count of its operations costs little beside it.
constexpr double cubes_worth_counting = 3000;

/// A compact mesh takes this many operations on its nodes for each separator cube.
constexpr double operations_per_cube = 1.3;

/// `boxes` gives each node's leaf in a tree that halves `count` leaves, as `spatial_order` does.
double sum_separator_cubes(std::span<const Aggregates::Link> links, std::span<const std::size_t> boxes,
                           std::size_t count) {
  // By the first leaf of an upper half: the nodes below that which have a neighbour in it.
  std::vector<std::vector<int>> separators(count);
  for (auto [node, other] : links) {
    if (other == Aggregates::held) continue;
    if (boxes[node] > boxes[other]) std::swap(node, other);
    std::size_t low = 0;
    std::size_t high = count;
    std::size_t middle = count / 2;
    for (; middle <= boxes[node] || middle > boxes[other]; middle = low + (high - low) / 2)
      (middle <= boxes[node] ? low : high) = middle;
    separators[middle].push_back(node);
  }
  double sum = 0;
  for (std::vector<int>& nodes : separators) {
    std::ranges::sort(nodes);
    sum += std::pow(std::unique(nodes.begin(), nodes.end()) - nodes.begin(), 3);
  }
  return sum;
}

double counted_cubes(Index nodes, std::span<const Aggregates::Link> edges) {
  std::vector<Eigen::Triplet<double>> entries;
  for (const auto& [node, other] : edges) {
    if (other != Aggregates::held) entries.emplace_back(std::max(node, other), std::min(node, other), 1);
  }
  Eigen::SparseMatrix<double> lower(nodes, nodes);
  lower.setFromTriplets(entries.begin(), entries.end());
  return minimum_degree_operations(lower) / operations_per_cube;
}

}  // namespace

Aggregates::Aggregates(const Points& places, std::span<const Link> edges)
    : of_node(places.cols()), degrees(places.cols(), 0) {
  const std::size_t size = std::max(nodes_per_neighbour * (1 + 2 * edges.size() / (of_node.size() + 1)),
                                    std::min(largest_fine_size, of_node.size() / enough_aggregates));
  std::vector<std::size_t> boxes(places.cols());
  for (std::size_t k = 0; const int node : spatial_order(places, size)) boxes[node] = k++ / size;
  // A box may hold parts of several bodies or layers, which must move apart.
  DisjointSets joined(places.cols());
  for (const Link& edge : edges) {
    const auto [node, other] = edge;
    ++degrees[node];
    if (other != held) ++degrees[other];
    if (other != held && boxes[node] == boxes[other]) {
      joined.join(node, other);
    } else {
      links.push_back(edge);
    }
  }
  for (const std::vector<Index>& set : joined.sets()) {
    for (const Index node : set) {
      of_node[node] = count();
      members.push_back(static_cast<int>(node));
    }
    starts.push_back(static_cast<int>(members.size()));
  }
  radii.setConstant(count(), std::numeric_limits<double>::min());
  for (const auto& [node, other] : edges) {
    if (other == held) continue;
    for (const int end : {node, other})
      radii[of_node[end]] += (places.col(node) - places.col(other)).squaredNorm() / degrees[end];
  }
  radii = radii.cwiseSqrt();
  separator_cubes = sum_separator_cubes(links, boxes, (of_node.size() + size - 1) / size);
  // Planes cut a slender, curved or graded body far from its best separators.
  if (separator_cubes > cubes_worth_counting * static_cast<double>(places.cols()))
    separator_cubes = std::min(separator_cubes, counted_cubes(places.cols(), edges));
}

}  // namespace slipstick
