#include "src/system/linux.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <malloc.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>

namespace slipstick {

std::filesystem::path own_program() {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/exe", ignored);
}

void die_with_parent() { prctl(PR_SET_PDEATHSIG, SIGKILL); }

std::optional<std::array<int, 2>> private_pipe() {
  std::array<int, 2> ends{};
  return pipe2(ends.data(), O_CLOEXEC) == 0 ? std::optional(ends) : std::nullopt;
}

std::optional<std::array<int, 2>> private_socket_pair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return std::nullopt;
  return ends;
}

long send_without_signal(int socket, std::string_view bytes) {
  return send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
}

void start_in_folder(posix_spawn_file_actions_t& actions, const std::filesystem::path& folder) {
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
}

void keep_freed_memory() {
#ifdef __GLIBC__
  constexpr int largest_from_heap = 32 << 20;  // Bytes, and the most that glibc allows.
  constexpr int most_kept = 256 << 20;
  mallopt(M_MMAP_THRESHOLD, largest_from_heap);
  mallopt(M_TRIM_THRESHOLD, most_kept);
#endif
}

bool has_display() {
  // Newer VTKs do not link Xlib, and its header would define half the dictionary as macros.
  void* xlib = dlopen("libX11.so.6", RTLD_NOW);
  if (xlib == nullptr) return false;
  auto* open = reinterpret_cast<void* (*)(const char*)>(dlsym(xlib, "XOpenDisplay"));
  return open != nullptr && open(nullptr) != nullptr;
}

}  // namespace slipstick
