#include "src/step/static_scales.h"

#include <algorithm>
#include <cmath>

#include "src/step/loads.h"

namespace slipstick {
namespace {

/// Rigid bodies alone have no stiffness to set the span by. In the usual one, their loads would move them by
/// this many diagonals.
constexpr double rigid_reach = 100;

/// The greatest load on any body, over its mass and its diagonal, 1/s².
double greatest_drive(const Model& model, const State& state, double time) {
  const Discretisation& mesh = *state.mesh;
  const Loads loads(model, mesh, time);
  Points force = loads.dead(state.controls);
  loads.add_followers(state.displacement, state.velocity, force);
  double drive = 0;
  for (const Body& body : mesh.bodies) {
    double load = body.part(force).colwise().norm().sum();
    for (const PinSpec& pin : model.pins)
      load += pin.body == body.number && pin.force ? pin.force(time).norm() : 0;
    if (const int rigid = mesh.surfaces.parts[body.number].rigid;
        rigid != nobody && model.rigids[rigid].torque)
      load += model.rigids[rigid].torque(time).norm() / body.diagonal;
    drive = std::max(drive, load / (body.mass * body.diagonal));
  }
  return drive;
}

}  // namespace

double rounded_span(double span) { return std::exp2(std::floor(std::log2(span))); }

double greatest_stiffness(const Model& model, const State& state, double time) {
  const Discretisation& mesh = *state.mesh;
  double stiffest = 0;
  for (const Body& body : mesh.bodies)
    stiffest = std::max(stiffest, body.part(mesh.stiffness).sum() / body.mass);
  if (stiffest > 0) return stiffest;
  const double drive = greatest_drive(model, state, time);
  return usual_stiffness_ratio / rigid_reach * (drive > 0 ? drive : 1);
}

double span_for_ratio(double stiffness, double ratio) { return rounded_span(std::sqrt(ratio / stiffness)); }

double first_span(const Model& model, const State& state, double time) {
  return std::min(span_for_ratio(greatest_stiffness(model, state, time), usual_stiffness_ratio),
                  span_for_ratio(greatest_drive(model, state, time), first_reach));
}

double body_move(const Body& body, const Points& move) { return body.part(move).colwise().norm().maxCoeff(); }

LargestMove::LargestMove(const Discretisation& mesh, const Points& move) {
  for (const Body& one : mesh.bodies) {
    const double own = body_move(one, move) / one.diagonal;
    if (own < share) continue;
    share = own;
    body = one.number;
  }
}

}  // namespace slipstick
