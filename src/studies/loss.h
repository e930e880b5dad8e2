#pragma once

#include "src/adjoint/observable.h"
#include "src/results/columns.h"

namespace slipstick {

/// A scene's `[loss]`: a weighted sum of squared differences between its history and given values.
class Loss {
 public:
  /// Reads the trajectory. Throws InputError for an unknown column, a time outside the run, and an empty
  /// loss.
  Loss(const SceneSpec& scene, const Model& model, const Columns& columns);

  /// The columns that it needs, by their places in the history.
  const std::vector<std::size_t>& columns() const { return places_; }

  /// Throws InputError if some column has no gradient by these variables.
  std::vector<Observable> observables(const Model& model, std::span<const PerturbedVariable> variables) const;

  /// `history` has a row for each of `columns`, and a column for each step from time 0.
  double value(const Matrix& history) const;
  Matrix gradient(const Matrix& history) const;

  /// The differences, each times the root of its weight.
  Vector residuals(const Matrix& history) const;

 private:
  struct Term {
    Index column;
    double step;  ///< The time, in steps.
    double value;
    double weight;
  };

  void read_trajectory(const std::filesystem::path& file, double weight, const Model& model,
                       const Columns& columns);
  Index use(const std::string& column, const Columns& columns, const std::string& place);
  void add(Term term, const Model& model, const std::string& place);

  std::vector<Term> terms_;
  std::vector<std::size_t> places_;
  std::vector<std::string> names_;
};

}  // namespace slipstick
