#include "src/step/step_laws.h"

#include <fmt/format.h>
#include <slipstick/errors.h>

#include <Eigen/Geometry>
#include <map>

#include "src/model/overlap.h"
#include "src/step/contact_sites.h"
#include "src/step/friction_state.h"

namespace slipstick {
namespace {

/// A slip of this part of an element in one step stands for none. No penalty is stiff enough to feel it.
constexpr double still_slip = 1e-20;

// What solvers take for μ where they need a plain cone, as for a start, lies between these.
constexpr double least_estimate = 1e-3;
constexpr double greatest_estimate = 10;

/// A contact bears its nodes alone if others add less than this part to its pressure.
constexpr double lone_pressure_share = 1e-9;

using PairKey = std::array<int, 3>;

PairKey key_of_pair(const ContactSite& site) {
  return {site.obstacle(), std::min(site.body, site.other_body), std::max(site.body, site.other_body)};
}

/// Takes vectors at a node of a surface from where they were placed to where they are, up to a factor.
Matrix3 surface_turn(const State& state, int node) {
  const Discretisation& mesh = *state.mesh;
  Matrix3 sum = Matrix3::Zero();
  for (const Triangle& face : faces_around(mesh, node)) {
    const auto frame_of = [&](const Matrix3& corners) {
      Matrix3 frame = corners.colwise() - corners.col(0);
      const Vector3 normal = frame.col(1).cross(frame.col(2));
      frame.col(0) = normal / std::sqrt(normal.norm());
      return frame;
    };
    const Matrix3 rest = mesh.rest(Eigen::indexing::all, face);
    sum += frame_of(rest + state.displacement(Eigen::indexing::all, face)) * frame_of(rest).inverse();
  }
  return sum;
}

}  // namespace

EllipticCone elliptic_cone(const Anisotropy& anisotropy, const LawSetting& setting, const Matrix3& frame) {
  return {anisotropy.ellipse, frame.transpose() * (setting.turn * anisotropy.direction).normalized()};
}

StepLaws::StepLaws(const Model& model, const State& state, const StepTimes& times)
    : model_(model), state_(state), times_(times), is_needed_(!model.contact.is_coulomb()) {}

Matrix3 StepLaws::turn_of(const Anisotropy& anisotropy, const ContactSite& site) const {
  if (site.obstacle() != nobody) return model_.obstacles[site.obstacle()].motion.at(times_.end_time).rotation;
  const int second = anisotropy.second != nobody ? anisotropy.second : std::max(site.body, site.other_body);
  if (state_.mesh->surfaces.parts[second].rigid != nobody)
    return best_fit_rotation(*state_.mesh, state_.mesh->bodies[second], state_.displacement);
  const double own_side = second == site.other_body ? -1 : 1;
  Matrix3 turn = Matrix3::Zero();
  site.for_each_share([&](int node, double share, double side) {
    if (side == own_side) turn -= side * share * surface_turn(state_, node);
  });
  return turn;
}

SlipScale StepLaws::scale_of(const FrictionChoice& choice, const ActiveContact* before,
                             const ContactSite& site) const {
  const Discretisation& mesh = *state_.mesh;
  const bool is_continued = continues_step(state_, times_);
  double kept = 0;
  if (choice.of(model_.contact).initial_state()) {
    const Vector& states =
        (is_continued ? state_.previous_friction_states : state_.friction_states)[choice.law_number()];
    for_each_keeper(mesh, site, [&](int node, double share) { kept += share * states[node]; });
  }
  const double span = times_.move_span();
  return {.base = {.speed = is_continued && before != nullptr ? before->slip_speed : 0,
                   .pressure = 0,
                   .position = site.lever ? site.lever->middle : site.place(mesh.rest, state_.displacement),
                   .time = times_.end_time,
                   .step = times_.step,
                   .state = kept},
          .speed_factor = span / times_.step,
          .pressure_per_impulse = 0,
          .still_speed = still_slip * mesh.bodies[site.body].element_size / span};
}

void StepLaws::add(const Candidate& candidate, const Matrix3& frame, const FrictionChoice& choice,
                   const Vector3& start_velocity) {
  const Friction& friction = choice.of(model_.contact);
  Entry& entry = entries_.emplace_back(Entry{&candidate, &friction});
  if (friction.anisotropy) {
    entry.turn = turn_of(*friction.anisotropy, candidate.site);
    entry.law =
        std::make_shared<EllipticCone>(elliptic_cone(*friction.anisotropy, {.turn = entry.turn}, frame));
  }
  if (!friction.law) return;
  const ActiveContact* before = find_contact(state_.contacts, candidate.site.key, candidate.normal);
  const SlipScale scale = scale_of(choice, before, candidate.site);
  if (const ContactSite& site = candidate.site; site.is_of_kind(Lever::Kind::between_shapes)) {
    entry.gauges.push_back({site.nodes[0], 1, shape_area(*state_.mesh, site)});
  } else {
    site.for_each_share([&](int node, double share, double side) {
      entry.gauges.push_back({node, share, contact_area(state_, node, side * candidate.normal)});
    });
  }
  entry.speed = before != nullptr && before->slip_speed >= 0
                    ? (before->slip_speed - scale.base.speed) / scale.speed_factor
                    : (frame.rightCols<2>().transpose() * start_velocity).norm();
  auto cone = std::make_shared<VaryingCone>(*friction.law, scale, entry.speed);
  entry.varying = cone.get();
  entry.law = std::move(cone);
}

double StepLaws::normal_impulse(const Entry& entry) const {
  return times_.impulse_span * std::max(0.0, entry.candidate->normal.dot(entry.candidate->force));
}

/// By the nodes that bore a force in the last step, or else by all.
void StepLaws::choose_gauged_sides() {
  const Discretisation& mesh = *state_.mesh;
  std::map<std::pair<PairKey, bool>, std::map<int, double>> areas;
  for (const Entry& entry : entries_) {
    const ContactSite& site = entry.candidate->site;
    if (site.other_body == nobody || site.other_body == site.body || site.is_of_kind(Lever::Kind::on_shape) ||
        site.is_of_kind(Lever::Kind::between_shapes))
      continue;
    for (const auto& [node, share, area] : entry.gauges) {
      if (share >= least_share) areas[{key_of_pair(site), normal_impulse(entry) > 0}][node] = area;
    }
  }
  std::map<PairKey, int> gauged_bodies;
  for (const auto& [which, by_node] : areas) {
    const auto [obstacle, first, second] = which.first;
    double excess = 0;
    for (const auto& [node, area] : by_node) excess += mesh.body_of_node[node] == first ? area : -area;
    gauged_bodies[which.first] = excess <= 0 ? first : second;
  }
  for (Entry& entry : entries_) {
    const ContactSite& site = entry.candidate->site;
    if (const auto gauged = gauged_bodies.find(key_of_pair(site)); gauged != gauged_bodies.end())
      std::erase_if(entry.gauges,
                    [&](const Gauge& gauge) { return mesh.body_of_node[gauge.node] != gauged->second; });
    for (Gauge& gauge : entry.gauges) gauge.area *= site.other_body == site.body ? 2 : 1;
  }
}

void StepLaws::attach(Contacts& contacts) {
  choose_gauged_sides();
  for (Index i = 0; const Entry& entry : entries_) {
    contacts.laws.push_back(entry.law);
    if (const auto& anisotropy = entry.friction->anisotropy)
      contacts.friction[i] =
          std::max((anisotropy->ellipse.along + anisotropy->ellipse.across) / 2, least_estimate);
    ++i;
  }
  catch_up(contacts);
}

void StepLaws::catch_up(Contacts& contacts) {
  std::map<std::pair<PairKey, int>, double> impulses;
  for (const Entry& entry : entries_) {
    for (const Gauge& gauge : entry.gauges)
      impulses[{key_of_pair(entry.candidate->site), gauge.node}] += gauge.share * normal_impulse(entry);
  }
  for (Index i = 0; i < std::ssize(entries_); ++i) {
    const Entry& entry = entries_[i];
    if (entry.varying == nullptr) continue;
    double pressure = 0;
    double own = 0;
    for (const auto& [node, share, area] : entry.gauges) {
      pressure += share * impulses[{key_of_pair(entry.candidate->site), node}] / (area * times_.impulse_span);
      own += share * share / (area * times_.impulse_span);
    }
    const bool is_alone = pressure <= (1 + lone_pressure_share) * own * normal_impulse(entry);
    entry.varying->scale.base.pressure = is_alone ? 0 : pressure;
    entry.varying->scale.pressure_per_impulse = is_alone ? own : 0;
    entry.varying->guess = entry.speed;
    contacts.friction[i] = std::clamp(entry.varying->coefficient(entry.speed, normal_impulse(entry)),
                                      least_estimate, greatest_estimate);
  }
}

void StepLaws::record(Index i, double speed, ActiveContact& contact) {
  if (!is_needed_ || entries_[i].varying == nullptr) return;
  Entry& entry = entries_[i];
  entry.speed = speed;
  contact.slip_speed += entry.varying->scale.base.speed;
  contact.friction_state =
      entry.friction->law->next_state(entry.varying->scale.at(speed, normal_impulse(entry)));
}

void StepLaws::require_valid() const {
  for (const Entry& entry : entries_) {
    if (entry.varying == nullptr || normal_impulse(entry) == 0) continue;
    const Slip slip = entry.varying->scale.at(entry.speed, normal_impulse(entry));
    const double coefficient = coefficient_after(*entry.friction->law, slip);
    if (coefficient >= 0 && std::isfinite(coefficient)) continue;
    const ContactSite& site = entry.candidate->site;
    throw SimulationError(
        model_.source,
        fmt::format(
            "at t = {:g} s {} gives a friction coefficient of {:.4g} between '{}' and '{}', at ({:.4g}, "
            "{:.4g}, {:.4g}), where slip_speed is {:.4g} m/s and contact_pressure is {:.4g} Pa",
            slip.time, entry.friction->description, coefficient, model_.body(site.body).name,
            partner_name(model_, site), slip.position.x(), slip.position.y(), slip.position.z(), slip.speed,
            slip.pressure),
        "A coefficient must be finite and at least 0. Bound it with min, max or clamp.");
  }
}

LawSetting StepLaws::setting(Index i) const {
  const Entry& entry = entries_[i];
  return {entry.varying != nullptr ? entry.varying->scale : LawSetting().scale, entry.turn};
}

}  // namespace slipstick
