#pragma once

#include <optional>
#include <string>
#include <utility>

namespace slipstick {

/// MPI, from its start to its end. ranks_mpi.cpp has it, and ranks_none.cpp refuses in a build without it.
class Ranks {
 public:
  Ranks();
  ~Ranks();
  Ranks(const Ranks&) = delete;
  Ranks& operator=(const Ranks&) = delete;

  int own() const { return own_; }
  int count() const { return count_; }

  static void send(int rank, const std::string& message);

  /// A message with its sender, if one has come. MPI's own waiting would spin on a core that a run needs.
  static std::optional<std::pair<int, std::string>> try_receive();

 private:
  int own_ = 0;
  int count_ = 0;
};

}  // namespace slipstick
