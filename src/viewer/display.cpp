#include <dlfcn.h>
#include <slipstick/errors.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>

#include "src/viewer/commands.h"

namespace slipstick::viewer {

bool has_display() {
  // VTK has loaded Xlib already, and Xlib's header would define half the dictionary as macros.
  auto* open = reinterpret_cast<void* (*)(const char*)>(dlsym(RTLD_DEFAULT, "XOpenDisplay"));
  // The connection stays open, since a virtual server resets when its last client leaves.
  return open != nullptr && open(nullptr) != nullptr;
}

void require_any_display() {
  constexpr const char* mark = "SLIPSTICK_IN_XVFB";
  if (has_display()) return;
  if (std::getenv(mark) == nullptr) {
    setenv(mark, "1", 1);
    std::vector<std::string> command{"xvfb-run", "--auto-servernum",
                                     std::filesystem::read_symlink("/proc/self/exe").string()};
    std::ifstream words("/proc/self/cmdline");
    std::string word;
    for (std::getline(words, word, '\0'); std::getline(words, word, '\0');) command.push_back(word);
    cli::become(std::move(command));
  }
  throw InputError("render", "there is no display, and no Xvfb to stand in for one",
                   "Install the packages xvfb, xauth and libgl1-mesa-dri.");
}

std::optional<bool> run_tool(std::vector<std::string> command) {
  std::vector<char*> words(command.size() + 1, nullptr);
  for (std::size_t k = 0; k < command.size(); ++k) words[k] = command[k].data();
  pid_t child = 0;
  if (posix_spawnp(&child, words.front(), nullptr, nullptr, words.data(), environ) != 0) return std::nullopt;
  int status = 0;
  return waitpid(child, &status, 0) == child && status == 0;
}

}  // namespace slipstick::viewer
