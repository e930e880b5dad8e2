#include <slipstick/errors.h>

#include <utility>

#include "contact/solvers/lbfgs.h"
#include "contact/solvers/penalty.h"

namespace slipstick {
namespace {

class FactoredDescent final : public Descent {
 public:
  FactoredDescent(const ContactProblem& problem, Vector velocity, Cholesky& factor,
                  std::span<const Penalty> penalties)
      : balance_(problem.balance), inverse_(problem.inverse), factor_(factor), penalties_(penalties) {
    search_.point = std::move(velocity);
    inverse_.align(search_.point);
    lower_ = inverse_.matrix();
  }

  int minimise(double enough) override {
    if (schedule_.is_due()) {
      inverse_.refresh(search_.point);
      lower_ = inverse_.matrix();
      is_factored_ = false;
    }
    follow();
    const auto evaluate = [&](const Vector& velocity, Vector& gradient) {
      gradient = balance_.imbalance(velocity);
      for (const Penalty& penalty : penalties_) penalty.subtract_push(velocity, gradient);
    };
    const auto precondition = [&](const Vector& values) { return factor_.solve(values); };
    evaluate(search_.point, search_.gradient);
    enough = std::max(enough, gradient_norm() / 4);
    int steps = 0;
    while (steps < 5 && (steps == 0 || gradient_norm() > enough) && search_.step(evaluate, precondition))
      ++steps;
    schedule_.count(steps);
    return steps;
  }

  const Vector& velocity() const override { return search_.point; }
  double gradient_norm() const override { return search_.gradient.norm(); }

 private:
  /// Factors again if a penalty has changed much. Earlier steps then say nothing of what the factor misses.
  void follow() {
    std::vector<Matrix3> blocks;
    blocks.reserve(penalties_.size());
    bool differs = !std::exchange(is_factored_, true);
    for (const Penalty& penalty : penalties_) {
      const Vector3 trial = penalty.trial(search_.point);
      const Matrix3& block =
          blocks.emplace_back(penalty.is_open(trial) ? Matrix3::Zero() : penalty.block(penalty.grip(trial)));
      differs = differs || (block - factored_[blocks.size() - 1]).norm() > 0.2 * penalty.stiffness;
    }
    if (!differs) return;
    factored_ = std::move(blocks);
    Eigen::SparseMatrix<double> sum = lower_ + coupling();
    if (!factor_with_least_shift(
            sum, [&](const auto& shifted) { return factor_.factor_roughly(shifted, balance_.mass()); }))
      throw SimulationError("contact", "the penalised system is not finite", "Reduce time.step.");
    search_.forget();
  }

  /// The lower triangle. Open contacts keep their places, so that the factor keeps its ordering.
  Eigen::SparseMatrix<double> coupling() const {
    std::vector<Eigen::Triplet<double>> entries;
    for (std::size_t i = 0; i < penalties_.size(); ++i) {
      const Penalty& penalty = penalties_[i];
      for (const auto& [row, left] : penalty.columns) {
        for (const auto& [column, right] : penalty.columns) {
          if (column <= row) entries.emplace_back(row, column, left.dot(factored_[i] * right));
        }
        const Vector3 force = factored_[i] * left;
        for (int a = 0; a < 3 * penalty.count; ++a)
          entries.emplace_back(row, penalty.unknowns[a / 3] + a % 3, penalty.weights[a / 3] * force[a % 3]);
      }
      for (int a = 0; a < 3 * penalty.count; ++a) {
        for (int b = 0; b <= a; ++b) {
          entries.emplace_back(penalty.unknowns[a / 3] + a % 3, penalty.unknowns[b / 3] + b % 3,
                               penalty.weights[a / 3] * penalty.weights[b / 3] * factored_[i](a % 3, b % 3));
        }
      }
    }
    Eigen::SparseMatrix<double> matrix(lower_.rows(), lower_.cols());
    matrix.setFromTriplets(entries.begin(), entries.end());
    return matrix;
  }

  MomentumBalance& balance_;
  ApproximateInverse& inverse_;
  Cholesky& factor_;
  std::span<const Penalty> penalties_;
  Eigen::SparseMatrix<double> lower_;
  bool is_factored_ = false;       ///< Whether the factor has the latest Â.
  std::vector<Matrix3> factored_;  ///< Each penalty's block in the factor.
  Lbfgs search_;
  RefreshSchedule schedule_;
};

}  // namespace

std::unique_ptr<Descent> descend_by_factor(const ContactProblem& problem, Vector velocity, Cholesky& factor,
                                           std::span<const Penalty> penalties) {
  return std::make_unique<FactoredDescent>(problem, std::move(velocity), factor, penalties);
}

}  // namespace slipstick
