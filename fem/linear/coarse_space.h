#pragma once

#include "fem/assembly/quads.h"
#include "fem/linear/aggregates.h"
#include "fem/linear/cholesky.h"

namespace slipstick {

/// The coarse level of a two-level preconditioner: P (Pᵀ A P)⁻¹ Pᵀ, where P holds the six rigid motions of
/// each aggregate, as in unsmoothed aggregation multigrid. It supplies the smooth motions that 3 × 3 blocks
/// leave to hundreds of iterations.
///
/// A is never assembled. A rigid aggregate strains only the elements on its border, and springs on the links
/// stand in for those, with their nodes' share of A's diagonal.
///
/// The free axes of pins and rigid bodies are kept as they are, six to a block. They follow the nodes, in the
/// unknowns and in the columns of `Quads`.
class CoarseSpace {
 public:
  /// A contact moves a weighted sum of these free nodes, and each of the `axes` by its column of J.
  struct Stencil {
    std::span<const int> nodes;
    std::span<const double> weights;
    std::span<const std::pair<int, Vector3>> axes;  ///< With the numbers of their unknowns.
  };

  /// The aggregates must outlive it. `couplings` are pairs of nodes or axes that contacts may join.
  CoarseSpace(const Aggregates& aggregates, std::span<const Aggregates::Link> couplings, Index axes = 0);

  /// Takes A's diagonal blocks without contacts, and the masses in them, at these places of the free nodes.
  void set_bodies(const Points& places, std::span<const Matrix3> diagonal, const Vector& masses,
                  const Vector& axis_diagonal = {});

  /// Returns to the bodies alone. Then add each closed contact's stiffness, and factor.
  void clear_contacts() { blocks_ = body_blocks_; }
  void add_contact(const Stencil& stencil, const Matrix3& stiffness);

  /// False if round-off spoils it. The correction must then be left out.
  bool factor();

  /// Pᵀ times the first columns of `values`.
  Vector restricted(const Quads& values) const;

  /// (Pᵀ A P)⁻¹ times that.
  Vector solve(const Vector& loads) const { return cholesky_.solve(loads); }

  /// Adds P times a solution.
  void add_motion(const Vector& motions, Quads& values) const;

 private:
  using Block = Eigen::Matrix<double, 6, 6>;

  /// The motion of a point: `weight` times its aggregate's translation, plus the turn times `arm`.
  struct Lever {
    int aggregate;
    double weight;
    Vector3 arm;
  };

  struct Member {
    Eigen::Vector3f arm;
    Index node;
  };

  std::span<const Member> members_of(Index aggregate) const {
    return {members_.data() + aggregates_.starts[aggregate],
            members_.data() + aggregates_.starts[aggregate + 1]};
  }

  /// Adds the energy ½ uᵀ K u of the sum u of these motions, each of another aggregate.
  void add_spring(std::span<const Lever> levers, const Matrix3& stiffness, std::vector<Block>& blocks) const;
  void add_contact_on_axes(std::span<const Lever> levers, std::span<const std::pair<int, Vector3>> axes,
                           const Matrix3& stiffness);
  int block_of(int place) const;
  std::size_t slot_of(int row, int column) const;

  const Aggregates& aggregates_;
  int nodes_;
  Index axes_;
  std::vector<int> starts_;  ///< Of the columns of the lower triangle of blocks.
  std::vector<int> rows_;
  std::vector<Block> body_blocks_;
  std::vector<Block> blocks_;
  Points node_arms_;  ///< From the middle of its aggregate, over that one's radius.
  std::vector<Member> members_;
  Eigen::SparseMatrix<double> lower_;
  Cholesky cholesky_{6};
};

}  // namespace slipstick
