#include "src/step/carried_bodies.h"

#include <Eigen/Geometry>
#include <utility>

#include "geometry/calculus/rotation.h"
#include "src/step/footing.h"
#include "src/step/friction_choice.h"

namespace slipstick {
namespace {

/// A contact that cannot hold only passes on its normal move. It counts this much beside one that sticks.
constexpr double loose_weight = 1e-6;

/// A contact still holds if it has slid by less than this part of an element in a step. Under some friction
/// laws every contact creeps.
constexpr double creep_share = 1e-3;

/// Contacts that span less than about the root of this, as a part of their body, leave it unturned.
constexpr double least_spread = 1e-12;

/// The weighted least-squares fit of a rigid motion to the moves of points (Kabsch 1976).
class MotionFit {
 public:
  void add(const Vector3& place, const Vector3& move, double weight) {
    if (!(weight > 0)) return;
    if (is_empty()) origin_ = place;
    const Vector3 arm = place - origin_;
    weight_ += weight;
    arms_ += weight * arm;
    moves_ += weight * move;
    moments_ += weight * (arm + move) * arm.transpose();
  }

  bool is_empty() const { return weight_ == 0; }

  /// The moves of the `places` of a body, m.
  Points moves_of(const Points& places, double diagonal) const {
    const Points arms = places.colwise() - (origin_ + arms_ / weight_);
    return ((rotation(diagonal) - Matrix3::Identity()) * arms).colwise() + moves_ / weight_;
  }

  Matrix3 rotation(double diagonal) const {
    const Matrix3 covariance = (moments_ - (arms_ + moves_) * arms_.transpose() / weight_) / weight_;
    return nearest_rotation(covariance + least_spread * diagonal * diagonal * Matrix3::Identity());
  }

 private:
  Vector3 origin_ = Vector3::Zero();
  double weight_ = 0;
  Vector3 arms_ = Vector3::Zero();
  Vector3 moves_ = Vector3::Zero();
  Matrix3 moments_ = Matrix3::Zero();
};

class Carriage {
 public:
  Carriage(const Model& model, const State& state, const StepBalance& balance)
      : model_(model),
        state_(state),
        mesh_(*state.mesh),
        times_(balance.scheme()),
        places_(mesh_.rest + state.displacement),
        moves_(balance.displacement(balance.standstill()) - state.displacement),
        true_moves_(moves_) {
    for (const Body& body : mesh_.bodies) is_placed_.push_back(is_guided(model, state, body.number));
    for (const RigidBody* rigid : mesh_.rigids) {
      const RigidFrame& frame = rigid->frame;
      const RigidPose start = rigid->pose(state.displacement);
      frame.part(true_moves_) = frame.displacement(start.moved_by(start.twist_of(frame.part(moves_)))) -
                                frame.part(state.displacement);
    }
  }

  /// Places the bodies that rest on placed ones. False if there were none.
  bool place_next() {
    std::vector<MotionFit> fits(mesh_.bodies.size());
    for (const ActiveContact& contact : state_.contacts) add(contact, fits);
    bool has_placed = false;
    for (const Body& body : mesh_.bodies) {
      if (fits[body.number].is_empty()) continue;
      place(body, fits[body.number]);
      is_placed_[body.number] = has_placed = true;
    }
    return has_placed;
  }

  /// By node, m. Those of rigid bodies are in the tangent space of the start.
  const Points& moves() const { return moves_; }

 private:
  /// Of the contact's point on one of its bodies.
  Vector3 value_on(const Body& body, const ContactSite& site, const Points& by_node) const {
    Vector3 sum = Vector3::Zero();
    site.for_each_node([&](int node, double weight) {
      if (&mesh_.body_at(node) == &body) sum += weight * by_node.col(node);
    });
    return body.number == site.body ? sum : Vector3(-sum);
  }

  /// Where the contact lies on what bears `carried`, and how that point moves.
  std::pair<Vector3, Vector3> support_of(int carried, const ContactSite& site) const {
    if (site.obstacle() == nobody) {
      const Body& support = mesh_.bodies[carried == site.body ? site.other_body : site.body];
      return {value_on(support, site, places_), value_on(support, site, true_moves_)};
    }
    const Obstacle& obstacle = model_.obstacles[site.obstacle()];
    const Vector3 place = site.place(mesh_.rest, state_.displacement);
    const Pose start = obstacle.pose(times_.start_time);
    const Vector3 local = start.to_local(place, Vector3::Zero());
    return {place, obstacle.pose(times_.end_time).arm(local) - start.arm(local)};
  }

  bool holds(const ActiveContact& contact) const {
    const Friction& friction = FrictionChoice{pair_of(model_.contact, contact.site)}.of(model_.contact);
    const double creep = creep_share * mesh_.bodies[contact.site.body].element_size;
    return (friction.law || friction.anisotropy || friction.at_rest > 0) &&
           (!contact.sliding || contact.slip_speed * state_.previous_step < creep);
  }

  void add(const ActiveContact& contact, std::vector<MotionFit>& fits) const {
    const ContactSite& site = contact.site;
    if (is_placed_[site.body] == (site.other_body == nobody || is_placed_[site.other_body])) return;
    const int carried = is_placed_[site.body] ? site.other_body : site.body;
    const auto [place, move] = support_of(carried, site);
    const double force = contact.normal.dot(contact.force);
    if (holds(contact))
      fits[carried].add(place, move, force);
    else
      fits[carried].add(place, contact.normal.dot(move) * contact.normal, loose_weight * force);
  }

  void place(const Body& body, const MotionFit& fit) {
    body.part(moves_) = body.part(true_moves_) = fit.moves_of(body.part(places_), body.diagonal);
    const int rigid = mesh_.surfaces.parts[body.number].rigid;
    if (rigid == nobody) return;
    const Eigen::AngleAxisd turn(fit.rotation(body.diagonal));
    body.part(moves_) = mesh_.rigids[rigid]
                            ->pose(state_.displacement)
                            .field_of({body.part(true_moves_).rowwise().mean(), turn.angle() * turn.axis()});
  }

  const Model& model_;
  const State& state_;
  const Discretisation& mesh_;
  const StepTimes& times_;
  Points places_;
  Points moves_;
  Points true_moves_;
  std::vector<bool> is_placed_;
};

}  // namespace

Vector carried_velocity(const Model& model, const State& state, const StepBalance& balance) {
  Carriage carriage(model, state, balance);
  while (carriage.place_next()) {
  }
  const Scheme& scheme = balance.scheme();
  return balance.unknowns_of((state.displacement - scheme.base_displacement + carriage.moves()) /
                             scheme.span);
}

}  // namespace slipstick
