#include "src/results/plot.h"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "src/system/linux.h"

namespace slipstick {
namespace {

/// The picture comes back through a pipe, since gnuplot does not report a write that fails. Empty if it has
/// failed itself.
std::string run_gnuplot(const std::filesystem::path& folder, std::string script) {
  const auto opened = private_pipe();
  if (!opened) return "";
  const std::array<int, 2> ends = *opened;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  start_in_folder(actions, folder);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  std::array<std::string, 3> start{"gnuplot", "-e", "is_piped = 1"};
  const std::array<char*, 5> words{start[0].data(), start[1].data(), start[2].data(), script.data(), nullptr};
  pid_t child = 0;
  const bool started = posix_spawnp(&child, words[0], &actions, nullptr, words.data(), environ) == 0;
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  std::string picture;
  std::array<char, 1 << 16> block;
  for (ssize_t count = 0;
       (count = read(ends[0], block.data(), block.size())) > 0 || (count < 0 && errno == EINTR);)
    picture.append(block.data(), std::max<ssize_t>(count, 0));
  close(ends[0]);
  int status = 0;
  return started && waitpid(child, &status, 0) == child && status == 0 ? picture : "";
}

}  // namespace

void write_figure(ResultFolder& folder, const std::string& name, const std::vector<Panel>& panels,
                  PlotFormat format, Notes& notes) {
  const std::string script = gnuplot_script(name, panels, format);
  if (script.empty()) return;
  folder.write(name + ".gp", script);
  const std::string picture = run_gnuplot(folder.root(), name + ".gp");
  const std::string file = name + "." + plot_format_name(format);
  if (!picture.empty()) return folder.write(file, picture);
  notes.push_back(fmt::format("gnuplot is missing or failed, so {} was not drawn. Its script is beside it",
                              folder.path(file).string()));
}

}  // namespace slipstick
