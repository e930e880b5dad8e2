#pragma once

// Every call that only Linux or glibc has. The rest of the source keeps to POSIX.

#include <spawn.h>

#include <array>
#include <filesystem>
#include <optional>
#include <string_view>

namespace slipstick {

/// The file of the running program, with links followed. Empty if the system does not tell.
std::filesystem::path own_program();

/// Has this process killed when its parent ends.
void die_with_parent();

/// Two descriptors, which no program that is started later inherits. Nothing on failure, with errno set.
std::optional<std::array<int, 2>> private_pipe();
std::optional<std::array<int, 2>> private_socket_pair();

/// As `send`, but a closed socket gives an error and no SIGPIPE.
long send_without_signal(int socket, std::string_view bytes);

void start_in_folder(posix_spawn_file_actions_t& actions, const std::filesystem::path& folder);

/// Each step frees what the next one needs. glibc would return it to the system, and then fault it in again.
void keep_freed_memory();

/// Whether an X server answers. The connection stays open, since a virtual server resets when its last client
/// leaves.
bool has_display();

}  // namespace slipstick
