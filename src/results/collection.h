#pragma once

#include <fmt/format.h>

#include <string>

// The text of a ParaView collection (.pvd).
namespace slipstick {

inline constexpr std::string_view collection_start =
    "<?xml version=\"1.0\"?>\n<VTKFile type=\"Collection\" version=\"1.0\">\n<Collection>\n";
inline constexpr std::string_view collection_end = "</Collection>\n</VTKFile>\n";

/// Names must be free of XML's special characters.
inline std::string collection_entry(double time, std::size_t part, std::string_view name,
                                    std::string_view file) {
  return fmt::format("<DataSet timestep=\"{}\" part=\"{}\" name=\"{}\" file=\"{}\"/>\n", time, part, name,
                     file);
}

}  // namespace slipstick
