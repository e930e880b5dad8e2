#pragma once

#include "src/cli/command.h"
#include "src/cli/progress.h"
#include "src/run/run.h"
#include "src/studies/observer.h"
#include "src/studies/pool.h"

namespace slipstick::cli {

/// From now on Ctrl-C or SIGTERM only sets `is_interrupted`. A second one ends the program.
void catch_interruptions();
bool is_interrupted();

/// Runs with a progress bar until done or interrupted, and prints warnings and any failure.
/// `label` names the run, and `collect` gets its rows.
Summary watched_run(RunningScene& running, const Arguments& arguments, const std::filesystem::path& folder,
                    const std::string& label, const std::function<void(const Row&)>& collect = {});

/// Shows a study's warnings and progress, and lets Ctrl-C interrupt it.
class StudyConsole {
 public:
  explicit StudyConsole(const Arguments& arguments);
  Observer observer();

 private:
  ProgressBar bar_;
  PlotFormat plots_;
};

/// For the commands that plot.
Option plot_format_option();

/// Gives `lead` a pool with a worker for each core, or for each MPI rank, that does `work` on one thread. On
/// the other ranks it only serves.
Exit with_pool(const Work& work, const std::function<Exit(Pool&)>& lead);

Exit exit_status(Status status);

}  // namespace slipstick::cli
