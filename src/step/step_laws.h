#pragma once

#include "contact/laws/varying_cone.h"
#include "src/step/friction_choice.h"
#include "src/step/integrator.h"

namespace slipstick {

/// What a contact's law depends on, beside the scene's numbers.
struct LawSetting {
  SlipScale scale{.base = {.position = Vector3::Zero()}};  ///< For a `FrictionLaw`.
  Matrix3 turn =
      Matrix3::Identity();  ///< Takes an anisotropy's direction to the world, for slip of the site's body.
};

/// `frame` is the contact's.
EllipticCone elliptic_cone(const Anisotropy& anisotropy, const LawSetting& setting, const Matrix3& frame);

/// The friction laws of one step's contacts, where they are not Coulomb's.
///
/// A contact's pressure is that of the frames: the normal forces on its nodes over their areas. Of two bodies
/// it takes the one with less area in contact, since the other's nodes are only partly covered. The pressure
/// lags where several contacts load a node, because only their sum is determined. So does the `guess` of the
/// speed.
class StepLaws {
 public:
  StepLaws(const Model& model, const State& state, const StepTimes& times);

  /// False if all friction in the scene is Coulomb's.
  bool is_needed() const { return is_needed_; }

  void clear() { entries_.clear(); }

  /// Call it for each contact in turn. The candidate must last. `start_velocity` is the relative one.
  void add(const Candidate& candidate, const Matrix3& frame, const FrictionChoice& choice,
           const Vector3& start_velocity);

  /// Gives the contacts their laws, with the pressures of the candidates' forces.
  void attach(Contacts& contacts);

  /// Notes a solution's ‖uₜ‖ at contact i, which pressed, and gives `contact` its new state.
  void record(Index i, double speed, ActiveContact& contact);

  /// Brings what lags up to the latest record.
  void catch_up(Contacts& contacts);

  /// Throws SimulationError if a coefficient is negative or not finite in the latest record.
  void require_valid() const;

  LawSetting setting(Index i) const;

 private:
  /// One of the nodes at which a contact's pressure is read.
  struct Gauge {
    int node;
    double share;
    double area;  ///< m²
  };

  struct Entry {
    const Candidate* candidate;
    const Friction* friction;
    std::shared_ptr<const ContactLaw> law;
    VaryingCone* varying = nullptr;  ///< The same, if it is one.
    Matrix3 turn = Matrix3::Identity();
    std::vector<Gauge> gauges;
    double speed = 0;
  };

  Matrix3 turn_of(const Anisotropy& anisotropy, const ContactSite& site) const;
  SlipScale scale_of(const FrictionChoice& choice, const ActiveContact* before,
                     const ContactSite& site) const;
  void choose_gauged_sides();
  double normal_impulse(const Entry& entry) const;

  const Model& model_;
  const State& state_;
  const StepTimes& times_;
  bool is_needed_;
  std::vector<Entry> entries_;
};

}  // namespace slipstick
