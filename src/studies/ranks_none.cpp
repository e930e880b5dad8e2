#include <slipstick/errors.h>

#include "src/studies/ranks.h"

namespace slipstick {

Ranks::Ranks() {
  throw InputError("mpirun", "this program was built without MPI, as the one in the Python wheel is",
                   "Run it without a launcher, on the cores of one machine, or build it with ./slipstick.");
}

// No Ranks exists, so nothing reaches these.
Ranks::~Ranks() = default;
void Ranks::send(int /*rank*/, const std::string& /*message*/) {}
std::optional<std::pair<int, std::string>> Ranks::try_receive() { return std::nullopt; }

}  // namespace slipstick
