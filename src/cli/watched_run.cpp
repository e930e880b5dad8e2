#include "src/cli/watched_run.h"

#include <fmt/format.h>
#include <tbb/global_control.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

#include "src/cli/console.h"

namespace slipstick::cli {
namespace {

std::atomic<bool> stop_requested;

Summary run_with_progress(RunningScene& running, const Arguments& arguments, RunOptions options,
                          const std::string& label, const std::function<void(const Row&)>& collect) {
  ProgressBar bar(!arguments.has("quiet"));
  options.observe = [&](const Row& row) {
    if (collect) collect(row);
    bar.show(label, running.done());
    return !stop_requested;
  };
  return run(running, options);
}

}  // namespace

void catch_interruptions() {
  struct sigaction action{};
  action.sa_handler = [](int /*signal*/) {
    stop_requested = true;
    constexpr std::string_view notice = "\nStopping after this step. Interrupt again to quit at once.\n";
    [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, notice.data(), notice.size());
  };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
}

bool is_interrupted() { return stop_requested; }

Summary watched_run(RunningScene& running, const Arguments& arguments, const std::filesystem::path& folder,
                    const std::string& label, const std::function<void(const Row&)>& collect) {
  catch_interruptions();
  const auto warn = [&](const std::string& sentence) { print_warning(label + ": " + sentence); };
  Summary summary = run_with_progress(running, arguments,
                                      {.folder = folder,
                                       .resume = arguments.has("resume"),
                                       .warn = warn,
                                       .export_time = arguments.seconds("export-problem")},
                                      label, collect);
  std::ranges::for_each(summary.run_warnings, warn);
  const std::string kept =
      fmt::format("The results up to t = {:g} s are in {}.", summary.time, folder.string());
  if (summary.status == Status::failed) print_error(summary.reason + "\n  " + kept);
  if (summary.status == Status::interrupted) {
    std::fprintf(stderr, "Interrupted. %s `slipstick run` with --resume goes on from there.\n", kept.c_str());
  }
  return summary;
}

StudyConsole::StudyConsole(const Arguments& arguments)
    : bar_(!arguments.has("quiet")),
      plots_(plot_format_named(arguments.text("plot-format").value_or("png"), "--plot-format")) {
  catch_interruptions();
}

Option plot_format_option() { return {"plot-format", "FORMAT", "png, svg or pdf. By default png."}; }

Observer StudyConsole::observer() {
  const auto warn = [this](const std::string& sentence) {
    bar_.erase();
    print_warning(sentence);
  };
  return {warn,
          [this](const std::string& work, double done) {
            bar_.show(work, done);
            return !is_interrupted();
          },
          plots_};
}

Exit with_pool(const Work& work, const std::function<Exit(Pool&)>& lead) {
  using Control = tbb::global_control;
  const auto cores = static_cast<int>(Control::active_value(Control::max_allowed_parallelism));
  const Control one_thread(Control::max_allowed_parallelism, 1);
  Pool pool(work, cores);
  if (pool.leads()) return lead(pool);
  catch_interruptions();
  pool.serve();
  return Exit::done;
}

Exit exit_status(Status status) {
  if (status == Status::ok) return Exit::done;
  return status == Status::failed ? Exit::failed : Exit::interrupted;
}

}  // namespace slipstick::cli
