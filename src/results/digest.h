#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace slipstick {

/// The 64-bit FNV-1a hash. It tells damaged or changed data from the original. Checkpoints store it, so it
/// must stay as it is.
struct Digest {
  std::uint64_t value = 0xcbf29ce484222325;

  Digest& add(std::span<const std::byte> bytes) {
    for (const std::byte byte : bytes) value = (value ^ std::to_integer<std::uint64_t>(byte)) * 0x100000001b3;
    return *this;
  }

  Digest& add(std::string_view text) { return add(std::as_bytes(std::span(text))); }
};

}  // namespace slipstick
