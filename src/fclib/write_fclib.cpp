#include <fmt/format.h>

#include "contact/problem/local_problem.h"
#include "src/fclib/fclib.h"
#include "src/fclib/hdf5_file.h"
#include "src/scene/version.h"

namespace slipstick {
namespace {

/// Past this, the dense W of an elastic body would take over 400 MB, and the file has the global form only.
constexpr Index most_local_contacts = 2000;

void write_integer(Hdf5File& file, const std::string& path, Index value) {
  file.write(path, std::array{static_cast<int>(value)});
}
void write_vector(Hdf5File& file, const std::string& path, const Vector& values) {
  file.write(path, std::span(values.data(), values.size()));
}

/// By compressed columns.
void write_matrix(Hdf5File& file, const std::string& path, Eigen::SparseMatrix<double> matrix) {
  matrix.makeCompressed();
  write_integer(file, path + "/m", matrix.rows());
  write_integer(file, path + "/n", matrix.cols());
  write_integer(file, path + "/nz", -1);
  write_integer(file, path + "/nzmax", matrix.nonZeros());
  file.write(path + "/p", std::span(matrix.outerIndexPtr(), matrix.cols() + 1));
  file.write(path + "/i", std::span(matrix.innerIndexPtr(), matrix.nonZeros()));
  file.write(path + "/x", std::span(matrix.valuePtr(), matrix.nonZeros()));
}

}  // namespace

std::string encode_fclib(const FrozenStep& step, const std::string& title) {
  GlobalProblem global;
  step.pose([&](const ContactProblem& problem) { global = linearise(problem, step.velocity); });

  Hdf5File file;
  const auto start_form = [&](const std::string& form) {
    write_integer(file, form + "/spacedim", 3);
    write_vector(file, form + "/vectors/mu", global.friction);
    file.write_text(form + "/info/title", title);
    file.write_text(form + "/info/description",
                    fmt::format("The step to t = {:g} s, from Slipstick {}", step.end_time, version()));
    file.write_text(form + "/info/math_info",
                    "Linearised at the step's solution. Impulses in N s, velocities in m/s");
  };
  start_form("fclib_global");
  write_matrix(file, "fclib_global/M", global.mass);
  write_matrix(file, "fclib_global/H", global.transposed_jacobian);
  write_vector(file, "fclib_global/vectors/f", global.momentum);
  write_vector(file, "fclib_global/vectors/w", global.offset);
  if (const auto local = global.friction.size() <= most_local_contacts ? condense(global) : std::nullopt) {
    start_form("fclib_local");
    write_matrix(file, "fclib_local/W", local->compliance);
    write_vector(file, "fclib_local/vectors/q", local->free_velocity);
  }
  write_vector(file, "solution/r", step.impulses);
  write_vector(file, "solution/u", global.transposed_jacobian.transpose() * step.velocity + global.offset);
  write_vector(file, "solution/v", step.velocity);
  return file.bytes();
}

}  // namespace slipstick
