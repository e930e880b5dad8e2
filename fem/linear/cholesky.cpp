#include "fem/linear/cholesky.h"

#include <cholmod.h>

#include <algorithm>
#include <new>
#include <span>

#include "fem/linear/serial_blas.h"

namespace slipstick {

struct Cholesky::Cholmod {
  cholmod_common common{};
  cholmod_factor* factor = nullptr;
};

namespace {

cholmod_sparse view_of(const Eigen::SparseMatrix<double>& lower) {
  cholmod_sparse view{};
  view.nrow = view.ncol = lower.rows();
  view.nzmax = lower.nonZeros();
  // CHOLMOD only reads these, but its struct has no const.
  view.p = const_cast<int*>(lower.outerIndexPtr());
  view.i = const_cast<int*>(lower.innerIndexPtr());
  view.x = const_cast<double*>(lower.valuePtr());
  view.stype = -1;
  view.itype = CHOLMOD_INT;
  view.xtype = CHOLMOD_REAL;
  view.dtype = CHOLMOD_DOUBLE;
  view.sorted = view.packed = 1;
  return view;
}

}  // namespace

double dot(const InverseColumn& a, const InverseColumn& b) {
  // Two paths to the root share their ends, so walk back from there until they part.
  std::size_t shared = 0;
  auto run_b = b.runs.rbegin();
  for (auto run_a = a.runs.rbegin(); run_a != a.runs.rend() && run_b != b.runs.rend(); ++run_a, ++run_b) {
    if (run_a->end != run_b->end) break;
    shared += run_a->end - std::max(run_a->begin, run_b->begin);
    if (run_a->begin != run_b->begin) break;
  }
  return dot_product(a.values.data() + a.values.size() - shared, b.values.data() + b.values.size() - shared,
                     shared);
}

Cholesky::Cholesky() : cholmod_(std::make_unique<Cholmod>()) {
  cholmod_common& common = cholmod_->common;
  cholmod_start(&common);
  common.supernodal = CHOLMOD_SUPERNODAL;
  common.quick_return_if_not_posdef = 1;
  common.print = 0;
}

Cholesky::~Cholesky() {
  cholmod_free_factor(&cholmod_->factor, &cholmod_->common);
  cholmod_finish(&cholmod_->common);
}

bool Cholesky::factor(const Eigen::SparseMatrix<double>& lower) {
  if (lower.rows() == 0) return true;
  // CHOLMOD reports success on NaN.
  if (!lower.coeffs().allFinite()) return false;
  const SerialBlas serial;
  cholmod_common& common = cholmod_->common;
  cholmod_sparse view = view_of(lower);
  std::vector<int> pattern(lower.outerIndexPtr(), lower.outerIndexPtr() + lower.cols() + 1);
  pattern.insert(pattern.end(), lower.innerIndexPtr(), lower.innerIndexPtr() + lower.nonZeros());
  if (cholmod_->factor == nullptr || pattern != pattern_) {
    pattern_ = std::move(pattern);
    cholmod_free_factor(&cholmod_->factor, &common);
    cholmod_->factor = cholmod_analyze(&view, &common);
    if (cholmod_->factor == nullptr) throw std::bad_alloc();
    // Dense blocks run about five times as many operations a second as a solve, which waits for memory.
    cost_in_solves_ = common.fl / (5 * 4 * common.lnz);
  }
  cholmod_factorize(&view, cholmod_->factor, &common);
  if (common.status < CHOLMOD_OK) throw std::bad_alloc();
  if (common.status == CHOLMOD_NOT_POSDEF) return false;
  read_structure();
  return true;
}

void Cholesky::read_structure() {
  const cholmod_factor& factor = *cholmod_->factor;
  const auto* first_column = static_cast<const int*>(factor.super);
  const auto* first_row = static_cast<const int*>(factor.pi);
  const auto* first_value = static_cast<const int*>(factor.px);
  supernodes_.clear();
  supernode_at_.clear();
  for (std::size_t s = 0; s < factor.nsuper; ++s) {
    supernodes_.push_back({static_cast<const double*>(factor.x) + first_value[s],
                           static_cast<const int*>(factor.s) + first_row[s],
                           static_cast<std::size_t>(first_row[s + 1] - first_row[s]),
                           static_cast<std::size_t>(first_column[s + 1] - first_column[s])});
    supernode_at_.resize(first_column[s + 1], static_cast<int>(s));
  }
  position_.resize(factor.n);
  int position = 0;
  for (const int unknown : std::span(static_cast<const int*>(factor.Perm), factor.n))
    position_[unknown] = position++;
}

Vector Cholesky::solve(const Vector& right_side) const {
  Vector x(right_side.size());
  Vector work(right_side.size());
  for (Index i = 0; i < x.size(); ++i) x[position_[i]] = right_side[i];
  for (const Supernode& supernode : supernodes_) forward_substitute(supernode, x.data(), work.data());
  for (std::size_t s = supernodes_.size(); s-- > 0;) back_substitute(supernodes_[s], x.data(), work.data());
  for (Index i = 0; i < x.size(); ++i) work[i] = x[position_[i]];
  return work;
}

InverseColumn Cholesky::inverse_column(Index unknown) const {
  Vector x = Vector::Unit(std::ssize(position_), position_[unknown]);
  Vector work(x.size());
  InverseColumn column;
  for (int position = position_[unknown];;) {
    const Supernode& supernode = supernodes_[supernode_at_[position]];
    forward_substitute(supernode, x.data(), work.data());
    const int begin = supernode.rows[0];
    const int end = begin + static_cast<int>(supernode.width);
    if (column.runs.empty() || column.runs.back().end != begin) column.runs.push_back({begin, end});
    column.runs.back().end = end;
    column.values.insert(column.values.end(), x.data() + begin, x.data() + end);
    if (supernode.height == supernode.width) return column;
    position = supernode.rows[supernode.width];
  }
}

}  // namespace slipstick
