// Projective Dynamics (Bouaziz et al. 2014) with dry friction (Ly, Jouve, Boissieux and Bertails-Descoubes
// 2020). The `accelerated` form departs from Ly et al.: its contacts respond through P instead of the mass,
// and it has Anderson acceleration.
//
// Evaluating g is the local step: for `arap` it projects each element on the rotations, and v += P⁻¹(Jᵀr − g)
// is then exactly the global step. Other materials go through the same constant P as a quasi-Newton step
// (Liu, Bouaziz and Kavan 2017), so the answer is that of the scene's own material.

#include <cmath>
#include <utility>

#include "contact/methods/methods.h"
#include "contact/solvers/anderson.h"
#include "contact/solvers/contact_system.h"
#include "contact/solvers/outer_iteration.h"
#include "contact/solvers/projective_contacts.h"

namespace slipstick {
namespace {

/// After each such number of iterations it asks whether its contacts are outdated. Redundant contacts that
/// contradict each other would otherwise stall it until its limit.
constexpr int iterations_between_asking = 40;

/// The history is long because there are dozens of slow modes: the rigid rotations and the contacts.
constexpr std::size_t anderson_depth = 80;

/// The paper's update. Each contact in turn takes off, sticks or slips as if its nodes were free particles
/// under the present forces. `unbalanced` is Jᵀr − g, and is updated along with the impulses.
void respond_as_particles(const ContactProblem& problem, const Vector& velocity, Vector& impulses,
                          Vector& unbalanced) {
  const Contacts& contacts = problem.contacts;
  const Vector& mass = problem.balance.mass();
  for (Index i = 0; i < contacts.size(); ++i) {
    Vector3 relative = contacts.offset.segment<3>(3 * i);
    for (Index k = 0; k < 3; ++k) {
      for (SparseRows::InnerIterator entry(contacts.jacobian, 3 * i + k); entry; ++entry) {
        relative[k] += entry.value() * (velocity[entry.col()] + unbalanced[entry.col()] / mass[entry.col()]);
      }
    }
    const Vector3 before = impulses.segment<3>(3 * i);
    const Vector3 after = contacts.project(i, before - contacts.mass[i] * relative, contacts.mass[i]);
    impulses.segment<3>(3 * i) = after;
    for (Index k = 0; k < 3; ++k)
      unbalanced += (after[k] - before[k]) * contacts.jacobian.row(3 * i + k).transpose();
  }
}

class Iteration {
 public:
  Iteration(const ContactProblem& problem, bool accelerated)
      : problem_(problem), velocity_(problem.velocity), impulses_(problem.impulses) {
    if (!problem.balance.imbalance(velocity_).allFinite()) velocity_ = problem.balance.standstill();
    if (accelerated) contacts_.emplace(problem);
  }

  ContactSolution run() {
    ContactSolution solution{velocity_, impulses_};
    double least = INFINITY;
    while (solution.iterations < problem_.max_iterations && !solution.converged) {
      ++solution.iterations;
      const Vector before = velocity_;
      contacts_ ? advance_accelerated(*contacts_, solution.iterations - 1) : advance_plain();
      for (int halving = 0; halving < 30 && !problem_.balance.imbalance(velocity_).allFinite(); ++halving) {
        velocity_ = (velocity_ + before) / 2;
        anderson_.clear();
      }
      const double residual = problem_.residual(velocity_, impulses_);
      solution.converged = residual <= problem_.tolerance;
      // The published form returns its last iterate. The accelerated one is not monotone, and returns its
      // best.
      if (!contacts_ || residual < least) {
        least = residual;
        solution.velocity = velocity_;
        solution.impulses = impulses_;
      }
      if (contacts_ && !solution.converged && solution.iterations % iterations_between_asking == 0 &&
          is_settled_and_outdated(problem_, solution.velocity, solution.impulses, least))
        break;
    }
    return solution;
  }

 private:
  Vector imbalance() const {
    return problem_.contacts.jacobian.transpose() * impulses_ - problem_.balance.imbalance(velocity_);
  }

  void advance_plain() {
    Vector unbalanced = imbalance();
    respond_as_particles(problem_, velocity_, impulses_, unbalanced);
    velocity_ += problem_.inverse.solve_projective(unbalanced);
  }

  /// In a stiff body a node's own mass is far too small for its contact, so the contacts respond through P,
  /// and Anderson acceleration mixes the iterates.
  void advance_accelerated(ProjectiveContacts& contacts, int iterations) {
    if (contacts.adapt(iterations)) anderson_.clear();
    const Index size = velocity_.size();
    Vector unbalanced = imbalance();
    Vector impulses = impulses_;
    const Vector step = contacts.respond(velocity_, impulses, unbalanced);
    Vector change(size + impulses.size());
    change << step, impulses - impulses_;
    Vector weighted(change.size());
    weighted << unbalanced, scale_contacts(contacts.masses().cwiseInverse(), impulses - impulses_);
    Vector next = change;
    next.head(size) += velocity_;
    next.tail(impulses.size()) = impulses;
    next = anderson_.mix(std::move(next), std::move(change), std::move(weighted));
    velocity_ = next.head(size);
    impulses_ = next.tail(impulses.size());
  }

  const ContactProblem& problem_;
  Vector velocity_;
  Vector impulses_;
  std::optional<ProjectiveContacts> contacts_;  ///< Only the accelerated form has them.
  GuardedAnderson anderson_{anderson_depth};
};

class ProjectiveDynamics final : public ContactMethod {
 public:
  explicit ProjectiveDynamics(const Settings& settings)
      : accelerated_(std::get<bool>(settings.at("accelerated"))) {}
  ContactSolution solve(const ContactProblem& problem) override {
    return Iteration(problem, accelerated_).run();
  }

 private:
  bool accelerated_;
};

}  // namespace

ContactMethodEntry pd_entry() {
  return {.name = "pd",
          .description = "Projective Dynamics with dry friction, on one constant matrix",
          .create = [](const Settings& settings) { return std::make_unique<ProjectiveDynamics>(settings); },
          .settings = {{.name = "accelerated",
                        .default_value = true,
                        .help = "Lets contacts respond through the constant matrix, and adds Anderson "
                                "acceleration. `false` is Ly et "
                                "al.'s update as published."}},
          .max_iterations = 3000,
          .takes_friction_laws = true};
}

}  // namespace slipstick
