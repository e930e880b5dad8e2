// A cheap local model of a Shell's forces. The membrane is exact. Bending uses a constant matrix, as in
// Bergou et al. (2006), which is exact for a sheet that is flat at rest and does not stretch. Here that
// matrix comes from the shell's own bending element.

#include <map>

#include "fem/cloth/shell.h"

namespace slipstick {
namespace {

/// Entries below this part of their row's diagonal are round-off.
constexpr double least_stencil_share = 1e-9;

/// A row, and those of its columns that it is most strongly coupled with and that have no group yet.
std::vector<int> take_group(const HingeMatrix& matrix, int row, std::vector<bool>& is_taken) {
  std::vector<std::pair<double, int>> others;
  for (HingeMatrix::InnerIterator entry(matrix, row); entry; ++entry) {
    if (entry.col() != row && !is_taken[entry.col()])
      others.emplace_back(-std::abs(entry.value()), entry.col());
  }
  std::ranges::sort(others);
  std::vector<int> rows{row};
  for (const auto& [strength, other] : others) {
    if (rows.size() < QuickStencil::group_size) rows.push_back(other);
  }
  for (const int member : rows) is_taken[member] = true;
  return rows;
}

QuickStencil stencil_of(const HingeMatrix& matrix, int first_node) {
  QuickStencil stencil;
  std::vector<bool> is_taken(matrix.rows(), false);
  for (int row = 0; row < matrix.rows(); ++row) {
    if (is_taken[row]) continue;
    QuickStencil::Group& group = stencil.groups.emplace_back();
    group.rows.fill(first_node + row);
    std::map<int, std::array<float, QuickStencil::group_size>> columns;
    for (std::size_t k = 0; const int member : take_group(matrix, row, is_taken)) {
      const double least = least_stencil_share * matrix.coeff(member, member);
      for (HingeMatrix::InnerIterator entry(matrix, member); entry; ++entry) {
        if (std::abs(entry.value()) > least)
          columns[static_cast<int>(entry.col())][k] = static_cast<float>(entry.value());
      }
      group.rows[k++] = first_node + member;
    }
    for (const auto& [column, weights] : columns) {
      stencil.columns.push_back(first_node + column);
      stencil.weights.push_back(weights);
    }
    stencil.columns.resize(stencil.columns.size() + columns.size() % 2, first_node + row);
    stencil.weights.resize(stencil.columns.size());
    group.end = static_cast<int>(stencil.columns.size());
  }
  return stencil;
}

}  // namespace

void Shell::prepare_nearby(const HingeMatrix& flat_bending) {
  for (const Chart& chart : charts_)
    unit_length_ += std::sqrt(area_of(chart)) / static_cast<double>(charts_.size());
  for (const TriangleBatch& batch : batches_) {
    QuickTriangles& quick = quick_triangles_.emplace_back(QuickTriangles{.nodes = batch.nodes});
    using All = Eigen::Array<double, 6 * batch_size, 1>;
    Eigen::ArrayXf::Map(quick.stiffness[0].data(), All::SizeAtCompileTime) =
        (std::pow(unit_length_, 3) * All::Map(batch.stiffness.values.data())).cast<float>();
  }
  quick_bending_ = stencil_of(flat_bending, first_node_);
}

QuickChange Shell::nearby(const Points& displacement, const StrainHistory& history, double gain) const {
  const Evaluation& now = stretch(displacement, history);
  std::vector<QuickShape> shapes(batches_.size());
  for_each_index(shapes.size(), 32, [&](std::size_t b) {
    const auto convert = [](const double* from, double factor, auto& rows) {
      for (std::array<float, batch_size>& row : rows) {
        for (std::size_t e = 0; e < batch_size; ++e) row[e] = static_cast<float>(factor * from[e]);
        from += batch_size;
      }
    };
    convert(now.triangles[b].edges.values.data(), 1 / unit_length_, shapes[b].edges);
    convert(now.triangles[b].tension.values.data(), unit_length_, shapes[b].tension);
  });
  const QuickScales scales{static_cast<float>(history.span / unit_length_),
                           static_cast<float>(1 + now.viscosity), static_cast<float>(gain)};
  const auto bending_gain = static_cast<float>(gain * history.span * (1 + now.viscosity));
  return [this, shapes = std::move(shapes), scales, bending_gain](const Quads& moves, Quads& sums) {
    for_each_batch([&](std::size_t b) {
      add_membrane_change(quick_triangles_[b], shapes[b], scales, moves.data(), sums.data());
    });
    for_each_range(std::ssize(quick_bending_.groups), quads_per_range / QuickStencil::group_size,
                   [&](Index begin, Index end) {
                     add_stencil_product(quick_bending_, begin, end, bending_gain, moves.data(), sums.data());
                   });
  };
}

}  // namespace slipstick
