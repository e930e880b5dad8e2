#include "src/step/accounts.h"

#include <algorithm>
#include <cmath>

#include "src/step/derived_state.h"
#include "src/step/footing.h"
#include "src/step/forces.h"
#include "src/step/gross_slip.h"
#include "src/step/obstacle_motion.h"

namespace slipstick {
namespace {

double work(const Points& force, const Points& move) { return force.cwiseProduct(move).sum(); }

void add_force(const Vector3& arm, const Vector3& force, Wrench& wrench) {
  wrench.force += force;
  wrench.torque += cross_matrix(arm) * force;
}

/// Every work is a force times the distance that it acted over.
class Accountant : public Accounts {
 public:
  Accountant(const Model& model, const State& state, const Attempt& attempt)
      : Accounts{state.energy,    state.slip,         state.footings, Vector(state.strain.size()),
                 state.pin_force, empty_report(model)},
        model_(model),
        state_(state),
        mesh_(*state.mesh),
        attempt_(attempt),
        scheme_(attempt.scheme),
        move_(attempt.displacement - state.displacement) {
    book_rigid_bodies();
    book_bodies();
    book_pins();
    book_contacts();
    if (model.contact.solver.method.corrects_positions)
      energy.damping_loss += std::clamp(energy.numerical_loss(), 0.0, deferred_damping_);
    // Cloth that starts between closed jaws was compressed before the run.
    if (state.time == 0 && energy.compression > 0)
      energy.external_work += std::clamp(-energy.numerical_loss(), 0.0, energy.compression);
    energy.peak_supply = std::max(energy.peak_supply, energy.initial + energy.external_work);
    if (is_first_order()) energy.loss_at_restart = energy.numerical_loss();
  }

 private:
  bool is_first_order() const { return coefficients_.order == 1; }

  /// Where the step's impulses act. Newmark's stand for the whole step, and so act at its middle.
  Vector3 arm(int node, const Vector3& pivot, const Vector3& pivot_shift) const {
    return (mesh_.rest.col(node) - pivot) +
           (attempt_.displacement.col(node) - coefficients_.impulse_lag * move_.col(node) - pivot_shift);
  }

  Vector3 pivot_shift(const RigidMotion& motion) const {
    const Vector3 end = motion.at(scheme_.end_time).translation;
    const double lag = coefficients_.impulse_lag;
    return lag == 0 ? end : Vector3(lag * motion.at(scheme_.start_time).translation + (1 - lag) * end);
  }

  /// A reaction's mean over the step. BDF2 and statics give its value at the end.
  Vector3 mean_force(const Vector3& before, const Vector3& now) const {
    return coefficients_.uses_previous_step() || scheme_.is_static() ? (before + now) / 2 : now;
  }

  /// How a shape moves under a contact: with it if it sticks, and along the surface if it slips.
  Vector3 shape_move(const RigidMotion& motion, const StepTwist& twist, const ActiveContact& contact) const {
    const ContactSite& site = contact.site;
    if (site.lever) return twist.move_at(site.lever->middle - motion.pivot);
    const Vector3 middle = site.sum(state_.displacement) + site.sum(move_) / 2 - twist.middle;
    return twist.translation + cross_matrix(contact.sliding ? twist.turn : twist.chord) *
                                   ((site.sum(mesh_.rest) - motion.pivot) + middle);
  }

  /// A Prony series' new memory lowers the stored energy at the step's end. The loss is the mean of that fall
  /// at both ends of the step, which is the trapezoidal rule for the work of its stress.
  void book_relaxation() {
    for (const Body& body : mesh_.bodies) {
      if (!body.has_memory()) continue;
      std::vector<double> unused(body.elements->strain_size());
      const auto fall_at = [&](const Points& displacement) {
        const Points shape = without_translation(mesh_, displacement);
        const auto stored = [&](const Internals& internal) {
          return body.elements->measure(shape, {.internal = &internal[body.number]}, unused).elastic;
        };
        return stored(state_.internal) - stored(attempt_.internal);
      };
      const double fall = fall_at(attempt_.displacement);
      energy.elastic -= fall;
      energy.damping_loss += (fall_at(state_.displacement) + fall) / 2;
    }
  }

  /// Also takes their frames' moves in the tangent space, in which forces and contacts do their work.
  void book_rigid_bodies() {
    for (std::size_t r = 0; r < attempt_.rigids.size(); ++r) {
      const RigidEnd& end = attempt_.rigids[r];
      const RigidFrame& frame = mesh_.rigids[r]->frame;
      frame.part(move_) = end.linear_move;
      const Twist reaction = end.reaction * (1 / scheme_.impulse_span);
      const auto before = frame.part(state_.pin_force);
      Vector3 torque = mean_force(before.col(1), reaction.angular);
      if (const VectorSignal& given = model_.rigids[r].torque) {
        const bool is_at_end = scheme_.integrator == Integrator::backward_euler;
        torque += (given(is_at_end ? scheme_.end_time : scheme_.start_time) + given(scheme_.end_time)) / 2;
      }
      energy.external_work +=
          mean_force(before.col(0), reaction.linear).dot(end.move.linear) + torque.dot(end.move.angular);
      report.rigids[r] = {reaction.linear, reaction.angular};
      frame.part(pin_force).leftCols<2>() << reaction.linear, reaction.angular;
    }
  }

  void book_bodies() {
    const Potentials potentials =
        measure_potentials(mesh_, without_translation(mesh_, attempt_.displacement),
                           {&state_.strain, scheme_.step, &state_.internal}, strain);
    energy.kinetic = scheme_.is_static() ? 0 : kinetic_energy(mesh_, attempt_.velocity);
    energy.compression = compression_energy(mesh_, attempt_.compressed);
    energy.elastic = potentials.elastic + energy.compression;
    book_relaxation();
    (model_.contact.solver.method.corrects_positions ? deferred_damping_ : energy.damping_loss) +=
        2 * potentials.viscous;
    for (const Body& body : mesh_.bodies) {
      if (body.mass_damping == 0) continue;
      energy.damping_loss += body.mass_damping / scheme_.step *
                             body.part(move_).colwise().squaredNorm().dot(body.part(mesh_.mass));
    }
    const double at_end = work(attempt_.applied_force, move_);
    energy.external_work += scheme_.integrator == Integrator::backward_euler
                                ? at_end
                                : (at_end + work(state_.applied_force, move_)) / 2;
  }

  void book_pins() {
    for (const int node : state_.controls.dragged_nodes) {
      if (mesh_.surfaces.part_of(node).rigid == nobody)
        energy.external_work += attempt_.unbalanced.col(node).dot(move_.col(node)) / scheme_.impulse_span;
    }
    // Where pins share an axis of a node, the first takes its reaction.
    Points reactions = model_.pins.empty() ? Points() : Points(attempt_.unbalanced / scheme_.impulse_span);
    for (std::size_t p = 0; p < model_.pins.size(); ++p) {
      if (!state_.pin_holds[p]) continue;
      const PinNodes& pin = mesh_.pins[p];
      Vector3 shift = pivot_shift(model_.pins[p].motion);
      const bool is_carried = model_.pins[p].carrier != nobody;
      if (is_carried)
        shift = pin.vertices.of(attempt_.displacement) - coefficients_.impulse_lag * pin.vertices.of(move_);
      Vector3 is_taken;
      for (int axis = 0; axis < 3; ++axis) {
        const int node = pin.vertices.nodes.front();
        is_taken[axis] = model_.pins[p].axes[axis] == Hold::loose ? 0 : 1;
        if (model_.pins[p].axes[axis] == Hold::tied)
          shift[axis] = arm(node, mesh_.rest.col(node), Vector3::Zero())[axis];
      }
      for (const int node : pin.vertices.nodes) {
        const Vector3 force = is_taken.cwiseProduct(reactions.col(node));
        reactions.col(node) -= force;
        add_force(arm(node, pin.pivot, shift), force, report.pins[p]);
        if (is_carried) continue;
        energy.external_work +=
            mean_force(is_taken.cwiseProduct(state_.pin_force.col(node)), force).dot(move_.col(node));
        pin_force.col(node) = attempt_.unbalanced.col(node) / scheme_.impulse_span;
      }
    }
  }

  /// Books the obstacle's reaction and work, and returns its move under the contact.
  Vector3 book_obstacle(const ContactMotion& motion, const ActiveContact& before) {
    const ActiveContact& contact = motion.contact;
    const int number = contact.site.obstacle();
    if (number == nobody) return Vector3::Zero();
    const Obstacle& obstacle = model_.obstacles[number];
    if (const Lever* lever = contact.site.lever.get()) {
      add_force((coefficients_.impulse_lag > 0 ? lever->middle : lever->end) - obstacle.motion.pivot -
                    pivot_shifts_[number],
                contact.force, report.obstacles[number]);
    } else {
      contact.site.for_each_node([&](int node, double weight) {
        add_force(arm(node, obstacle.motion.pivot, pivot_shifts_[number]), weight * contact.force,
                  report.obstacles[number]);
      });
    }
    Vector3 carried =
        obstacle.mesh ? motion.anchor_move : shape_move(obstacle.motion, twists_[number], contact);
    energy.external_work += mean_force(before.force, contact.force).dot(carried);
    return carried;
  }

  /// An obstacle's part is left out.
  Vector3 relative_move(const ContactSite& site) const {
    return site.lever ? site.sum(move_) + site.lever->middle_move : site.sum(move_);
  }

  Vector3 middle_of(const ContactSite& site) const {
    return site.lever ? site.lever->middle
                      : site.place(mesh_.rest, state_.displacement) + site.mean(move_) / 2;
  }

  /// The force that a new contact is taken to have had, over its force now. One that has only slid on to
  /// other vertices had it already. In statics the whole may have grown much within the step.
  double earlier_share() const {
    if (!scheme_.is_static()) return 1;
    double before = 0;
    double now = 0;
    for (const ActiveContact& contact : state_.contacts) before += contact.normal.dot(contact.force);
    for (const ContactMotion& motion : attempt_.contacts)
      now += motion.contact.normal.dot(motion.contact.force);
    return before < now ? before / now : 1;
  }

  /// A contact lands in two steps: one closes its gap, and the next stops it. Backward Euler takes m Δu² / 2
  /// in each, so that a particle loses just its kinetic energy along the normal.
  double landing_loss(const ContactMotion& motion) const {
    const double jump = is_first_order() ? motion.end_approach - motion.start_approach : 0;
    const double force = motion.contact.normal.dot(motion.contact.force);
    if (motion.bounces) return -force * scheme_.impulse_span * motion.start_approach;
    // Contacts that share their nodes share the impulse too, and so the loss.
    const double impulse = std::min(motion.mass * std::abs(jump), force * scheme_.impulse_span);
    return force * std::max(motion.start_gap, 0.0) + impulse * std::abs(jump) / 2;
  }

  /// J. `closing` is how far the contact's gap shrank in the step, and `before` is null for a new contact.
  double impact_of(const ContactMotion& motion, const ActiveContact* before, double closing) const {
    if (scheme_.integrator == Integrator::newmark)
      return motion.contact.normal.dot(motion.contact.force) * std::max(0.0, closing);
    return !scheme_.is_static() && (before == nullptr || before->landing) ? landing_loss(motion) : 0;
  }

  /// The impacts of cloth, and those between hard bodies, are inelastic at any step.
  bool can_rebound(const ContactSite& site) const {
    const CollisionMesh::Part& own = mesh_.surfaces.parts[site.body];
    const CollisionMesh::Part& other =
        site.other_body != nobody ? mesh_.surfaces.parts[site.other_body] : own;
    return (own.is_solid() || other.is_solid()) && !own.is_sheet() && !other.is_sheet();
  }

  /// Contacts that wedge against each other overstate the `landings`, so no impact takes more than the step
  /// has lost. Call it after the other losses are booked.
  void book_impacts(double landings, double solid_landings) {
    double lost = energy.numerical_loss() - state_.energy.numerical_loss();
    // BDF2's energy swings from step to step. Booking each fall and no rise would add up to a false gain.
    if (coefficients_of(model_.time.integrator).uses_previous_step())
      lost = std::min(lost, energy.numerical_loss());
    const double booked = std::min(landings, std::max(lost, 0.0));
    energy.impact_loss += booked;
    if (booked > 0) energy.solid_impact_loss += booked * solid_landings / landings;
  }

  void book_contacts() {
    for (const Obstacle& obstacle : model_.obstacles) {
      pivot_shifts_.push_back(pivot_shift(obstacle.motion));
      twists_.emplace_back(obstacle.motion, scheme_);
    }
    Vector weighted_slip = Vector::Zero(slip.size());
    Vector pressed = Vector::Zero(slip.size());
    Supports supports;
    const double share = earlier_share();
    const Points swelling = retraction_change(model_, mesh_, scheme_.start_time, scheme_.end_time);
    double landings = 0;
    double solid_landings = 0;
    std::vector<ContactSlip> slips;
    slips.reserve(attempt_.contacts.size());
    for (const ContactMotion& motion : attempt_.contacts) {
      const ActiveContact& contact = report.contacts.emplace_back(motion.contact);
      const ActiveContact* before = find_contact(state_.contacts, contact.site.key, contact.normal);
      ActiveContact earlier = before != nullptr ? *before : contact;
      if (before == nullptr) earlier.force *= share;
      const Vector3 relative = relative_move(contact.site) - book_obstacle(motion, earlier);
      const Vector3 slid = relative - contact.normal.dot(relative) * contact.normal;
      const double force = contact.normal.dot(contact.force);
      const double rubbed = -mean_force(earlier.friction(), contact.friction()).dot(slid);
      // A contact that glides is lifted by the work of its friction, and that part is no loss.
      const bool may_glide = model_.contact.solver.method.pushes_across_gaps && rubbed > 0;
      energy.friction_loss +=
          rubbed - (may_glide ? std::clamp(force * contact.normal.dot(relative), 0.0, rubbed) : 0);
      for (const int body : {contact.site.body, contact.site.other_body}) {
        if (body == nobody) continue;
        weighted_slip[body] += force * slid.norm();
        pressed[body] += force;
      }
      supports.add(contact, slid.norm());
      slip_distances.push_back(slid.norm());
      slips.push_back({middle_of(contact.site), slid});

      // An interference that is pushed out does work, as a press would.
      const double swollen = swelling.size() > 0 ? contact.normal.dot(contact.site.sum(swelling)) : 0;
      energy.external_work -= contact.normal.dot(mean_force(earlier.force, contact.force)) * swollen;
      const double landing = impact_of(motion, before, -contact.normal.dot(relative) - swollen);
      landings += landing;
      if (landing > 0 && can_rebound(contact.site)) solid_landings += landing;
    }
    mark_gross_slip(state_, slips, report.contacts);
    supports.book(model_, state_, scheme_, attempt_.displacement, footings);
    // Newmark's friction opposes the velocity at the end of the step, and can do work where an impact
    // reverses a slip. That is the integrator's error, and no loss to friction.
    if (scheme_.integrator == Integrator::newmark)
      energy.friction_loss = std::max(energy.friction_loss, state_.energy.friction_loss);
    book_impacts(landings, solid_landings);
    for (Index body = 0; body < slip.size(); ++body) {
      if (pressed[body] > 0) slip[body] += weighted_slip[body] / pressed[body];
    }
  }

  const Model& model_;
  const State& state_;
  const Discretisation& mesh_;
  const Attempt& attempt_;
  const StepTimes& scheme_;
  const Coefficients& coefficients_ = coefficients_of(scheme_.integrator);
  Points move_;
  std::vector<Vector3> pivot_shifts_;  ///< By obstacle.
  std::vector<StepTwist> twists_;

  /// J. The strain of a position correction is damped too, but was never the bodies' energy to lose. So under
  /// such a method damping is booked last, and takes no more than the other losses leave.
  double deferred_damping_ = 0;
};

}  // namespace

Accounts book(const Model& model, const State& state, const Attempt& attempt) {
  Accountant accountant(model, state, attempt);
  return std::move(static_cast<Accounts&>(accountant));
}

}  // namespace slipstick
