#include "fem/linear/supernodes.h"

#include <cholmod.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <mutex>
#include <new>
#include <span>
#include <utility>

#include "fem/linear/serial_blas.h"

namespace slipstick {
namespace {

/// Nested dissection takes about as long for each block as this many operations of a factorisation.
constexpr double dissection_cost = 1e5;

/// The lower triangle of the pattern of blocks, by columns.
struct BlockGraph {
  BlockGraph(const Eigen::SparseMatrix<double>& lower, int block) {
    const auto size = static_cast<int>(lower.cols());
    std::vector<int> seen_in((size + block - 1) / block, -1);
    for (int column = 0; column < std::ssize(seen_in); ++column) {
      seen_in[column] = column;
      rows.push_back(column);
      const int begin = lower.outerIndexPtr()[block * column];
      const int end = lower.outerIndexPtr()[std::min(block * (column + 1), size)];
      for (const int row : std::span(lower.innerIndexPtr() + begin, end - begin)) {
        if (std::exchange(seen_in[row / block], column) != column) rows.push_back(row / block);
      }
      starts.push_back(static_cast<int>(rows.size()));
    }
  }

  cholmod_sparse view() {
    cholmod_sparse view{};
    view.nrow = view.ncol = starts.size() - 1;
    view.nzmax = rows.size();
    view.p = starts.data();
    view.i = rows.data();
    view.stype = -1;
    view.itype = CHOLMOD_INT;
    view.xtype = CHOLMOD_PATTERN;
    view.dtype = CHOLMOD_DOUBLE;
    view.packed = 1;
    return view;
  }

  std::vector<int> starts{0};
  std::vector<int> rows;
};

class Analysis {
 public:
  Analysis(cholmod_sparse graph, int block, int ordering) {
    cholmod_start(&common_);
    common_.supernodal = CHOLMOD_SUPERNODAL;
    common_.print = 0;
    common_.nmethods = 1;
    common_.method[0].ordering = ordering;
    // Small runs merge although they then store zeros. These sizes count unknowns.
    for (std::size_t& size : common_.nrelax) size = (size + block - 1) / block;
    // So does that of the parts at which dissection stops.
    common_.method[0].nd_small /= block;
    factor_ = cholmod_analyze(&graph, &common_);
  }

  ~Analysis() {
    cholmod_free_factor(&factor_, &common_);
    cholmod_finish(&common_);
  }

  Analysis(const Analysis&) = delete;
  Analysis& operator=(const Analysis&) = delete;

  double operations() const { return factor_ != nullptr ? common_.fl : INFINITY; }

  Supernodes supernodes() const {
    if (factor_ == nullptr) throw std::bad_alloc();
    const auto* order = static_cast<const int*>(factor_->Perm);
    const auto* starts = static_cast<const int*>(factor_->super);
    const auto* first_row = static_cast<const int*>(factor_->pi);
    const auto* rows = static_cast<const int*>(factor_->s);
    Supernodes found{{order, order + factor_->n}, {starts, starts + factor_->nsuper + 1}, {}};
    for (std::size_t s = 0; s < factor_->nsuper; ++s)
      found.rows.emplace_back(rows + first_row[s], rows + first_row[s + 1]);
    return found;
  }

 private:
  cholmod_common common_{};
  cholmod_factor* factor_;
};

/// METIS seeds `rand`, which the program around the library may be using.
class OwnRandomState {
 public:
  OwnRandomState() : before_(initstate(1, state_.data(), state_.size())) {}
  ~OwnRandomState() { setstate(before_); }
  OwnRandomState(const OwnRandomState&) = delete;
  OwnRandomState& operator=(const OwnRandomState&) = delete;

 private:
  alignas(std::int32_t) std::array<char, 128> state_{};
  char* before_;
};

}  // namespace

double minimum_degree_operations(const Eigen::SparseMatrix<double>& lower) {
  return Analysis(BlockGraph(lower, 1).view(), 1, CHOLMOD_AMD).operations();
}

Supernodes find_supernodes(const Eigen::SparseMatrix<double>& lower, int block) {
  if (lower.rows() == 0) return {{}, {0}, {}};
  const SerialBlas serial;
  BlockGraph graph(lower, block);
  const Analysis by_degree(graph.view(), block, CHOLMOD_AMD);
  if (by_degree.operations() * std::pow(block, 3) <
      dissection_cost * static_cast<double>(graph.starts.size()))
    return by_degree.supernodes();

  // METIS draws from one random generator for the whole process.
  static std::mutex one_at_a_time;
  const std::scoped_lock lock(one_at_a_time);
  const OwnRandomState random;
  // CHOLMOD's own dissection takes only separators from METIS, whose ordering would replace the handler of
  // SIGTERM while it runs.
  const Analysis by_dissection(graph.view(), block, CHOLMOD_NESDIS);
  return (by_dissection.operations() < by_degree.operations() ? by_dissection : by_degree).supernodes();
}

}  // namespace slipstick
