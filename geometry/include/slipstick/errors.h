#pragma once

#include <stdexcept>
#include <string>

namespace slipstick {

/// A failure that the user can act on. `what()` gives the place and the cause, and below them the remedy.
class Error : public std::runtime_error {
 public:
  Error(const std::string& place, const std::string& cause, const std::string& remedy)
      : std::runtime_error(place + ": " + cause + "\n  " + remedy) {}
};

/// A scene, mesh or option is wrong. Nothing has been written.
class InputError : public Error {
 public:
  using Error::Error;
};

/// The computation cannot go on. What it reached is kept.
class SimulationError : public Error {
 public:
  using Error::Error;
};

/// A result could not be stored.
class WriteError : public Error {
 public:
  using Error::Error;
};

}  // namespace slipstick
