#pragma once

#include "src/results/summary.h"
#include "src/results/table.h"
#include "src/studies/contenders.h"
#include "src/studies/observer.h"

namespace slipstick {

struct Comparison {
  Status status = Status::ok;  ///< `failed` if any run did.
  Table table;
};

/// Runs the scene under each contender and beside tight reference runs, and writes the table, plots and
/// frames. `fine_step` is that of the finest reference. Throws InputError before it writes anything.
Comparison compare(Contest contest, std::optional<double> fine_step, const std::filesystem::path& folder,
                   const Observer& observer);

/// Gives the step that reaches `time` to each contender, and writes how their residuals fall with time.
Comparison compare_step(const Contest& contest, double time, const std::filesystem::path& folder,
                        const Observer& observer);

}  // namespace slipstick
