#pragma once

#include <set>

#include "contact/detection/candidate.h"
#include "src/step/state.h"

namespace slipstick {

/// One of the scene's friction coefficients.
struct FrictionChoice {
  int pair = nobody;  ///< Among `contact.pairs`, or else it is the general one.
  bool at_rest = true;

  const Friction& of(const ContactSpec& contact) const {
    return pair == nobody ? contact.friction : contact.pairs[pair].friction;
  }

  /// Coulomb's coefficient.
  double in(const ContactSpec& contact) const { return at_rest ? of(contact).at_rest : of(contact).slipping; }

  /// Its place in `FrictionStates`.
  std::size_t law_number() const { return pair == nobody ? 0 : pair + 1; }
};

/// Among `contact.pairs`, or nobody.
int pair_of(const ContactSpec& contact, const ContactSite& site);

/// Chooses each contact's coefficient before a step, from what the contacts did in the last one.
///
/// A contact slides steadily, and has kinetic friction however slow it is, if its two
/// bodies are in gross slip, or if it has slid far by itself. Not every slip will do: the rim of a patch that
/// sticks creeps under a growing load, and kinetic friction there would lower the force at which the patch
/// lets go.
class FrictionChooser {
 public:
  /// If `is_exacting`, it tells static from kinetic friction even where they are equal, as a derivative must.
  FrictionChooser(const Model& model, const State& state, bool is_exacting);

  /// `start_velocity` is the relative one.
  FrictionChoice choose(const Candidate& candidate, const Vector3& start_velocity) const;

 private:
  const Model& model_;
  const State& state_;
  bool tells_apart_;
  std::set<ContactSite::Partners> in_gross_slip_;
};

}  // namespace slipstick
