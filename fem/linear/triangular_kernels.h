#pragma once

#include <array>
#include <cstddef>

// SIMD solves with the columns of a Cholesky factor that one front makes. They are mostly too few to repay a
// BLAS call. The entries are floats or doubles, and the arithmetic is in double precision.
namespace slipstick {

inline constexpr std::size_t tile_size = 4;

/// The columns, and the rows from their diagonal down. Both are padded to whole tiles.
///
/// A panel is stored in the order of a forward solve: strip by strip, each from the top, in column-major
/// tiles. A diagonal tile is stored as its inverse.
struct PanelSize {
  std::size_t width;
  std::size_t height;

  /// Of the strips before a column.
  std::size_t packed(std::size_t column) const { return column * (2 * height + tile_size - column) / 2; }
  std::size_t packed() const { return packed(width); }
};

/// Several right sides come in groups of this many.
inline constexpr std::size_t side_group = 12;

/// The panel's part of x ← L⁻¹ x, for one right side or for whole groups, stored row by row. It reads the
/// panel once for all of them. No side's bits depend on the others.
void forward_substitute(PanelSize size, const float* panel, std::size_t sides, double* x);
void forward_substitute(PanelSize size, const double* panel, std::size_t sides, double* x);

/// The panel's part of x ← L⁻ᵀ x.
void back_substitute(PanelSize size, const float* panel, double* x);
void back_substitute(PanelSize size, const double* panel, double* x);

/// Aᵀ B, by columns. Both have three columns, stored in turn for each tile of rows.
std::array<double, 9> triple_products(const double* a, const double* b, std::size_t rows);

}  // namespace slipstick
