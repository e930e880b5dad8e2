#include "contact/solvers/multiplier_solver.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "contact/problem/hooks.h"
#include "contact/problem/residual.h"
#include "contact/solvers/penalty.h"
#include "geometry/simd/parallel.h"

namespace slipstick {
namespace {

/// The shared residual costs an evaluation of g in double precision. So it is asked for when the solver's own
/// estimate of it meets the tolerance, and at this interval to calibrate that estimate.
constexpr int residual_interval = 8;

/// After this many iterations without progress, the approximation of g is corrected. One more shows whether
/// that was the cause.
constexpr int most_idle_iterations = 4;

/// A penalty may stiffen by this factor within a solve.
constexpr double greatest_stiffening = 1e4;

/// Without a matrix, a penalty starts at a contact's mass times the root of the stiffness ratio. A coarse
/// level bears this many times that.
constexpr double coarse_stiffening = 2;

/// Matrix-free iterations grow with the root of the stiffness ratio, and with the digits that are asked for.
/// Contacts raise the cost of the alternative, since each change in them takes a new factorisation. The
/// limits are where the two cost about the same on the cloth examples.
constexpr double tightest_matrix_free_tolerance = 1e-6;
constexpr double stiffest_with_few_contacts = 2e4;
constexpr double stiffest_with_many_contacts = 3e6;
constexpr Index many_contacts = 100;

/// Progress counts when the error has fallen by this factor.
constexpr double real_gain = 3;

/// Within this many tolerances, a slow solve gets twice the patience. A halved step would cost more.
constexpr double closing_tolerances = 10;

// Below the first residual, the nodes are about where they will end. A solve that has taken more than the
// second number of steps by then belongs to a violent motion, whose contacts are likely to change. Asking the
// step about them costs about thirty steps if they do not.
constexpr double placed_residual = 3e-2;
constexpr long descents_before_asking = 80;

/// So far from its goal, any solve has much more than that left to save.
constexpr double far_tolerances = 1e3;

constexpr Index contacts_per_range = 512;

/// What a contact needs between outer iterations only.
struct Multiplier {
  Matrix3 frame;
  Vector3 impulse;  ///< In the world's axes.
  double greatest_stiffness;
  double error = 0;  ///< N·s, from the give of its penalty.
  double error_at_update = 0;
  double bound_change = 0;
  double relaxation = 1;

  void restart() { error = error_at_update = bound_change = 0; }

  /// Under high friction a bound and its normal impulse can swing against each other. Shorter moves calm
  /// them.
  double next_bound(double bound, double wanted) {
    const double change = wanted - bound;
    const bool swings = change * bound_change < -0.5 * bound_change * bound_change;
    relaxation = swings ? std::max(relaxation / 2, 0.02) : std::min(1.0, 1.25 * relaxation);
    bound_change = change;
    return relaxation == 1 ? wanted : bound + relaxation * change;
  }
};

/// Estimates of the residual's terms for the contact law, N·s. They steer the penalties, and decide nothing.
struct LawErrors {
  double whole = 0;    ///< With each contact at its own ρ.
  double penalty = 0;  ///< From the give of the penalties, with the mass that each contact carries.
  double deepest = 0;  ///< Of the contact that sinks fastest, at `lone_contact_weight`.

  LawErrors operator+(const LawErrors& other) const {
    return {whole + other.whole, penalty + other.penalty, std::max(deepest, other.deepest)};
  }
};

/// At a kink of the energy, as where a hinge folds flat, no line search succeeds and each iteration repeats
/// the last.
class StallWatch {
 public:
  /// Returns how many iterations in a row have changed nothing.
  int count(int steps, double error) {
    const double before = std::exchange(error_, error);
    idle_iterations_ = steps == 0 && std::abs(error - before) <= 1e-3 * error ? idle_iterations_ + 1 : 0;
    return idle_iterations_;
  }

 private:
  int idle_iterations_ = 0;
  double error_ = 0;
};

/// Counts the outer iterations since the last real gain.
class Progress {
 public:
  void add(double error) {
    slow_iterations_ = real_gain * error < mark_ ? 1 : slow_iterations_ + 1;
    if (slow_iterations_ == 1) mark_ = error;
  }

  bool is_slow(const Patience& patience, double target) const {
    return slow_iterations_ >= (mark_ < closing_tolerances * target ? 2 : 1) * patience.slow_iterations;
  }

 private:
  double mark_ = INFINITY;
  int slow_iterations_ = 0;
};

/// Sets the geometry of contact i's penalty. Returns the penalty's frame, and the contact's compliance by the
/// diagonal alone, 1/kg.
std::pair<Matrix3, double> read_contact(const SparseRows& jacobian, Index i, const BlockDiagonal& diagonal,
                                        Penalty& penalty) {
  const int begin = jacobian.outerIndexPtr()[3 * i];
  const int width = jacobian.outerIndexPtr()[3 * i + 1] - begin;
  const int* unknowns = jacobian.innerIndexPtr() + begin;
  const auto rows = Eigen::Matrix<double, Eigen::Dynamic, 3>::Map(jacobian.valuePtr() + begin, width, 3);
  const Index first_axis = 3 * std::ssize(diagonal.nodes);
  auto of_nodes = static_cast<int>(std::lower_bound(unknowns, unknowns + width, first_axis) - unknowns);
  if (of_nodes > Penalty::most_unknowns) of_nodes = 0;
  // Each node's block of J is its weight times the frame.
  const Matrix3 frame =
      of_nodes > 0 ? Matrix3(rows.topRows<3>() / rows.col(0).head<3>().norm()) : Matrix3::Identity();
  penalty.normal = frame.col(0);
  double compliance = 0;
  for (int first = 0; first < of_nodes; first += 3) {
    penalty.unknowns[penalty.count] = unknowns[first];
    const double weight = penalty.weights[penalty.count++] =
        penalty.normal.dot(rows.col(0).segment<3>(first));
    compliance += 3 * weight * weight / diagonal.nodes[unknowns[first] / 3].trace();
  }
  for (int k = of_nodes; k < width; ++k) {
    penalty.columns.emplace_back(unknowns[k], frame * rows.row(k).transpose());
    const double own = unknowns[k] >= first_axis ? diagonal.axes[unknowns[k] - first_axis]
                                                 : diagonal.nodes[unknowns[k] / 3].trace() / 3;
    compliance += rows(k, 0) * rows(k, 0) / own;
  }
  return {frame, compliance};
}

class Lagrangian {
 public:
  /// Without a `factor`, it is matrix-free.
  Lagrangian(const ContactProblem& problem, Cholesky* factor)
      : problem_(problem),
        contacts_(problem.contacts),
        factor_(factor),
        penalties_(contacts_.size()),
        multipliers_(contacts_.size()),
        is_idle_(contacts_.size(), 0),
        impulses_(problem.impulses) {
    const bool is_defined = problem_.balance.imbalance(problem_.velocity).allFinite();
    Vector velocity = is_defined ? problem_.velocity : problem_.balance.standstill();
    const BlockDiagonal diagonal = problem_.balance.diagonal(velocity);
    const double ratio = (is_coarse_ ? coarse_stiffening : 1) * std::sqrt(problem_.balance.stiffness_ratio());
    const double carried = mass_per_impulse();
    for_each_in_ranges(contacts_.size(), contacts_per_range, [&](Index i) {
      Penalty& penalty = penalties_[i];
      penalty.law = contacts_.law(i);
      const auto [frame, compliance] = read_contact(contacts_.jacobian, i, diagonal, penalty);
      // A factorisation copes with penalties as stiff as the elements. Without one they start far softer.
      penalty.stiffness = factor_ != nullptr ? 3 / compliance
                                             : std::max(ratio * contacts_.mass[i],
                                                        std::min(carried * impulses_[3 * i], 1 / compliance));
      penalty.bound = wanted_bound(i);
      multipliers_[i] = {frame, frame * impulses_.segment<3>(3 * i), greatest_stiffening * penalty.stiffness};
      penalty.frame = &multipliers_[i].frame;
      set_shift(i);
    });
    descent_ = factor_ != nullptr
                   ? descend_by_factor(problem_, std::move(velocity), *factor_, penalties_)
                   : descend_without_matrix(problem_, std::move(velocity), diagonal, penalties_);
  }

  MatrixFreeSolution run(const Patience& patience) {
    ContactSolution solution;
    bool ends_early = false;
    // The estimate of the error at which the residual would meet the tolerance, N·s.
    double target = 0;
    StallWatch stall;
    Progress progress;
    while (solution.iterations < problem_.max_iterations && !progress.is_slow(patience, target) &&
           solution.inner_iterations < patience.inner_iterations) {
      const int steps = descent_->minimise(0.9 * target);
      solution.inner_iterations += steps;
      const LawErrors law = read_impulses();
      const auto estimate = [&] {
        return std::max({descent_->gradient_norm(), law.whole, law.penalty, law.deepest});
      };
      progress.add(estimate());
      const int idle_iterations = stall.count(steps, estimate());
      if (solution.iterations++ % residual_interval == 0 || idle_iterations >= most_idle_iterations ||
          !(estimate() > target)) {
        const double residual = problem_.residual(descent_->velocity(), impulses_);
        solution.converged = residual <= problem_.tolerance;
        if (solution.converged || idle_iterations > most_idle_iterations || !std::isfinite(residual)) break;
        descent_->correct();
        target = estimate() * problem_.tolerance / residual;
      }
      ends_early = ask_if_outdated(estimate() / target, solution.inner_iterations);
      if (ends_early) break;
      update_penalties(target, law);
    }
    solution.velocity = descent_->velocity();
    solution.impulses = std::move(impulses_);
    return {std::move(solution), ends_early};
  }

 private:
  /// Takes the error in tolerances. A long solve asks again after each digit, since the step judges no
  /// iterate whose penalties still give too much. A short or nearly finished one stops asking.
  bool ask_if_outdated(double tolerances, long steps) {
    if (!(tolerances * problem_.tolerance < next_question_)) return false;
    next_question_ = tolerances * problem_.tolerance / 10;
    const bool is_long = steps > descents_before_asking || tolerances > far_tolerances;
    if (!is_long || tolerances < real_gain) next_question_ = 0;
    return next_question_ > 0 && problem_.is_outdated(descent_->velocity(), impulses_, true);
  }

  double wanted_bound(Index i) const {
    return (contacts_.law(i) != nullptr ? 1 : contacts_.friction[i]) * std::max(impulses_[3 * i], 0.0);
  }

  void set_shift(Index i) {
    penalties_[i].shift =
        multipliers_[i].impulse -
        penalties_[i].stiffness * (multipliers_[i].frame * contacts_.offset.segment<3>(3 * i));
  }

  /// As if the contacts bore all the mass, in proportion to their impulses.
  double mass_per_impulse() const {
    const double total = impulses_.reshaped(3, contacts_.size()).row(0).cwiseMax(0).sum();
    return total > 0 ? problem_.balance.mass().sum() / (3 * total) : 0;
  }

  LawErrors read_impulses() {
    const double carried = group_share_ * mass_per_impulse();
    const LawErrors squares =
        sum_over_ranges(contacts_.size(), contacts_per_range,
                        [&](Index begin, Index end) { return read_range(begin, end, carried); });
    return {std::sqrt(squares.whole), std::sqrt(squares.penalty), squares.deepest};
  }

  /// Returns the squares of the norms.
  LawErrors read_range(Index begin, Index end, double carried) {
    LawErrors squares;
    for (Index i = begin; i < end; ++i) {
      const Penalty& penalty = penalties_[i];
      const Multiplier& multiplier = multipliers_[i];
      const Vector3 trial = penalty.trial(descent_->velocity());
      const bool was_idle = std::exchange(is_idle_[i], 0) != 0;
      if (penalty.is_open(trial) && (was_idle || multiplier.impulse.isZero(0))) {
        is_idle_[i] = 1;
        if (was_idle) continue;
        impulses_.segment<3>(3 * i).setZero();
        multipliers_[i].restart();
        continue;
      }
      const Vector3 impulse = multiplier.frame.transpose() * penalty.impulse(trial);
      const Vector3 relative =
          multiplier.frame.transpose() * (multiplier.impulse - trial) / penalty.stiffness;
      impulses_.segment<3>(3 * i) = impulse;
      squares.whole +=
          (impulse - contacts_.project(i, impulse - contacts_.weight[i] * relative, contacts_.weight[i]))
              .squaredNorm();
      multipliers_[i].error = std::max(contacts_.weight[i], carried * impulse[0]) / penalty.stiffness *
                              (multiplier.frame * impulse - multiplier.impulse).norm();
      squares.penalty += multiplier.error * multiplier.error;
      squares.deepest = std::max(squares.deepest, -lone_mass_ * relative[0]);
      multipliers_[i].error = std::max(multiplier.error, -0.1 * lone_mass_ * relative[0]);
    }
    return squares;
  }

  /// Stiffer penalties slow a descent, and so wait until their give is what holds the solve back. A coarse
  /// level bears them at any time, and the stiff cloth that has one needs them: under compression its energy
  /// is concave across a contact, and the multiplier of a soft penalty would swing for ever.
  bool may_stiffen(const LawErrors& law) const {
    const double rest = factor_ != nullptr ? 0.01 * descent_->gradient_norm()
                                           : 0.1 * std::max(descent_->gradient_norm(), law.whole);
    return is_coarse_ || std::max(law.penalty, law.deepest) > rest;
  }

  /// Nearly redundant contacts pass their force to each other by a little in each update, so those that gain
  /// slowly get stiffer.
  void update_multiplier(Index i, double target, bool stiffens) {
    Multiplier& multiplier = multipliers_[i];
    const double before = std::exchange(multiplier.error_at_update, multiplier.error);
    if (stiffens && before > 0 && multiplier.error > std::max(0.1 * target, 0.6 * before))
      penalties_[i].stiffness = std::min(2 * penalties_[i].stiffness, multiplier.greatest_stiffness);
    multiplier.impulse = multiplier.frame * impulses_.segment<3>(3 * i);
    set_shift(i);
  }

  /// The friction bounds follow the latest impulses. So do the multipliers, while the penalties give too
  /// much.
  void update_penalties(double target, const LawErrors& law) {
    const bool gives = law.deepest > target || law.penalty > 0.7 * target;
    const bool stiffens = may_stiffen(law);
    for_each_in_ranges(contacts_.size(), contacts_per_range, [&](Index i) {
      if (is_idle_[i] != 0) return;
      if (gives) update_multiplier(i, target, stiffens);
      penalties_[i].bound = multipliers_[i].next_bound(penalties_[i].bound, wanted_bound(i));
    });
  }

  const ContactProblem& problem_;
  const Contacts& contacts_;
  Cholesky* factor_;
  std::unique_ptr<Descent> descent_;
  std::vector<Penalty> penalties_;
  std::vector<Multiplier> multipliers_;
  std::vector<std::uint8_t> is_idle_;  ///< Open, with no multiplier and no friction bound. Most contacts are.
  Vector impulses_;
  double next_question_ = factor_ == nullptr && problem_.is_outdated ? placed_residual : 0;
  bool is_coarse_ = factor_ == nullptr && needs_coarse_level(problem_);

  /// The residual's terms for groups may exceed the tolerance by their floor, so they count for this much.
  double group_share_ = problem_.tolerance / (problem_.tolerance + group_error_floor);
  double lone_mass_ = group_share_ * lone_contact_weight * problem_.balance.mass().norm();
};

}  // namespace

bool suits_matrix_free(const ContactProblem& problem) {
  const double stiffest =
      problem.contacts.size() > many_contacts ? stiffest_with_many_contacts : stiffest_with_few_contacts;
  return problem.velocity.size() > 0 && is_short_lived(problem.inverse) &&
         problem.tolerance >= tightest_matrix_free_tolerance && problem.balance.stiffness_ratio() < stiffest;
}

bool contacts_suit_matrix_free(const ContactProblem& problem) {
  const Contacts& contacts = problem.contacts;
  const Index first_axis = 3 * free_node_count(problem.balance);
  const int* starts = contacts.jacobian.outerIndexPtr();
  const int* unknowns = contacts.jacobian.innerIndexPtr();
  bool moves_axes = false;
  for (Index row = 0; row < contacts.jacobian.rows(); row += 3) {
    const int beyond = starts[row] + Penalty::most_unknowns;
    if (beyond < starts[row + 1] && unknowns[beyond] < first_axis) return false;
    moves_axes = moves_axes || unknowns[starts[row + 1] - 1] >= first_axis;
  }
  // A few such contacts, a heap of rigid bodies and stiff springs all cost less by Newton's method.
  return !moves_axes || (contacts.size() > many_contacts && 2 * first_axis > problem.velocity.size() &&
                         spring_count(problem.balance) == 0);
}

MatrixFreeSolution solve_matrix_free(const ContactProblem& problem, const Patience& patience) {
  return Lagrangian(problem, nullptr).run(patience);
}

ContactSolution solve_by_multipliers(const ContactProblem& problem, Cholesky& factor) {
  const bool is_matrix_free =
      problem.velocity.size() == 0 || (suits_matrix_free(problem) && contacts_suit_matrix_free(problem));
  return Lagrangian(problem, is_matrix_free ? nullptr : &factor).run({}).solution;
}

}  // namespace slipstick
