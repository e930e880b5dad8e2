#include "src/step/discrete_gradient.h"

#include <algorithm>

namespace slipstick {
namespace {

/// While a step changes the strain by much less than this, a goes to zero. It would be round-off over
/// round-off there, and the energy that it restores is of third order in that change.
constexpr double least_strain_change = 1e-4;

/// Central differences move a node by this part of an element, or change a strain as much, which balances
/// their two errors.
constexpr double nudge = 2e-5;

std::span<const double> view(const Vector& values) {
  return {values.data(), static_cast<std::size_t>(values.size())};
}
std::span<double> view(Vector& values) { return {values.data(), static_cast<std::size_t>(values.size())}; }

}  // namespace

DiscreteGradient::DiscreteGradient(const Body& body, const ElasticTerm& elements, const Points& start,
                                   double span, const InternalVariables* internal)
    : body_(body),
      elements_(elements),
      start_shape_(start),
      span_(span),
      internal_(internal),
      is_damped_(body.stiffness_damping > 0 || &elements != body.elements.get()),
      start_(strained(start)) {
  const Index nodes = body.first_node + body.node_count;
  Points gradient(3, nodes);
  body.part(gradient).setZero();
  elements.add_stress_gradient(start, view(start_.stress), gradient);
  start_gradient_ = body.part(gradient);
  Vector stiffness(nodes);
  body.part(stiffness).setZero();
  elements.add_nodal_stiffness(stiffness);
  least_work_ = body.part(stiffness).sum() * std::pow(least_strain_change * body.element_size, 2);
}

Vector DiscreteGradient::stress_at(const Vector& strain, const Vector* base) const {
  Vector stress(strain.size());
  elements_.conjugate_stress(view(strain),
                             {base != nullptr ? view(*base) : std::span<const double>(), span_, internal_},
                             view(stress));
  return stress;
}

DiscreteGradient::Strained DiscreteGradient::strained(const Points& displacement) const {
  Strained now{.strain = Vector(elements_.strain_size())};
  now.energy = elements_.measure(displacement, {.internal = internal_}, view(now.strain)).elastic;
  now.stress = stress_at(now.strain, nullptr);
  return now;
}

DiscreteGradient::Step DiscreteGradient::step_to(const Points& end) const {
  Step step{strained(end)};
  const Vector change = step.end.strain - start_.strain;
  const Vector rise = step.end.stress - start_.stress;
  const double missing =
      2 * (step.end.energy - start_.energy) - (start_.stress + step.end.stress).dot(change);
  step.work = rise.dot(change) + least_work_;
  // Only an energy that is far from convex along the step would take the stress beyond its two ends.
  step.blend = std::abs(missing) < step.work ? missing / step.work : 0;
  step.total = is_damped_ ? stress_at(step.end.strain, &start_.strain) : step.end.stress;
  step.middle = start_.stress + step.total + step.blend * rise;
  return step;
}

void DiscreteGradient::add_correction(const Points& end, Points& gradient) const {
  Step step = step_to(end);
  Points middle(3, end.cols());
  body_.part(middle) = (body_.part(start_shape_) + body_.part(end)) / 2;
  elements_.add_stress_gradient(middle, view(step.middle), gradient);
  step.total = -step.total;
  elements_.add_stress_gradient(end, view(step.total), gradient);
  body_.part(gradient) -= start_gradient_;
}

void DiscreteGradient::pull(const Points& end, const Points& weights, Points& by_start,
                            Points& by_end) const {
  Points move = weights.colwise() - weights.col(body_.first_node);
  const double reach = body_.part(move).cwiseAbs().maxCoeff() / (nudge * body_.element_size);
  if (!(reach > 0)) return;
  move /= reach;
  const Points middle = (start_shape_ + end) / 2;
  const Step step = step_to(end);

  // The parts that come from B at fixed stresses.
  const auto geometric = [&](const Points& shape, const Vector& stress) -> Points {
    Points difference = Points::Zero(3, end.cols());
    elements_.add_stress_gradient(shape - move, view(stress), difference);
    difference = -difference;
    elements_.add_stress_gradient(shape + move, view(stress), difference);
    return reach / 2 * difference;
  };
  const Points by_middle = geometric(middle, step.middle) / 2;
  by_start += by_middle - geometric(start_shape_, start_.stress);
  by_end += by_middle - geometric(end, step.total);

  // The parts that come from the stresses. The weights change the strain by B times themselves.
  const auto strain_rate = [&](const Points& shape) -> Vector {
    Vector ahead(elements_.strain_size());
    Vector behind(ahead.size());
    elements_.measure(shape + move, {}, view(ahead));
    elements_.measure(shape - move, {}, view(behind));
    return reach / 2 * (ahead - behind);
  };
  const Vector at_middle = strain_rate(middle);
  const Vector at_end = strain_rate(end);
  const auto stiffness_times = [&](const Vector& strain, const Vector& direction) -> Vector {
    const double length = std::min(1 / reach, nudge / direction.lpNorm<Eigen::Infinity>());
    return (stress_at(strain + length * direction, nullptr) -
            stress_at(strain - length * direction, nullptr)) /
           (2 * length);
  };
  const double a = step.blend;
  const Vector change = step.end.strain - start_.strain;
  const Vector rise = step.end.stress - start_.stress;
  const double by_blend = a != 0 ? at_middle.dot(rise) / step.work : 0;
  Vector by_start_strain =
      stiffness_times(start_.strain, (1 - a) * (at_middle - by_blend * change) - strain_rate(start_shape_)) +
      by_blend * (1 + a) * rise;
  Vector by_end_strain =
      stiffness_times(step.end.strain, (1 + a) * (at_middle - by_blend * change) - at_end) +
      by_blend * (1 - a) * rise;
  if (is_damped_) {
    const Vector base = step.end.strain - (at_middle - at_end) / reach;
    const Vector viscous = reach * (stress_at(step.end.strain, &base) - step.end.stress);
    by_start_strain -= viscous;
    by_end_strain += viscous;
  }
  elements_.add_stress_gradient(start_shape_, view(by_start_strain), by_start);
  elements_.add_stress_gradient(end, view(by_end_strain), by_end);
}

std::vector<DiscreteGradient> discrete_gradients(const Discretisation& mesh, const Points& start, double span,
                                                 const Internals& internal) {
  std::vector<DiscreteGradient> all;
  for (const Body& body : mesh.bodies) {
    if (body.is_objective && body.element_count() > 0)
      all.emplace_back(body, *body.elements, start, span,
                       SceneHistory{.internal = &internal}.of(body).internal);
  }
  return all;
}

}  // namespace slipstick
