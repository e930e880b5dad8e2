#include <fmt/format.h>
#include <slipstick/errors.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

#include "contact/problem/local_problem.h"
#include "src/fclib/fclib.h"
#include "src/fclib/hdf5_file.h"

namespace slipstick {
namespace {

using Sparse = Eigen::SparseMatrix<double>;

Vector read_vector(const Hdf5File& file, const std::string& path, Index size = -1) {
  Vector values = file.reals(path);
  if (size >= 0 && values.size() != size)
    file.reject(path, fmt::format("has {} values, where {} are needed", values.size(), size));
  if (!values.allFinite()) file.reject(path, "holds a value that is not finite");
  return values;
}

/// For each entry of a compressed matrix, its row or column.
std::vector<long> expand(const Hdf5File& file, const std::string& path, std::vector<long> starts, Index lines,
                         Index entries) {
  const bool is_long_enough = std::ssize(starts) > lines;
  starts.resize(lines + 1);
  if (!is_long_enough || starts.front() != 0 || starts.back() > entries || !std::ranges::is_sorted(starts)) {
    file.reject(path, "does not index the matrix's entries");
  }
  std::vector<long> owners;
  for (Index line = 0; line < lines; ++line) owners.resize(starts[line + 1], line);
  return owners;
}

/// `nz` is −1 for compressed columns, −2 for compressed rows, and else the number of triplets. Those have
/// their rows in `i`, as in CSparse and Siconos.
Sparse read_matrix(const Hdf5File& file, const std::string& path, Index rows, Index columns) {
  if (file.integer(path + "/m") != rows || file.integer(path + "/n") != columns) {
    file.reject(path, fmt::format("is not {} by {}, as the vectors need", rows, columns));
  }
  const long layout = file.integer(path + "/nz");
  if (layout < -2) file.reject(path + "/nz", "is no known layout");
  const std::vector<long> inner = file.integers(path + "/i");
  const Vector values = file.reals(path + "/x");
  const Index stored = std::min(std::ssize(inner), values.size());
  std::vector<long> outer = file.integers(path + "/p");
  if (layout > std::min(stored, std::ssize(outer))) file.reject(path, "has fewer entries than its nz says");
  if (layout >= 0) {
    outer.resize(layout);
  } else {
    outer = expand(file, path + "/p", std::move(outer), layout == -1 ? columns : rows, stored);
  }

  std::vector<Eigen::Triplet<double, long>> entries;
  for (Index k = 0; k < std::ssize(outer); ++k) {
    const auto [row, column] = layout == -2 ? std::pair(outer[k], inner[k]) : std::pair(inner[k], outer[k]);
    if (row < 0 || row >= rows || column < 0 || column >= columns)
      file.reject(path, fmt::format("has its entry {} outside the matrix", k));
    if (!std::isfinite(values[k])) file.reject(path + "/x", "holds a value that is not finite");
    entries.emplace_back(row, column, values[k]);
  }
  Sparse matrix(rows, columns);
  matrix.setFromTriplets(entries.begin(), entries.end());
  return matrix;
}

/// Also refuses the kinds of problem that Slipstick has no solver for.
Vector read_friction(const Hdf5File& file, const std::string& form, const std::string& equalities) {
  const std::string remedy = "Slipstick solves three-dimensional problems with contacts only.";
  if (file.integer(form + "/spacedim") != 3) file.reject(form + "/spacedim", "is not 3", remedy);
  if (file.has(form + equalities)) file.reject(form + equalities, "adds equality constraints", remedy);
  Vector friction = read_vector(file, form + "/vectors/mu");
  if ((friction.array() < 0).any()) file.reject(form + "/vectors/mu", "holds a negative coefficient");
  return friction;
}

LocalProblem read_local(const Hdf5File& file) {
  const Vector friction = read_friction(file, "fclib_local", "/V");
  const Index size = 3 * friction.size();
  return {read_matrix(file, "fclib_local/W", size, size), read_vector(file, "fclib_local/vectors/q", size),
          friction};
}

GlobalProblem read_global(const Hdf5File& file, Notes& notes) {
  GlobalProblem global{.momentum = read_vector(file, "fclib_global/vectors/f"),
                       .friction = read_friction(file, "fclib_global", "/G")};
  const Index unknowns = global.momentum.size();
  global.offset = read_vector(file, "fclib_global/vectors/w", 3 * global.friction.size());
  global.transposed_jacobian = read_matrix(file, "fclib_global/H", unknowns, global.offset.size());
  global.mass = read_matrix(file, "fclib_global/M", unknowns, unknowns);
  const Sparse lower = global.mass.triangularView<Eigen::StrictlyLower>();
  const Sparse upper = global.mass.triangularView<Eigen::StrictlyUpper>();
  if (lower.coeffs().isZero(0) != upper.coeffs().isZero(0)) {
    notes.emplace_back("M holds one triangle only, so it is taken as symmetric");
    global.mass += Sparse((lower + upper).transpose());
  }
  return global;
}

/// HDF5 itself can crash or spin on damaged metadata, so a child process reads the file first.
void require_readable(const std::filesystem::path& path, bool as_global) {
  const pid_t child = fork();
  if (child == 0) {
    try {
      alarm(10 + file_size(path) / 1'000'000);
      const Hdf5File file(path);
      Notes notes;
      file.has("fclib_local") && !as_global ? void(read_local(file)) : void(read_global(file, notes));
    } catch (...) {
      // The parent meets the same fault, and reports it.
      _exit(1);
    }
    _exit(0);
  }
  int status = 0;
  if (child > 0 && waitpid(child, &status, 0) == child && WIFSIGNALED(status)) {
    throw InputError(path.string(), "the HDF5 file is damaged", "Export or fetch the problem again.");
  }
}

}  // namespace

std::optional<GlobalProblem> read_global_fclib(const std::filesystem::path& path, Notes& notes) {
  require_readable(path, true);
  const Hdf5File file(path);
  return file.has("fclib_global") ? std::optional(read_global(file, notes)) : std::nullopt;
}

LocalProblem read_fclib(const std::filesystem::path& path, Notes& notes) {
  require_readable(path, false);
  const Hdf5File file(path);
  const bool is_local = file.has("fclib_local");
  if (!is_local && !file.has("fclib_global"))
    file.reject("fclib_local or fclib_global", "is missing", "Check that this is an FCLIB problem.");
  std::optional<LocalProblem> problem = is_local ? read_local(file) : condense(read_global(file, notes));
  if (!problem) file.reject("fclib_global/M", "is singular");
  for (Index i = 0; i < problem->friction.size(); ++i) {
    if (problem->compliance.coeff(3 * i, 3 * i) > 0) continue;
    file.reject(fmt::format("contact {}", i), "has no positive compliance along its normal",
                "Leave out contacts that move nothing.");
  }
  return std::move(*problem);
}

}  // namespace slipstick
