#pragma once

#include <cmath>
#include <vector>

#include "contact/solvers/energy_search.h"

namespace slipstick {

/// Semismooth Newton on g(v) = Jᵀ Π(c − ρu): the augmented Lagrangian of Alart and Curnier (1991) about a
/// centre c. Moving the centre to the latest impulses is a proximal-point iteration (Rockafellar 1976), whose
/// limit obeys the friction law exactly. One loop serves elasticity and contact.
///
/// While ρ is small or the elements are far from linear, its line search lowers the step's energy. Under a
/// large ρ friction is too far from having an energy, and it lowers the imbalance instead.
class AugmentedNewton {
 public:
  /// `stiffness` is the first ρ, over each contact's mass in the system.
  AugmentedNewton(ContactSystem& system, PrimalDual start, double stiffness, double tolerance);

  /// Costs at most one new matrix. False if it cannot move.
  bool step();

  const PrimalDual& iterate() const { return now_.iterate; }
  double stiffness() const { return stiffness_; }

  // These four describe the latest step's iterate.

  double residual() const { return residual_; }

  /// The part of the residual that only a move of the centre can remove.
  double law_error() const { return law_error_; }

  /// Whether it is so near the solution about its centre that the next step will move the centre.
  bool is_settled() const { return is_settled_; }

  /// Whether the linear model of g was poor, so that contact is not all that is left to solve.
  bool is_nonlinear() const { return search_.is_nonlinear(); }

 private:
  struct Point {
    PrimalDual iterate;
    Vector imbalance;  ///< g
    Vector trials;     ///< c − ρu. It is updated by increments, since a large ρ would amplify round-off in u.
    Vector unbalanced;  ///< g − Jᵀr
  };

  /// The contact law, linearised for one step.
  struct Model {
    std::vector<Matrix3> blocks;
    Vector impulses;    ///< What it gives at the present velocity.
    Vector unbalanced;  ///< g − Jᵀ times those.
  };

  void project(Point& point) const;
  Point moved(const Vector& change);
  void set_centre(Vector centre);
  bool descends_on_energy() const;
  std::vector<Matrix3> slopes(const Vector& trials) const;
  Model model_at_centre() const;
  std::optional<Vector> direction(const Model& model);
  void predict_friction(const Model& model, const Vector& relative_change);
  Point search_imbalance(const Vector& change);
  double contact_slope(const Vector& relative_change, double length) const;
  Point search_energy(const Vector& change, const Vector& relative_change);
  void assess();
  void steer();

  ContactSystem& system_;
  const Frictions& friction_;
  double tolerance_;
  double stiffness_;
  Point now_;
  Point at_centre_;  ///< As it stood when the centre was set.
  Vector centre_;
  Vector weights_;                    ///< ρ
  Eigen::Matrix2Xd friction_shares_;  ///< The friction that the latest step predicted, over its bound.
  std::vector<double> merits_;        ///< Of the latest iterates, while the search lowers the imbalance.
  EnergySearch search_;
  double residual_ = INFINITY;
  double law_error_ = INFINITY;
  double last_law_error_ = INFINITY;  ///< At the latest move of the centre.
  int steps_at_centre_ = 0;
  int steps_to_settle_ = 0;  ///< About this centre. Zero until it has settled.
  bool is_settled_ = false;
};

}  // namespace slipstick
