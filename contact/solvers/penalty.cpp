#include "contact/solvers/penalty.h"

#include <slipstick/errors.h>

#include <Eigen/LU>

namespace slipstick {
namespace {

class BlockJacobi final : public Preconditioner {
 public:
  explicit BlockJacobi(MomentumBalance& balance) : balance_(balance) {}

  void refresh(const Vector& velocity) override { diagonal_ = balance_.diagonal(velocity); }

  bool update(std::span<const Penalty> penalties, const Vector& velocity) override {
    if (diagonal_.nodes.empty()) refresh(velocity);
    inverse_ = diagonal_;
    for (const Penalty& penalty : penalties) {
      const Vector3 trial = penalty.trial(velocity);
      if (penalty.is_open(trial)) continue;
      const Matrix3 block = penalty.block(penalty.grip(trial));
      for (int k = 0; k < penalty.count; ++k)
        inverse_.nodes[penalty.unknowns[k] / 3] += penalty.weights[k] * penalty.weights[k] * block;
    }
    for (Matrix3& block : inverse_.nodes) block = block.inverse().eval();
    inverse_.axes = inverse_.axes.cwiseInverse();
    return false;
  }

  double apply(Vector& values, const double* change, double curvature) const override {
    double spread = 0;
    for (Index node = 0; node < std::ssize(inverse_.nodes); ++node) {
      const Matrix3& block = inverse_.nodes[node];
      values.segment<3>(3 * node) = block * Vector3(values.segment<3>(3 * node));
      const Vector3 own = Vector3::Map(change + 3 * node);
      spread += own.dot(block * own);
    }
    const Index axes = inverse_.axes.size();
    values.tail(axes).array() *= inverse_.axes.array();
    spread += Vector::Map(change + values.size() - axes, axes).cwiseAbs2().dot(inverse_.axes);
    return curvature > 0 ? curvature / spread : 0.5;
  }

 private:
  MomentumBalance& balance_;
  BlockDiagonal diagonal_;
  BlockDiagonal inverse_;  ///< With the penalties.
};

class PenalisedFactor final : public Preconditioner {
 public:
  PenalisedFactor(ApproximateInverse& inverse, Cholesky& factor) : inverse_(inverse), factor_(factor) {}

  void refresh(const Vector& velocity) override {
    inverse_.refresh(velocity);
    lower_ = inverse_.matrix();
    factored_.clear();
  }

  bool update(std::span<const Penalty> penalties, const Vector& velocity) override {
    if (lower_.size() == 0) {
      inverse_.align(velocity);
      lower_ = inverse_.matrix();
    }
    std::vector<Matrix3> blocks;
    blocks.reserve(penalties.size());
    bool differs = factored_.size() != penalties.size();
    for (const Penalty& penalty : penalties) {
      const Vector3 trial = penalty.trial(velocity);
      const Matrix3& block =
          blocks.emplace_back(penalty.is_open(trial) ? Matrix3::Zero() : penalty.block(penalty.grip(trial)));
      differs = differs || (block - factored_[blocks.size() - 1]).norm() > 0.2 * penalty.stiffness;
    }
    if (!differs) return false;
    factored_ = std::move(blocks);
    if (!factor_.factor(lower_ + coupling(penalties)))
      throw SimulationError("contact", "the penalised system is not positive definite", "Reduce time.step.");
    return true;
  }

  double apply(Vector& values, const double* /*change*/, double /*curvature*/) const override {
    values = factor_.solve(values);
    return 1;
  }

 private:
  /// The lower triangle. Open contacts keep their places, so that the factor keeps its ordering.
  Eigen::SparseMatrix<double> coupling(std::span<const Penalty> penalties) const {
    std::vector<Eigen::Triplet<double>> entries;
    for (std::size_t i = 0; i < penalties.size(); ++i) {
      const Penalty& penalty = penalties[i];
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

  ApproximateInverse& inverse_;
  Cholesky& factor_;
  Eigen::SparseMatrix<double> lower_;
  std::vector<Matrix3> factored_;  ///< Each penalty's block in the factor.
};

}  // namespace

std::unique_ptr<Preconditioner> block_jacobi(const ContactProblem& problem) {
  return std::make_unique<BlockJacobi>(problem.balance);
}

std::unique_ptr<Preconditioner> penalised_factor(const ContactProblem& problem, Cholesky& factor) {
  return std::make_unique<PenalisedFactor>(problem.inverse, factor);
}

}  // namespace slipstick
