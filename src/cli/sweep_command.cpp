#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "src/cli/console.h"
#include "src/cli/watched_run.h"
#include "src/studies/sweep.h"

namespace slipstick::cli {
namespace {

Exit sweep_on(Pool& pool, const Arguments& arguments) {
  const SceneText scene = find_scene(arguments.operand);
  const Sweep sweep{scene,
                    arguments.all("set"),
                    RunGrid(arguments.all("vary"), arguments.has("zip"), arguments.text("rows")),
                    arguments.output(scene.name()),
                    arguments.all("plot"),
                    arguments.has("frames"),
                    arguments.has("resume")};
  const SweepReport report = run_sweep(sweep, pool, StudyConsole(arguments).observer());
  std::string text = fmt::format("{} of {} runs are done, and {} failed.\n", report.finished,
                                 sweep.grid.size(), report.failed);
  for (const auto& [outcome, count] : report.outcomes) text += fmt::format("  {:<8}{}\n", outcome, count);
  if (report.status == Status::interrupted) text += "The same command with --resume does the rest.\n";
  print_result(arguments,
               {{"status", status_name(report.status)},
                {"runs", sweep.grid.size()},
                {"finished", report.finished},
                {"resumed", report.resumed},
                {"failed", report.failed},
                {"outcomes", report.outcomes},
                {"workers", pool.size()}},
               text + fmt::format("Results are in {}\n", sweep.folder.string()));
  return exit_status(report.status);
}

Exit sweep_scene(const Arguments& arguments) {
  return with_pool(do_sweep_task, [&](Pool& pool) { return sweep_on(pool, arguments); });
}

}  // namespace

Command sweep_command() {
  return {"sweep",
          "SCENE",
          "Runs a scene over a grid of values, on all cores or under mpirun, and tabulates and plots the "
          "results.",
          {{"vary", "KEY=VALUES", "A,B,C or FIRST:LAST:COUNT or FIRST:LAST:COUNT:log. May be repeated.", '\0',
            true},
           {"zip", "", "Varies the keys together, and not in all combinations."},
           {"rows", "FILE", "A CSV file with keys as its header, and a run in each row."},
           {"plot", "COLUMN", "By default the outcome and the measures. May be repeated.", '\0', true},
           {"frames", "", "Keeps each run's results in runs/N/."},
           {"resume", "", "Leaves out the runs that the folder already has."},
           plot_format_option()},
          sweep_scene};
}

}  // namespace slipstick::cli
