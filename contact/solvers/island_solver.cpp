#include "contact/solvers/island_solver.h"

#include <algorithm>
#include <utility>

#include "contact/problem/hooks.h"
#include "geometry/mesh/disjoint_sets.h"

namespace slipstick {
namespace {

SparseRows select_rows(const SparseRows& matrix, const std::vector<Index>& rows) {
  SparseRows selection(std::ssize(rows), matrix.rows());
  selection.reserve(Eigen::VectorXi::Ones(selection.rows()));
  for (Index k = 0; k < selection.rows(); ++k) selection.insert(k, rows[k]) = 1;
  return selection * matrix;
}

}  // namespace

void ByIslands::linearise(const ContactProblem& problem) {
  is_closed_.assign(problem.contacts.size(), false);
  islands_.clear();
}

/// False if no contact is new.
bool ByIslands::enlist(const Vector& relative_velocity, const Vector& impulses) {
  bool has_grown = false;
  for (Index i = 0; i < std::ssize(is_closed_); ++i) {
    if (!is_closed_[i] && (impulses[3 * i] > 0 || relative_velocity[3 * i] < 0))
      is_closed_[i] = has_grown = true;
  }
  return has_grown;
}

/// Contacts are coupled if they act on one body. An island that has not changed keeps its solver.
void ByIslands::form_islands(const ContactProblem& problem) {
  const Contacts& contacts = problem.contacts;
  const std::vector<int> body_of_unknown = coupled_sets(problem.balance);
  std::vector<Index> first_contact(body_of_unknown.size(), -1);
  DisjointSets linked(contacts.size());
  for (Index i = 0; i < contacts.size(); ++i) {
    for (SparseRows::InnerIterator entry(contacts.jacobian, 3 * i); entry && is_closed_[i]; ++entry) {
      Index& first = first_contact[body_of_unknown[entry.col()]];
      if (first < 0) first = i;
      linked.join(first, i);
    }
  }
  std::vector<std::unique_ptr<Island>> known = std::exchange(islands_, {});
  for (const std::vector<Index>& members : linked.sets()) {
    if (!is_closed_[members.front()]) continue;
    std::vector<Index> rows;
    for (const Index i : members) rows.insert(rows.end(), {3 * i, 3 * i + 1, 3 * i + 2});
    const auto same = std::ranges::find_if(known, [&](const auto& one) { return one && one->rows == rows; });
    if (same != known.end()) {
      islands_.push_back(std::move(*same));
      continue;
    }
    require_size(std::ssize(members));
    Island& island = *islands_.emplace_back(
        std::make_unique<Island>(rows, problem.inverse.compliance(select_rows(contacts.jacobian, rows)),
                                 Frictions(contacts, members)));
    island.solver = make_solver(problem, island.compliance, island.friction);
  }
}

int ByIslands::correct(const ContactProblem& problem, const Vector& relative_velocity, Vector& impulses) {
  const SparseRows& jacobian = problem.contacts.jacobian;
  if (enlist(relative_velocity, impulses)) form_islands(problem);
  Vector relative = relative_velocity;
  Vector known = impulses;  // Those that `relative` belongs to.
  const auto catch_up = [&] {
    if (impulses != known)
      relative += jacobian * problem.inverse.solve(jacobian.transpose() * (impulses - known));
    known = impulses;
  };
  // Acceleration can leave a trace of an impulse on an open contact.
  for (Index i = 0; i < std::ssize(is_closed_); ++i) {
    if (!is_closed_[i]) impulses.segment<3>(3 * i).setZero();
  }
  catch_up();
  for (int iterations = 0;; form_islands(problem)) {
    for (const auto& island : islands_) {
      Vector own = impulses(island->rows);
      iterations += island->solver->solve(relative(island->rows) - island->compliance * own, own);
      impulses(island->rows) = own;
    }
    if (std::ranges::count(is_closed_, false) == 0) return iterations;
    catch_up();
    if (!enlist(relative, impulses)) return iterations;
  }
}

}  // namespace slipstick
