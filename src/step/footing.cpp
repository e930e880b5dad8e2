#include "src/step/footing.h"

#include <Eigen/Geometry>
#include <utility>

#include "geometry/calculus/rotation.h"

namespace slipstick {
namespace {

/// Something bears a body if it pushes upwards with this part of the body's weight, or along a normal with
/// this upward part.
constexpr double least_upward_share = 0.05;

// A part of a body is round if it passes two tests. Its centre's height changes by less than the first value
// while it turns by the second either way.
constexpr double round_height_change = 0.17;
constexpr double height_window = 45 * degree;

// And its lowest point moves on by the first part of that height while it turns by the second value, either
// way. So a prism of six sides rolls, and one of five tips. The third value takes it off a flat face.
constexpr double round_travel = 0.4;
constexpr double travel_window = 65 * degree;
constexpr double off_face = 2 * degree;

/// A smaller turn in one step is vibration, and not worth the test for roundness, rad.
constexpr double least_turn = 1e-7;

/// A round body rolls on through a hop between its facets, if it turns by less than this in the air.
constexpr double longest_hop = 180 * degree;

/// A base is level to within this part of the body's diagonal.
constexpr double level_share = 1e-3;

/// A base lies on its support to within this angle.
constexpr double seated_angle = 1 * degree;

Vector3 upwards(const Model& model, const Body& body, double time) {
  const Vector3 gravity = model.gravity(time);
  return gravity.isZero(0) ? body.up : Vector3(-gravity.normalized());
}

/// `down` and `axis` are unit vectors at a right angle, in the body's axes as placed.
bool is_round(const Body& body, const Vector3& down, const Vector3& axis) {
  constexpr std::array angles{-travel_window, -off_face,          off_face,          travel_window,
                              -height_window, -height_window / 2, height_window / 2, height_window};
  const Vector3 ahead = axis.cross(down);
  const Points& points = body.outline();
  Eigen::Matrix2Xd outline(2, points.cols());
  for (Index i = 0; i < outline.cols(); ++i) {
    const Vector3 arm = points.col(i) - body.centre;
    outline.col(i) << down.dot(arm), ahead.dot(arm);
  }
  Eigen::Vector<double, angles.size()> heights;
  std::array<Index, angles.size()> lowest{};
  for (Index k = 0; k < heights.size(); ++k)
    heights[k] =
        (std::cos(angles[k]) * outline.row(0) + std::sin(angles[k]) * outline.row(1)).maxCoeff(&lowest[k]);
  const auto travel = [&](int from, int to) {
    return (outline.col(lowest[from]) - outline.col(lowest[to])).norm();
  };
  return std::min(travel(0, 1), travel(2, 3)) > round_travel * heights[1] &&
         std::min(heights.tail<4>().minCoeff(), heights[1]) >
             (1 - round_height_change) * std::max(heights.tail<4>().maxCoeff(), heights[1]);
}

/// Whether its lowest vertices, as it was placed, surround the point below its centre.
bool has_level_base(const Body& body) {
  const Points arms = body.outline().colwise() - body.centre;
  const Eigen::RowVectorXd heights = body.up.transpose() * arms;
  const auto is_lowest = (heights.array() < heights.minCoeff() + level_share * body.diagonal).eval();
  constexpr int directions = 16;
  for (int k = 0; k < directions; ++k) {
    const Vector3 outwards =
        Eigen::AngleAxisd(360 * degree * k / directions, body.up) * body.up.unitOrthogonal();
    if (!(is_lowest && (outwards.transpose() * arms).array() > level_share * body.diagonal).any())
      return false;
  }
  return true;
}

/// A body that first met a slope with an edge may then sit down on its own base. It stands on that from then
/// on.
void reseat(const Body& body, Footing& footing) {
  if (!footing.first_normal.isZero(0) && angle_between(footing.first_normal, body.up) > seated_angle &&
      angle_between(footing.rotation * body.up, footing.normal) < seated_angle && has_level_base(body))
    footing.first_normal = body.up;
}

/// The turn of a rigid body in the last step, if it may be too great to tell from its two poses.
std::optional<Vector3> fast_turn(const Model& model, const State& state, const Body& body) {
  constexpr double least_fast_turn = 120 * degree;
  const int number = state.mesh->surfaces.parts[body.number].rigid;
  if (number == nobody) return std::nullopt;
  const RigidBody& rigid = *state.mesh->rigids[number];
  const TetVertices move =
      rigid.frame.part(state.displacement) - rigid.frame.part(state.previous_displacement);
  const Vector3 turn =
      model.time.step / state.previous_step * rigid.pose(state.displacement).twist_of(move).angular;
  return turn.norm() > least_fast_turn ? std::optional(turn) : std::nullopt;
}

template <class Test>
bool has_pin(const Model& model, const State& state, int body, const Test& test) {
  for (std::size_t p = 0; p < model.pins.size(); ++p) {
    const PinSpec& pin = model.pins[p];
    if (state.pin_holds[p] && pin.body == body && !pin.has_loose_axis() && test(pin, p)) return true;
  }
  return false;
}

}  // namespace

bool is_pinned(const Model& model, const State& state, int body) {
  return has_pin(model, state, body, [](const PinSpec& /*pin*/, std::size_t /*number*/) { return true; });
}

bool is_guided(const Model& model, const State& state, int body) {
  return is_pinned(model, state, body) || state.mesh->surfaces.is_driven(body);
}

bool is_clamped(const Model& model, const State& state, int body) {
  return has_pin(model, state, body, [&](const PinSpec& pin, std::size_t number) {
    return !pin.motion.moves() && pin.carrier == nobody && std::ranges::count(pin.axes, Hold::tied) == 0 &&
           !state.controls.pin_targets.contains(number);
  });
}

void Supports::add_side(const ActiveContact& contact, double slip, int body, int other_body, double sign) {
  const int obstacle = contact.site.obstacle();
  // Contacts come sorted, so the latest entries are the likeliest.
  const auto known = std::find_if(bearings_.rbegin(), bearings_.rend(), [&](const Bearing& one) {
    return one.body == body && one.obstacle == obstacle && one.other_body == other_body;
  });
  Bearing& bearing =
      known != bearings_.rend() ? *known : bearings_.emplace_back(Bearing{body, obstacle, other_body});
  const double pressure = contact.normal.dot(contact.force);
  bearing.force += sign * contact.force;
  bearing.push += sign * pressure * contact.normal;
  bearing.pressure += pressure;
  bearing.weighted_slip += pressure * slip;
}

void Supports::add(const ActiveContact& contact, double slip) {
  const ContactSite& site = contact.site;
  if (site.body == site.other_body) return;
  add_side(contact, slip, site.body, site.other_body, 1);
  if (site.other_body != nobody) add_side(contact, slip, site.other_body, site.body, -1);
}

// A ramp that tilts has turned its normal within the step, and a roller that spins has not. The body tells
// which.
Vector3 Supports::normal_at_start(const Model& model, const State& state, const StepTimes& times,
                                  const Points& end, const Bearing& support) {
  const Discretisation& mesh = *state.mesh;
  const auto turn_of = [&](int body) -> Matrix3 {
    return best_fit_rotation(mesh, mesh.bodies[body], end) *
           best_fit_rotation(mesh, mesh.bodies[body], state.displacement).transpose();
  };
  const auto rotation_at = [&](double time) {
    return model.obstacles[support.obstacle].motion.at(time).rotation;
  };
  const Matrix3 turn = support.obstacle == nobody
                           ? turn_of(support.other_body)
                           : rotation_at(times.end_time) * rotation_at(times.start_time).transpose();
  const Vector3 now = support.push.normalized();
  const Vector3 carried = turn.transpose() * now;
  const Vector3 own = turn_of(support.body).transpose() * now;
  return own.dot(carried) > own.dot(now) ? carried : now;
}

void Supports::book(const Model& model, const State& state, const StepTimes& times, const Points& end,
                    std::vector<Footing>& footings) const {
  for (Footing& footing : footings) {
    footing.flight += times.step;
    footing.is_supported = false;
  }
  if (bearings_.empty()) return;
  const Vector3 gravity = model.gravity(times.end_time);
  const Vector3 up = -gravity.normalized();
  const auto lift = [&](const Bearing& bearing) {
    const double upward = up.dot(bearing.force);
    return upward > least_upward_share * state.mesh->bodies[bearing.body].mass * gravity.norm() ? upward : 0;
  };
  // Where nothing lifts a body, an obstacle comes before another body, and then the harder push.
  const auto rank = [&](const Bearing* bearing) {
    return bearing != nullptr ? std::tuple(lift(*bearing), bearing->obstacle != nobody, bearing->pressure)
                              : std::tuple(-1.0, false, 0.0);
  };
  std::vector<const Bearing*> supports(footings.size(), nullptr);
  for (const Bearing& bearing : bearings_)
    supports[bearing.body] = std::ranges::max(supports[bearing.body], &bearing, {}, rank);
  for (const Bearing* support : supports) {
    if (support == nullptr) continue;
    Footing& footing = footings[support->body];
    footing.flight = 0;
    footing.is_supported =
        support->pressure > 0 && (lift(*support) > 0 || !is_clamped(model, state, support->body));
    if (!footing.is_supported) continue;
    footing.slip += support->weighted_slip / support->pressure;
    // Pushes from all round, as in a hole, have no one direction.
    if (support->push.norm() < support->pressure / 2) continue;
    footing.normal = support->push.normalized();
    if (footing.first_normal.isZero(0) && (up.isZero(0) || up.dot(footing.normal) > least_upward_share))
      footing.first_normal = normal_at_start(model, state, times, end, *support);
  }
}

void follow_rotations(const Model& model, State& state) {
  for (const Body& body : state.mesh->bodies) {
    if (!body.traits.can_topple) continue;
    Footing& footing = state.footings[body.number];
    const Matrix3 rotation = best_fit_rotation(*state.mesh, body, state.displacement);
    const Eigen::AngleAxisd turn(Matrix3(rotation * footing.rotation.transpose()));
    footing.rotation = rotation;
    footing.turn = fast_turn(model, state, body).value_or(turn.angle() * turn.axis());
    const Vector3 normal = footing.normal.isZero(0) ? upwards(model, body, state.time) : footing.normal;
    const Vector3 own = footing.turn - normal.dot(footing.turn) * normal;
    // A body that only turns with its support neither tips nor rolls.
    const Vector3 relative = own - std::exchange(footing.turned_normal, footing.normal).cross(footing.normal);
    const Vector3 tipping = relative.norm() < own.norm() ? relative : own;
    const double angle = tipping.norm();
    if (angle < least_turn ||
        !is_round(body, -rotation.transpose() * normal, rotation.transpose() * tipping / angle)) {
      footing.tipped += angle;
    } else {
      (footing.is_supported ? footing.rolled : footing.hop) += angle;
    }
    if (!footing.is_supported) continue;
    if (footing.rolled > 0 && footing.hop < longest_hop) footing.rolled += footing.hop;
    footing.hop = 0;
    reseat(body, footing);
  }
}

// A body has not toppled if it stands as it stood in the world, as on rollers, or if it keeps its face to its
// support, as on a ramp that tilts, or if it has only rolled.
double support_tilt(const Model& model, const State& state, const Body& body, const Matrix3& rotation) {
  const Footing& footing = state.footings[body.number];
  const Vector3 first =
      footing.first_normal.isZero(0) ? upwards(model, body, state.time) : footing.first_normal;
  const Vector3 own = rotation * first;
  const double against_support = footing.normal.isZero(0) ? INFINITY : angle_between(own, footing.normal);
  return std::min({angle_between(own, first), against_support, footing.tipped});
}

}  // namespace slipstick
