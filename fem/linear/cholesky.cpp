#include "fem/linear/cholesky.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <ranges>

#include "fem/linear/dense_blocks.h"
#include "fem/linear/factorisation_clock.h"
#include "geometry/simd/parallel.h"

namespace slipstick {
namespace {

constexpr int none = Elimination::none;

/// A smaller factor stays in a core's own cache, and one thread solves with it before another would wake.
constexpr std::size_t least_large_factor = 100'000;

/// Calls `work(column)` for the columns from `begin` to `end` of a matrix of this height.
template <class Work>
void for_each_column(Index begin, Index end, Index height, const Work& work) {
  const Index group = 1 + 50'000 / height;
  for_each_nested((end - begin + group - 1) / group, [&](std::size_t k) {
    const Index first = begin + group * static_cast<Index>(k);
    for (Index column = first; column < std::min(first + group, end); ++column) work(column);
  });
}

/// The extend-add: adds some columns of a child's update matrix to the part of its parent that starts at row
/// and column `corner`.
void extend_add(const Matrix& rest, std::span<const int> rows, int corner, Matrix& part) {
  const auto first_at = [&](Index row) { return std::ranges::lower_bound(rows, row) - rows.begin(); };
  for_each_column(first_at(corner), first_at(corner + part.cols()), rest.rows(), [&](Index column) {
    const double* from = &rest(0, column);
    double* to = &part(0, rows[column] - corner);
    for (std::size_t i = column; i < rows.size(); ++i) to[rows[i] - corner] += from[i];
  });
}

template <class Stored>
void pack(const Matrix& columns, PanelSize size, Stored* panel) {
  using Tile = Eigen::Matrix<Stored, tile_size, tile_size>;
  for_each_column(0, columns.cols() / Index{tile_size}, Index{tile_size} * columns.rows(), [&](Index strip) {
    const Index first = strip * Index{tile_size};
    Stored* tile = panel + size.packed(first);
    Eigen::Matrix4d inverse = Eigen::Matrix4d::Identity();
    for (Index i = 0; i < 4; ++i) {
      for (Index k = 0; k < i; ++k) inverse.row(i) -= columns(first + i, first + k) * inverse.row(k);
      inverse.row(i) /= columns(first + i, first + i);
    }
    Tile::Map(tile) = inverse.cast<Stored>();
    for (Index row = first + 4; row < columns.rows(); row += 4) {
      tile += Tile::SizeAtCompileTime;
      Tile::Map(tile) = columns.block<4, 4>(row, first).cast<Stored>();
    }
  });
}

/// Fills a front's rows from the right side and from its children. False if they are all zero.
bool gather_load(const Elimination& plan, const Elimination::Front& front, const Vector& right_side,
                 std::span<const char> is_loaded, Vector& rows) {
  double* const x = rows.data() + front.first_row;
  double* own = x;
  for (const int unknown : plan.unknowns(front)) *own++ = unknown != none ? right_side[unknown] : 0;
  std::fill(own, x + front.size.height, 0.0);
  bool has_load = std::any_of(x, own, [](double value) { return value != 0; });
  for (int c = front.first_child; c != none; c = plan.fronts[c].next_sibling) {
    if (is_loaded[c] == 0) continue;
    has_load = true;
    const Elimination::Front& child = plan.fronts[c];
    const double* from = rows.data() + child.first_row + child.size.width;
    for (const int row : plan.parent_rows(child)) x[row] += *from++;
  }
  return has_load;
}

}  // namespace

bool Cholesky::factor_roughly(const Eigen::SparseMatrix<double>& lower, const Vector& mass) {
  const Eigen::ArrayXd diagonal = lower.diagonal();
  return factor(lower, (diagonal < 1e9 * mass.array() && diagonal > 1e-30 && diagonal < 1e30).all());
}

bool Cholesky::factor(const Eigen::SparseMatrix<double>& lower, bool may_round) {
  const FactorisationClock clock;
  if (!lower.coeffs().allFinite()) return false;
  const std::span starts(lower.outerIndexPtr(), lower.cols() + 1);
  const std::span rows(lower.innerIndexPtr(), lower.nonZeros());
  if (pattern_.size() != starts.size() + rows.size() ||
      !std::equal(starts.begin(), starts.end(), pattern_.begin()) ||
      !std::ranges::equal(rows, std::span(pattern_).last(rows.size()))) {
    pattern_.clear();
    panels_ = {};
    plan_.emplace(lower, block_);
    pattern_.assign(starts.begin(), starts.end());
    pattern_.insert(pattern_.end(), rows.begin(), rows.end());
    rows_.resize(std::ssize(plan_->links));
  }
  const bool is_large = plan_->value_count > least_large_factor;
  const bool is_rounded = is_large && may_round;
  if (is_rounded != std::holds_alternative<Eigen::VectorXf>(panels_))
    panels_ = is_rounded ? decltype(panels_)(Eigen::VectorXf()) : decltype(panels_)();
  std::visit([&](auto& panels) { panels.resize(static_cast<Index>(plan_->value_count)); }, panels_);

  std::vector<Matrix> rests(plan_->fronts.size());
  std::atomic<bool> is_positive = true;
  plan_->upwards(is_large, [&](int front) {
    if (is_positive && !factor_front(front, lower.valuePtr(), rests)) is_positive = false;
  });
  return is_positive;
}

bool Cholesky::factor_front(int number, const double* entries, std::vector<Matrix>& rests) {
  const Front& front = plan_->fronts[number];
  const auto width = static_cast<int>(front.size.width);
  const auto height = static_cast<int>(front.size.height);
  const auto add_children = [&](int corner, Matrix& part) {
    for (int child = front.first_child; child != none; child = plan_->fronts[child].next_sibling) {
      extend_add(rests[child], plan_->parent_rows(plan_->fronts[child]), corner, part);
      if (corner > 0) rests[child] = Matrix();
    }
  };
  Matrix columns(height, width);
  for_each_column(0, width, height, [&](Index column) {
    columns.col(column).tail(height - column).setZero();
    if (plan_->unknowns(front)[column] == none) columns(column, column) = 1;
  });
  for (const auto& [source, place] : std::span(plan_->entries).subspan(front.first_entry, front.entry_count))
    columns(place) = entries[source];
  add_children(0, columns);
  Matrix& rest = rests[number];
  rest.resize(height - width, height - width);
  if (!eliminate_columns(columns, rest) || !columns.diagonal().allFinite()) return false;
  add_children(width, rest);
  std::visit([&](auto& panels) { pack(columns, front.size, panels.data() + front.first_value); }, panels_);
  return true;
}

void Cholesky::forward(const Front& front, std::size_t sides, double* x) const {
  std::visit(
      [&](const auto& panels) {
        forward_substitute(front.size, panels.data() + front.first_value, sides, x);
      },
      panels_);
}

bool Cholesky::has_long_solves() const { return plan_->value_count > 2 * least_large_factor; }

/// Leaves L⁻¹ b in the fronts' own rows.
void Cholesky::solve_forwards(const Vector& right_side) const {
  const Elimination& plan = *plan_;
  // Right sides from contacts are zero on most of the tree.
  std::vector<char> is_loaded(plan.fronts.size());
  plan.upwards(has_long_solves(), [&](int number) {
    const Front& front = plan.fronts[number];
    double* const x = rows_.data() + front.first_row;
    is_loaded[number] = gather_load(plan, front, right_side, is_loaded, rows_) ? 1 : 0;
    if (is_loaded[number] != 0) forward(front, 1, x);
  });
}

Vector Cholesky::solve(const Vector& right_side) const {
  const Elimination& plan = *plan_;
  solve_forwards(right_side);
  Vector solution(right_side.size());
  plan.downwards(has_long_solves(), [&](int number) {
    const Front& front = plan.fronts[number];
    double* x = rows_.data() + front.first_row;
    if (front.parent != none) {
      const double* known = rows_.data() + plan.fronts[front.parent].first_row;
      double* to = x + front.size.width;
      for (const int row : plan.parent_rows(front)) *to++ = known[row];
    }
    std::visit([&](const auto& panels) { back_substitute(front.size, panels.data() + front.first_value, x); },
               panels_);
    for (const int unknown : plan.unknowns(front)) {
      if (unknown != none) solution[unknown] = *x;
      ++x;
    }
  });
  return solution;
}

std::vector<InverseColumns> Cholesky::inverse_columns(std::span<const int> blocks) const {
  // Neighbours in the tree share most of their paths. With this many, the work outweighs reading the factor.
  constexpr std::size_t batch_size = 16;
  std::vector<InverseColumns> all(blocks.size());
  std::vector<std::size_t> order(blocks.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t k) { return plan_->front_of[3 * std::size_t(blocks[k])]; });
  for_each_index((blocks.size() + batch_size - 1) / batch_size, 1, [&](std::size_t batch) {
    std::vector<int> own;
    std::vector<InverseColumns*> columns;
    for (const std::size_t k : order | std::views::drop(batch * batch_size) | std::views::take(batch_size)) {
      own.push_back(blocks[k]);
      columns.push_back(&all[k]);
    }
    solve_together(own, columns);
  });
  return all;
}

/// The blocks must be in the order of their fronts. Those that reach a front are then consecutive.
void Cholesky::solve_together(std::span<const int> blocks, std::span<InverseColumns* const> columns) const {
  using Sides = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  struct Load {
    Index first;  ///< Of the blocks that reach the front.
    Index end;
    Sides x;
  };
  const Elimination& plan = *plan_;
  std::map<int, Load> loads;
  for (Index k = 0; k < std::ssize(blocks); ++k) {
    const int own = columns[k]->front = plan.front_of[3 * Index{blocks[k]}];
    columns[k]->values.resize(3 * static_cast<Index>(plan.fronts[own].path_width));
    for (int front = own; front != none; front = plan.fronts[front].parent)
      loads.try_emplace(front, Load{k}).first->second.end = k + 1;
  }
  const auto opened = [&](int front) -> Load& {
    constexpr Index group = side_group;
    Load& load = loads.at(front);
    if (load.x.size() == 0) {
      load.x.setZero(static_cast<Index>(plan.fronts[front].size.height),
                     (3 * (load.end - load.first) + group - 1) / group * group);
    }
    return load;
  };
  for (; !loads.empty(); loads.erase(loads.begin())) {
    const int number = loads.begin()->first;
    const Front& front = plan.fronts[number];
    auto& [first, end, x] = opened(number);
    for (Index k = first; k < end; ++k) {
      if (columns[k]->front == number)
        x.block<3, 3>(plan.row_of[3 * Index{blocks[k]}], 3 * (k - first)).setIdentity();
    }
    forward(front, x.cols(), x.data());
    const auto width = static_cast<Index>(front.size.width);
    for (Index k = first; k < end; ++k) {
      double* values = columns[k]->values.tail(3 * static_cast<Index>(front.path_width)).data();
      for (Index row = 0; row < width; row += tile_size, values += 3 * tile_size)
        Eigen::Matrix<double, tile_size, 3>::Map(values) = x.block<tile_size, 3>(row, 3 * (k - first));
    }
    if (front.parent == none) continue;
    Load& above = opened(front.parent);
    const Index sides = 3 * (end - first);
    for (Index from = width; const int row : plan.parent_rows(front))
      above.x.row(row).segment(3 * (first - above.first), sides) = x.row(from++).head(sides);
  }
}

Matrix3 Cholesky::inverse_block(const InverseColumns& rows, const InverseColumns& columns) const {
  // Two paths share their ends, from the front where they meet.
  int meeting = std::min(rows.front, columns.front);
  for (int other = std::max(rows.front, columns.front); meeting != other;) {
    meeting = plan_->fronts[meeting].parent;
    if (meeting == none) return Matrix3::Zero();
    if (meeting > other) std::swap(meeting, other);
  }
  const auto shared = static_cast<Index>(plan_->fronts[meeting].path_width);
  return Matrix3::Map(
      triple_products(rows.values.tail(3 * shared).data(), columns.values.tail(3 * shared).data(), shared)
          .data());
}

double Cholesky::solve_cost() const {
  // A solve does four operations for each entry. It is bound by memory, so each counts as five of dense
  // algebra.
  return 4 * 5 * static_cast<double>(plan_->value_count + 1);
}

}  // namespace slipstick
