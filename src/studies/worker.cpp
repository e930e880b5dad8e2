#include "src/studies/worker.h"

#include <slipstick/errors.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "src/system/linux.h"

namespace slipstick {
namespace {

/// A failure shows when the other end's answer does not come.
void send_message(int socket, const std::string& message) {
  const std::size_t size = message.size();
  const std::string framed = std::string(reinterpret_cast<const char*>(&size), sizeof size) + message;
  for (std::string_view rest = framed; !rest.empty();) {
    const ssize_t sent = send_without_signal(socket, rest);
    if (sent < 0 && errno != EINTR) return;
    if (sent > 0) rest.remove_prefix(sent);
  }
}

bool receive_bytes(int socket, char* bytes, std::size_t count) {
  for (std::size_t done = 0; done < count;) {
    const ssize_t received = recv(socket, bytes + done, count - done, 0);
    if (received == 0 || (received < 0 && errno != EINTR)) return false;
    if (received > 0) done += received;
  }
  return true;
}

std::optional<std::string> receive_message(int socket) {
  std::size_t size = 0;
  if (!receive_bytes(socket, reinterpret_cast<char*>(&size), sizeof size)) return std::nullopt;
  std::string message(size, '\0');
  return receive_bytes(socket, message.data(), size) ? std::optional(message) : std::nullopt;
}

/// Runs `body` in a child that dies with this process. Returns the child and a socket to it.
std::pair<pid_t, int> spawn(const std::function<void(int socket)>& body) {
  const pid_t parent = getpid();
  const auto sockets = private_socket_pair();
  const pid_t child = sockets ? fork() : -1;
  if (!sockets || child < 0)
    throw SimulationError("sweep", "cannot start a process: " + std::generic_category().message(errno),
                          "Lower --threads.");
  const std::array<int, 2> ends = *sockets;
  close(ends[child == 0 ? 0 : 1]);
  if (child > 0) return {child, ends[0]};

  die_with_parent();
  // Ctrl-C reaches the whole group, and it is for the parent to stop in good order.
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, SIG_IGN);
  try {
    if (getppid() == parent) body(ends[1]);
  } catch (...) {
    _exit(1);
  }
  _exit(0);
}

Delivery do_in_child(const Work& work, const std::string& task) {
  const auto [child, socket] = spawn([&](int to_parent) { send_message(to_parent, work(task)); });
  const std::optional<std::string> result = receive_message(socket);
  close(socket);
  int status = 0;
  waitpid(child, &status, 0);
  if (result) return {false, *result};
  return {true, WIFSIGNALED(status) ? strsignal(WTERMSIG(status))
                                    : "exit status " + std::to_string(WEXITSTATUS(status))};
}

}  // namespace

Worker::Worker(Work work) : work_(std::move(work)) { launch(); }
Worker::~Worker() { dismiss(); }

void Worker::launch() {
  std::tie(process_, socket_) = spawn([&](int socket) {
    while (const auto task = receive_message(socket))
      send_message(socket, do_in_child(work_, *task).packed());
  });
}

void Worker::dismiss() const {
  kill(process_, SIGKILL);
  waitpid(process_, nullptr, 0);
  close(socket_);
}

void Worker::start(const std::string& task) const { send_message(socket_, task); }

Delivery Worker::finish() {
  if (const auto message = receive_message(socket_)) return Delivery::unpack(*message);
  dismiss();
  launch();
  return {true, "its worker was killed"};
}

}  // namespace slipstick
