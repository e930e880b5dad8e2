#pragma once

#include "src/step/integrator.h"

// A body's motion against its support, by which the outcome is judged. docs/results.md gives the rules.
namespace slipstick {

/// Finds each body's support among the things that it touches in one step.
class Supports {
 public:
  /// `slip` is how far the contact has slipped in the step, m.
  void add(const ActiveContact& contact, double slip);

  /// Moves the footings on by that step, which ends at the displacement `end`, in all but their rotation.
  void book(const Model& model, const State& state, const StepTimes& times, const Points& end,
            std::vector<Footing>& footings) const;

 private:
  /// Sums over the contacts that one obstacle or body has with a body.
  struct Bearing {
    int body;
    int obstacle;
    int other_body;
    Vector3 force = Vector3::Zero();
    Vector3 push = Vector3::Zero();  ///< The normal part of that force.
    double pressure = 0;             ///< The sizes of the normal forces.
    double weighted_slip = 0;
  };

  void add_side(const ActiveContact& contact, double slip, int body, int other_body, double sign);

  static Vector3 normal_at_start(const Model& model, const State& state, const StepTimes& times,
                                 const Points& end, const Bearing& support);

  std::vector<Bearing> bearings_;
};

/// Moves the footings' rotations on to the state's displacement.
void follow_rotations(const Model& model, State& state);

/// Whether a pin holds some of a body's vertices along all axes, so that it cannot fall over or roll.
bool is_pinned(const Model& model, const State& state, int body);

/// Whether such a pin also keeps still. The body then needs no other support.
bool is_clamped(const Model& model, const State& state, int body);

/// Whether it is pinned, or a rigid body that follows a motion.
bool is_guided(const Model& model, const State& state, int body);

/// How far a body with this best-fit `rotation` has tipped against its support, rad.
double support_tilt(const Model& model, const State& state, const Body& body, const Matrix3& rotation);

}  // namespace slipstick
