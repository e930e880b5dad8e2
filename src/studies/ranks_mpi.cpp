#include <mpi.h>

#include "src/studies/ranks.h"

namespace slipstick {

Ranks::Ranks() {
  MPI_Init(nullptr, nullptr);
  MPI_Comm_rank(MPI_COMM_WORLD, &own_);
  MPI_Comm_size(MPI_COMM_WORLD, &count_);
}

Ranks::~Ranks() { MPI_Finalize(); }

void Ranks::send(int rank, const std::string& message) {
  MPI_Send(message.data(), static_cast<int>(message.size()), MPI_CHAR, rank, 0, MPI_COMM_WORLD);
}

std::optional<std::pair<int, std::string>> Ranks::try_receive() {
  int has_come = 0;
  MPI_Status status;
  // The first probe may only move the message in.
  for (int tries = 0; tries < 2 && has_come == 0; ++tries)
    MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &has_come, &status);
  if (has_come == 0) return std::nullopt;
  int size = 0;
  MPI_Get_count(&status, MPI_CHAR, &size);
  std::string message(size, '\0');
  MPI_Recv(message.data(), size, MPI_CHAR, status.MPI_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  return std::pair(status.MPI_SOURCE, std::move(message));
}

}  // namespace slipstick
