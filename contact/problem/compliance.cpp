#include "contact/problem/compliance.h"

#include <stdexcept>

#include "contact/problem/hooks.h"

namespace slipstick {
namespace {

Vector stacked(const Vector& upper, const Vector& lower) {
  return (Vector(upper.size() + lower.size()) << upper, lower).finished();
}

Eigen::SparseMatrix<double> with_diagonal(Eigen::SparseMatrix<double> matrix, const Vector& masses) {
  const Index size = matrix.rows();
  matrix.conservativeResize(size + masses.size(), size + masses.size());
  for (Index k = 0; k < masses.size(); ++k) matrix.insert(size + k, size + k) = masses[k];
  matrix.makeCompressed();
  return matrix;
}

SparseRows side_by_side(const SparseRows& left, const SparseRows& right) {
  SparseRows both(left.rows(), left.cols() + right.cols());
  both.reserve(left.nonZeros() + right.nonZeros());
  for (Index row = 0; row < left.rows(); ++row) {
    both.startVec(row);
    for (SparseRows::InnerIterator entry(left, row); entry; ++entry)
      both.insertBack(row, entry.col()) = entry.value();
    for (SparseRows::InnerIterator entry(right, row); entry; ++entry)
      both.insertBack(row, left.cols() + entry.col()) = entry.value();
  }
  both.finalize();
  return both;
}

class CompliantBalance final : public MomentumBalance, public BalanceHooks {
 public:
  CompliantBalance(MomentumBalance& rigid, const Vector& masses)
      : rigid_(rigid), masses_(masses), mass_(stacked(rigid.mass(), masses)) {}

  const Vector& imbalance(const Vector& velocity) override {
    return imbalance_ = stacked(rigid_.imbalance(bodies(velocity)), springs(velocity));
  }
  Eigen::SparseMatrix<double> tangent(const Vector& velocity) override {
    return with_diagonal(rigid_.tangent(bodies(velocity)), masses_);
  }
  Eigen::SparseMatrix<double> positive_tangent(const Vector& velocity) override {
    return with_diagonal(slipstick::positive_tangent(rigid_, bodies(velocity)), masses_);
  }
  Vector tangent_product(const Vector& velocity, const Vector& direction) override {
    return stacked(rigid_.tangent_product(bodies(velocity), bodies(direction)), springs(direction));
  }
  BlockDiagonal diagonal(const Vector& velocity) override {
    BlockDiagonal blocks = rigid_.diagonal(bodies(velocity));
    blocks.axes = stacked(blocks.axes, masses_);
    return blocks;
  }
  double stiffness_ratio() const override { return rigid_.stiffness_ratio(); }
  double trusted_fraction(const Vector& change) const override {
    return rigid_.trusted_fraction(bodies(change));
  }
  const Vector& mass() const override { return mass_; }
  Vector standstill() const override { return stacked(rigid_.standstill(), Vector::Zero(masses_.size())); }
  Index free_node_count() const override { return slipstick::free_node_count(rigid_); }
  const Aggregates* aggregates() override { return aggregates_of(rigid_); }

  Points free_node_places(const Vector& velocity) const override {
    return slipstick::free_node_places(rigid_, bodies(velocity));
  }

  std::vector<int> coupled_sets() const override {
    std::vector<int> sets = slipstick::coupled_sets(rigid_);
    while (std::ssize(sets) < mass_.size()) sets.push_back(static_cast<int>(sets.size()));
    return sets;
  }
  Index spring_count() const override { return masses_.size(); }
  QuickChange local_model(const Vector& /*velocity*/, double /*unit_mass*/) override { return nullptr; }
  std::unique_ptr<MomentumBalance> shifted_damping(const Vector& /*about*/,
                                                   const Vector& /*shift*/) const override {
    throw std::logic_error("a method that shifts the damping must set compresses_cloth to false");
  }

 private:
  Vector bodies(const Vector& all) const { return all.head(all.size() - masses_.size()); }
  Vector springs(const Vector& all) const { return masses_.cwiseProduct(all.tail(masses_.size())); }

  MomentumBalance& rigid_;
  const Vector& masses_;
  Vector mass_;
  Vector imbalance_;
};

class CompliantInverse final : public ApproximateInverse, public InverseHooks {
 public:
  CompliantInverse(ApproximateInverse& rigid, const Vector& masses) : rigid_(rigid), masses_(masses) {}

  Vector solve(const Vector& impulse) override {
    return stacked(rigid_.solve(bodies(impulse)), springs(impulse));
  }
  Vector solve_projective(const Vector& impulse) override {
    return stacked(rigid_.solve_projective(bodies(impulse)), springs(impulse));
  }
  Matrix compliance(const SparseRows& jacobian) override {
    const SparseRows coupling = jacobian.rightCols(masses_.size());
    Matrix sum = rigid_.compliance(jacobian.leftCols(jacobian.cols() - masses_.size()));
    sum += SparseRows(coupling * masses_.cwiseInverse().asDiagonal()) * coupling.transpose();
    return sum;
  }
  Eigen::SparseMatrix<double> matrix() override { return with_diagonal(rigid_.matrix(), masses_); }
  bool align(const Vector& velocity) override { return rigid_.align(bodies(velocity)); }
  void refresh(const Vector& velocity) override { rigid_.refresh(bodies(velocity)); }
  double refresh_cost() override { return rigid_.refresh_cost(); }
  double solve_cost() override { return rigid_.solve_cost(); }
  bool is_short_lived() const override { return slipstick::is_short_lived(rigid_); }

 private:
  Vector bodies(const Vector& all) const { return all.head(all.size() - masses_.size()); }
  Vector springs(const Vector& all) const { return all.tail(masses_.size()).cwiseQuotient(masses_); }

  ApproximateInverse& rigid_;
  const Vector& masses_;
};

}  // namespace

Vector Compliance::rates(const Vector& impulses) const {
  return (coupling.transpose() * impulses).cwiseQuotient(masses);
}

Contacts Compliance::yielded(Contacts contacts, const Vector& impulses) const {
  const Vector opening = coupling * rates(impulses);
  contacts.offset += opening;
  contacts.gap_rate += opening(Eigen::seqN(0, contacts.size(), 3));
  return contacts;
}

Vector Compliance::extended(const Vector& velocity, const Vector& impulses) const {
  return empty() ? velocity : stacked(velocity, rates(impulses));
}

void pose_compliant(const ContactProblem& rigid, const Compliance& compliance,
                    const std::function<void(const ContactProblem&)>& use) {
  if (compliance.empty()) {
    use(rigid);
    return;
  }
  CompliantBalance balance(rigid.balance, compliance.masses);
  CompliantInverse inverse(rigid.inverse, compliance.masses);
  Contacts contacts = rigid.contacts;
  contacts.jacobian = side_by_side(rigid.contacts.jacobian, compliance.coupling);
  const Index size = rigid.velocity.size();
  const Vector velocity = compliance.extended(rigid.velocity, rigid.impulses);
  const Vector no_memory;
  ContactProblem problem{
      .balance = balance,
      .inverse = inverse,
      .contacts = contacts,
      .residual_under = [&](const Vector& v, const Vector& r,
                            const Projection& law) { return rigid.residual_under(v.head(size), r, law); },
      .tolerance = rigid.tolerance,
      .max_iterations = rigid.max_iterations,
      .velocity = velocity,
      .impulses = rigid.impulses,
      .memory = no_memory,
      .pass = 0,
      .residual_with =
          [&](Contacts other, const Vector& v, const Vector& r, const Projection& law) {
            const Compliance behind{other.jacobian.rightCols(compliance.masses.size()), compliance.masses};
            other.jacobian = SparseRows(other.jacobian.leftCols(size));
            return rigid.residual_with(behind.yielded(std::move(other), r), v.head(size), r, law);
          },
      .geometry = rigid.geometry,
      .may_halve = rigid.may_halve};
  if (rigid.is_outdated) {
    problem.is_outdated = [&](const Vector& v, const Vector& r, bool is_settled) {
      return rigid.is_outdated(v.head(size), r, is_settled);
    };
  }
  use(problem);
}

}  // namespace slipstick
