#pragma once

#include "contact/solvers/penalty.h"
#include "fem/linear/coarse_space.h"

namespace slipstick {

/// An approximate inverse of the tangent with the penalties, which assembles neither. It is the sum of the
/// inverse 3 × 3 diagonal blocks and, if it has one, of a coarse correction.
class TwoLevelPreconditioner {
 public:
  /// Masses and stiffnesses are multiplied by `per_mass`, as in `QuickPenalties`.
  TwoLevelPreconditioner(MomentumBalance& balance, double per_mass)
      : balance_(balance), per_mass_(per_mass) {}

  /// Call it before `set_bodies`, with all the penalties. They must outlive it.
  void add_coarse_level(std::span<const Penalty> penalties);

  void set_bodies(const BlockDiagonal& diagonal, const Vector& velocity);

  // To follow the penalties: add each, and invert. Penalties that share no node may be added at
  // the same time.
  void add_penalty(const Penalty& penalty, const Vector& velocity);
  void invert();

  /// The same for the coarse level, if that is due. It is due again after `uses` products.
  void follow_coarsely(const Vector& velocity, int uses);

  void apply(const Quads& values, Quads& product);

 private:
  using Quad = Eigen::Vector4f;

  /// A symmetric 3 × 3 matrix.
  struct Block {
    Quad x = Quad::Zero();
    Quad y = Quad::Zero();
    Quad z = Quad::Zero();
  };

  /// What a node's entry of `inverse_` holds. Most nodes have no penalty, and keep theirs.
  enum class Entry : std::uint8_t { outdated, lacks_penalties, inverse_without_penalties };

  MomentumBalance& balance_;
  double per_mass_;
  int nodes_ = 0;  ///< The blocks after theirs stand for one axis each.
  std::vector<Block> diagonal_;
  std::vector<Block> penalty_sums_;  ///< Zero after each inversion.
  std::vector<Block> inverse_;
  std::vector<Entry> entries_;
  std::span<const Penalty> coarse_penalties_;
  std::optional<CoarseSpace> coarse_;
  bool is_factored_ = false;
  int uses_left_ = 0;  ///< Before the coarse level is factored again.
};

}  // namespace slipstick
