#include "fem/linear/triangular_kernels.h"

#include <algorithm>
#include <cstdint>

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "fem/linear/triangular_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace slipstick::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Rows = hn::CappedTag<double, tile_size>;
using Part = hn::Vec<Rows>;
constexpr std::size_t part_size = hn::MaxLanes(Rows{});
constexpr std::size_t tile_area = tile_size * tile_size;

HWY_INLINE Part part_at(const double* from) { return hn::LoadU(Rows{}, from); }
HWY_INLINE Part part_at(const float* from) {
  return hn::PromoteTo(Rows{}, hn::LoadU(hn::Rebind<float, Rows>{}, from));
}

/// Bytes. A large factor comes from memory, and the processor's own fetching stops at each page.
constexpr std::intptr_t ahead = 2048;

HWY_INLINE void fetch(const void* tile, std::intptr_t offset) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may lie outside the factor.
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::intptr_t>(tile) + offset));
}

/// Four numbers, each in all lanes.
struct Spread {
  Part a, b, c, d;
};

HWY_INLINE Spread spread(const double* x) {
  return {hn::Set(Rows{}, x[0]), hn::Set(Rows{}, x[1]), hn::Set(Rows{}, x[2]), hn::Set(Rows{}, x[3])};
}

/// Some rows of a tile.
template <class Stored>
HWY_INLINE Spread columns_at(const Stored* tile) {
  return {part_at(tile), part_at(tile + tile_size), part_at(tile + 2 * tile_size),
          part_at(tile + 3 * tile_size)};
}

HWY_INLINE Part product(const Spread& columns, const Spread& x) {
  return hn::MulAdd(columns.a, x.a, columns.b * x.b) + hn::MulAdd(columns.c, x.c, columns.d * x.d);
}

HWY_INLINE void subtract_product(const Spread& columns, const Spread& x, double* from) {
  const Part half = hn::NegMulAdd(columns.b, x.b, hn::NegMulAdd(columns.a, x.a, part_at(from)));
  hn::StoreU(hn::NegMulAdd(columns.d, x.d, hn::NegMulAdd(columns.c, x.c, half)), Rows{}, from);
}

/// Applies a diagonal tile to four entries, and returns them.
template <class Stored>
HWY_INLINE Spread solve_tile(const Stored* tile, double* x) {
  const Spread given = spread(x);
  for (std::size_t i = 0; i < tile_size; i += part_size)
    hn::StoreU(product(columns_at(tile + i), given), Rows{}, x + i);
  return spread(x);
}

template <class Stored>
HWY_INLINE void forward_panel(PanelSize size, const Stored* HWY_RESTRICT tile, double* HWY_RESTRICT x) {
  for (std::size_t column = 0; column < size.width; column += tile_size) {
    const Spread solved = solve_tile(tile, x + column);
    tile += tile_area;
    for (std::size_t row = column + tile_size; row < size.height; row += tile_size, tile += tile_area) {
      fetch(tile, ahead);
      for (std::size_t i = 0; i < tile_size; i += part_size)
        subtract_product(columns_at(tile + i), solved, x + row + i);
    }
  }
}

/// Many right sides are updated from this many columns at a time, while their rows stay in registers.
constexpr std::size_t columns_per_pass = 32;

/// One row of three vectors of right sides.
template <class Tag>
struct RowOfSides {
  static constexpr std::size_t lanes = hn::MaxLanes(Tag{});
  hn::Vec<Tag> a, b, c;

  HWY_INLINE static RowOfSides at(const double* from) {
    return {hn::LoadU(Tag{}, from), hn::LoadU(Tag{}, from + lanes), hn::LoadU(Tag{}, from + 2 * lanes)};
  }
  HWY_INLINE void store(double* to) const {
    hn::StoreU(a, Tag{}, to);
    hn::StoreU(b, Tag{}, to + lanes);
    hn::StoreU(c, Tag{}, to + 2 * lanes);
  }
  HWY_INLINE RowOfSides less(double entry, const RowOfSides& solved) const {
    const hn::Vec<Tag> factor = hn::Set(Tag{}, entry);
    return {hn::NegMulAdd(factor, solved.a, a), hn::NegMulAdd(factor, solved.b, b),
            hn::NegMulAdd(factor, solved.c, c)};
  }
};

/// Subtracts a tile's rows of `entries` times the `solved` rows, for the sides from `first` on while they
/// fill the vectors. Returns the first side that is left.
template <class Tag>
HWY_INLINE std::size_t subtract_products(const double* entries, std::size_t columns, const double* solved,
                                         std::size_t first, std::size_t sides, double* rows) {
  using Row = RowOfSides<Tag>;
  for (; first + 3 * Row::lanes <= sides; first += 3 * Row::lanes) {
    double* const x = rows + first;
    Row a = Row::at(x);
    Row b = Row::at(x + sides);
    Row c = Row::at(x + 2 * sides);
    Row d = Row::at(x + 3 * sides);
    for (std::size_t k = 0; k < columns; ++k) {
      const Row known = Row::at(solved + k * sides + first);
      a = a.less(entries[tile_size * k], known);
      b = b.less(entries[tile_size * k + 1], known);
      c = c.less(entries[tile_size * k + 2], known);
      d = d.less(entries[tile_size * k + 3], known);
    }
    a.store(x);
    b.store(x + sides);
    c.store(x + 2 * sides);
    d.store(x + 3 * sides);
  }
  return first;
}

template <class Stored>
HWY_INLINE void solve_tile_for_sides(const Stored* tile, std::size_t sides, double* x) {
  for (std::size_t side = 0; side < sides; side += part_size) {
    double* const own = x + side;
    const Spread given{part_at(own), part_at(own + sides), part_at(own + 2 * sides),
                       part_at(own + 3 * sides)};
    for (std::size_t row = 0; row < tile_size; ++row) {
      const std::array<double, tile_size> entries{tile[row], tile[tile_size + row], tile[2 * tile_size + row],
                                                  tile[3 * tile_size + row]};
      hn::StoreU(product(spread(entries.data()), given), Rows{}, own + row * sides);
    }
  }
}

template <class Stored>
HWY_NOINLINE void forward_sides(PanelSize size, const Stored* panel, std::size_t sides, double* x) {
  std::array<double, tile_size * columns_per_pass> entries;
  for (std::size_t begin = 0; begin < size.width; begin += columns_per_pass) {
    const std::size_t end = std::min(begin + columns_per_pass, size.width);
    for (std::size_t row = begin; row < size.height; row += tile_size) {
      const std::size_t columns = std::min(row, end) - begin;
      for (std::size_t k = 0; k < columns; k += tile_size) {
        const Stored* tile = panel + size.packed(begin + k) + tile_size * (row - begin - k);
        fetch(tile, ahead / 8);
        for (std::size_t i = 0; i < tile_area; i += part_size)
          hn::StoreU(part_at(tile + i), Rows{}, &entries[tile_size * k + i]);
      }
      const double* solved = x + begin * sides;
      double* const rows = x + row * sides;
      const std::size_t done =
          subtract_products<hn::ScalableTag<double>>(entries.data(), columns, solved, 0, sides, rows);
      subtract_products<Rows>(entries.data(), columns, solved, done, sides, rows);
      if (row < end) solve_tile_for_sides(panel + size.packed(row), sides, rows);
    }
  }
}

HWY_INLINE double sum_of(Part part) { return hn::GetLane(hn::SumOfLanes(Rows{}, part)); }

template <class Stored>
HWY_INLINE void back_panel(PanelSize size, const Stored* HWY_RESTRICT panel, double* HWY_RESTRICT x) {
  const Stored* tile = panel + size.packed();
  for (std::size_t end = size.width; end > 0; end -= tile_size) {
    Spread sums{hn::Zero(Rows{}), hn::Zero(Rows{}), hn::Zero(Rows{}), hn::Zero(Rows{})};
    // From the bottom up, so that the entries solved last are needed last.
    for (std::size_t row = size.height; row > end;) {
      row -= tile_size;
      tile -= tile_area;
      fetch(tile, -ahead);
      for (std::size_t i = 0; i < tile_size; i += part_size) {
        const Spread columns = columns_at(tile + i);
        const Part known = part_at(x + row + i);
        sums = {hn::MulAdd(columns.a, known, sums.a), hn::MulAdd(columns.b, known, sums.b),
                hn::MulAdd(columns.c, known, sums.c), hn::MulAdd(columns.d, known, sums.d)};
      }
    }
    tile -= tile_area;
    double* own = x + end - tile_size;
    const double a = own[0] - sum_of(sums.a);
    const double b = own[1] - sum_of(sums.b);
    const double c = own[2] - sum_of(sums.c);
    const double d = own[3] - sum_of(sums.d);
    own[0] = (tile[0] * a + tile[1] * b) + (tile[2] * c + tile[3] * d);
    own[1] = tile[5] * b + (tile[6] * c + tile[7] * d);
    own[2] = tile[10] * c + tile[11] * d;
    own[3] = tile[15] * d;
  }
}

void forward_singles(PanelSize size, const float* panel, std::size_t sides, double* x) {
  sides == 1 ? forward_panel(size, panel, x) : forward_sides(size, panel, sides, x);
}

void forward_doubles(PanelSize size, const double* panel, std::size_t sides, double* x) {
  sides == 1 ? forward_panel(size, panel, x) : forward_sides(size, panel, sides, x);
}

void back_singles(PanelSize size, const float* panel, double* x) { back_panel(size, panel, x); }
void back_doubles(PanelSize size, const double* panel, double* x) { back_panel(size, panel, x); }

/// A column of Aᵀ B, before the lanes are added.
struct Sums {
  Part a, b, c;
};

HWY_INLINE Sums with_product(const Sums& sums, const Sums& left, Part right) {
  return {hn::MulAdd(left.a, right, sums.a), hn::MulAdd(left.b, right, sums.b),
          hn::MulAdd(left.c, right, sums.c)};
}

void products_kernel(const double* a, const double* b, std::size_t rows, double* products) {
  const Part zero = hn::Zero(Rows{});
  Sums x{zero, zero, zero};
  Sums y = x;
  Sums z = x;
  for (std::size_t tile = 0; tile < 3 * rows; tile += 3 * tile_size) {
    for (std::size_t i = tile; i < tile + tile_size; i += part_size) {
      const Sums left{part_at(a + i), part_at(a + i + tile_size), part_at(a + i + 2 * tile_size)};
      x = with_product(x, left, part_at(b + i));
      y = with_product(y, left, part_at(b + i + tile_size));
      z = with_product(z, left, part_at(b + i + 2 * tile_size));
    }
  }
  for (const Part& sum : {x.a, x.b, x.c, y.a, y.b, y.c, z.a, z.b, z.c}) *products++ = sum_of(sum);
}

}  // namespace slipstick::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace slipstick {

HWY_EXPORT(forward_singles);
HWY_EXPORT(forward_doubles);
HWY_EXPORT(back_singles);
HWY_EXPORT(back_doubles);
HWY_EXPORT(products_kernel);

void forward_substitute(PanelSize size, const float* panel, std::size_t sides, double* x) {
  HWY_DYNAMIC_DISPATCH(forward_singles)(size, panel, sides, x);
}

void forward_substitute(PanelSize size, const double* panel, std::size_t sides, double* x) {
  HWY_DYNAMIC_DISPATCH(forward_doubles)(size, panel, sides, x);
}

void back_substitute(PanelSize size, const float* panel, double* x) {
  HWY_DYNAMIC_DISPATCH(back_singles)(size, panel, x);
}

void back_substitute(PanelSize size, const double* panel, double* x) {
  HWY_DYNAMIC_DISPATCH(back_doubles)(size, panel, x);
}

std::array<double, 9> triple_products(const double* a, const double* b, std::size_t rows) {
  std::array<double, 9> products{};
  HWY_DYNAMIC_DISPATCH(products_kernel)(a, b, rows, products.data());
  return products;
}

}  // namespace slipstick
#endif
