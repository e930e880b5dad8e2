#pragma once

#include <array>

#include "contact/solvers/sweeper.h"

namespace slipstick {

/// The velocities of rigid bodies, which follow each change of an impulse.
class PushedBodies {
 public:
  /// Whether no contact acts on more than two bodies' worth of unknowns.
  static bool suit(const Contacts& contacts);

  /// The contacts must suit. `mobilities` is the inverse of the diagonal tangent, 1/kg.
  PushedBodies(const Contacts& contacts, const Vector& mobilities, const Vector& velocity);

  /// The block of W between two contacts.
  Matrix3 compliance(Index one, Index other) const;

  Vector3 relative_velocity(Index contact) const;
  void push(Index contact, const Vector3& impulse);
  void push_unknowns(const Vector& impulses);
  Vector velocity() const { return velocity_.head(velocity_.size() - freedoms); }

 private:
  static constexpr int freedoms = 6;

  /// A contact's rows of J, as one dense block for each body.
  struct Rows {
    std::array<Eigen::Matrix<double, freedoms, 3>, 2> blocks;  ///< Transposed.
    Vector3 offset;
    std::array<int, 2> first{};  ///< The unknown at which each block starts.
    int sides = 0;
  };

  std::vector<Rows> rows_;

  // These go on beyond the last unknown, as the block of a body with held axes may.
  Vector mobilities_;
  Vector velocity_;
};

/// Some contacts of rigid bodies, which are solved while the others keep their impulses.
class RigidPatch {
 public:
  RigidPatch(PushedBodies& bodies, const Contacts& contacts, std::vector<Index> members);

  Index size() const { return std::ssize(members_); }

  /// Gauss–Seidel sweeps. True if their change has fallen to the part `gain` of the first one's.
  bool sweep(Index most_sweeps, double gain, Vector& all_impulses);

  /// Newton's method on the dense W of the patch, until the error has fallen to the part `gain`. It knows
  /// only Coulomb's law, and leaves contacts of another as they are.
  void solve_densely(double gain, Vector& all_impulses);

 private:
  Vector gather(const Vector& all_impulses) const;
  void scatter(const Vector& impulses, Vector& all_impulses) const;
  void push(const Vector& changes);

  PushedBodies& bodies_;
  std::vector<Index> members_;
  Frictions friction_;
  Sweeper sweeper_;
};

}  // namespace slipstick
