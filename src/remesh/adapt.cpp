#include "src/remesh/adapt.h"

#include "src/remesh/projection.h"
#include "src/remesh/revision.h"
#include "src/remesh/transfer.h"
#include "src/step/derived_state.h"
#include "src/step/initial_state.h"
#include "src/step/integrator.h"

namespace slipstick {
namespace {

/// Each round of cuts takes a tear on by one edge. It may not outrun a wave.
int most_cutting_rounds(const Model& model, const Discretisation& mesh) {
  double edges = 1;
  for (const ClothBody* cloth : mesh.cloths) {
    const ClothSpec& spec = cloth->spec;
    const double edge = spec.remeshing ? 0.7 * spec.remeshing->sizing.finest : cloth->element_size;
    if (spec.tears) edges = std::max(edges, cloth->wave_speed * model.time.step / edge);
  }
  return static_cast<int>(std::min(edges, 12.0));
}

enum class Change : std::uint8_t { remeshing, cut, unprojected_cut };

/// The state on the revision's meshes, with what that takes from the energy booked.
State settle_on(const Model& model, const State& state, const Revision& revision, Change change) {
  const bool was_cut = change != Change::remeshing;
  const Transfer transfer(model, state, revision);
  State next = transfer.state();
  const auto projects = [](const Revision::Sheet& sheet) {
    return sheet.has_changed() && (!sheet.body->spec.remeshing || sheet.body->spec.remeshing->projects);
  };
  // Before the first step, no acceleration has been felt that could jump.
  const Points carried = next.displacement;
  if (change != Change::unprojected_cut && state.step > 0 &&
      std::ranges::any_of(revision.sheets(), projects)) {
    // A long span also smooths the slow bending of coarse faces. What a cut releases is real, and may relax
    // only as far as one step would take it.
    const double step = model.time.step;
    if (was_cut || !project(model, state, transfer, 3 * step, next))
      project(model, state, transfer, step, next);
  }
  next.previous_displacement = next.displacement;
  restart_integrator(next);
  update_derived(model, next);
  EnergyBudget& energy = next.energy;
  const double work = next.applied_force.cwiseProduct(next.displacement - carried).sum();
  energy.external_work += work;
  (was_cut ? energy.tearing_loss : energy.remeshing_loss) +=
      work + (state.energy.kinetic - energy.kinetic) + (state.energy.elastic - energy.elastic);
  return next;
}

}  // namespace

State adapted_start(const Model& model, State placed) {
  Revision revision(model, placed, Revision::Scope::all);
  revision.remesh();
  if (!revision.has_changes()) return placed;
  Notes repeated;
  return initial_state(model, Transfer(model, placed, revision).state().mesh, repeated);
}

std::optional<State> adapt(const Model& model, const State& state, Adaptation& done) {
  std::optional<State> adapted;
  const int rounds = most_cutting_rounds(model, *state.mesh);
  // Nothing is cut in round 0, so that a tear starts on a mesh that was refined for it.
  for (int round = 0;; ++round) {
    const State& now = adapted ? *adapted : state;
    Revision revision(model, now, round == 0 ? Revision::Scope::due : Revision::Scope::tearing);
    if (round > rounds) done.overload = revision.overload();
    if (round > rounds || (round > 0 && !revision.tear())) return adapted;
    if (!revision.remesh()) done.is_capped = true;
    if (!revision.has_changes()) continue;
    State next = settle_on(model, now, revision, round > 0 ? Change::cut : Change::remeshing);
    // A cut releases energy. If a rough projection has made more than there was, its strain would tear on.
    if (now.energy.tearing_loss - next.energy.tearing_loss > now.energy.elastic)
      next = settle_on(model, now, revision, Change::unprojected_cut);
    adapted = std::move(next);
    ++done.changes;
  }
}

}  // namespace slipstick
