#include "src/step/derived_state.h"

#include "src/model/node_sums.h"
#include "src/step/forces.h"
#include "src/step/integrator.h"
#include "src/step/loads.h"

namespace slipstick {

double kinetic_energy(const Discretisation& mesh, const Points& velocity) {
  return sum_over_ranges(mesh.node_count(), nodes_in_range, [&](Index begin, Index end) {
    const Index count = end - begin;
    return velocity.middleCols(begin, count).colwise().squaredNorm().dot(mesh.mass.segment(begin, count)) / 2;
  });
}

void update_forces(const Model& model, State& state) {
  const Loads loads(model, *state.mesh, state.time);
  state.applied_force = loads.dead(state.controls);
  loads.add_followers(state.displacement, state.velocity, state.applied_force);
  if (model.time.integrator == Integrator::newmark) update_acceleration(state);
}

void update_derived(const Model& model, State& state) {
  const Discretisation& mesh = *state.mesh;
  if (model.time.is_static()) state.velocity.setZero();
  state.strain.resize(mesh.strain_size);
  state.energy.elastic =
      state.energy.compression + measure_potentials(mesh, without_translation(mesh, state.displacement),
                                                    {.internal = &state.internal}, state.strain)
                                     .elastic;
  state.previous_strain = state.strain;
  if (state.previous_displacement != state.displacement)
    measure_potentials(mesh, without_translation(mesh, state.previous_displacement), {},
                       state.previous_strain);
  state.energy.kinetic = kinetic_energy(mesh, state.velocity);
  update_forces(model, state);
}

}  // namespace slipstick
