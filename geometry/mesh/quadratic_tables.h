#pragma once

#include <array>

// The numbering and the Gauss rule of the ten-node tetrahedron. SIMD code can include this header.
namespace slipstick {

/// The ends of nodes 4 to 9, as VTK and Abaqus order them.
inline constexpr std::array<std::array<int, 2>, 6> tet_edges{
    {{0, 1}, {1, 2}, {0, 2}, {0, 3}, {1, 3}, {2, 3}}};

/// The node between two corners, and a corner's own on the diagonal.
inline constexpr std::array<std::array<int, 4>, 4> node_between{
    {{0, 4, 6, 7}, {4, 1, 5, 8}, {6, 5, 2, 9}, {7, 8, 9, 3}}};

// Each Gauss point has the first barycentric coordinate, (5 − √5) / 20, at three corners, and more by the
// second, 1 / √5, at its own. The rule is exact for quadratic functions.
inline constexpr int gauss_points = 4;
inline constexpr double gauss_least = 0.13819660112501051;
inline constexpr double gauss_excess = 0.44721359549995794;

}  // namespace slipstick
