#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace slipstick {

struct Csv {
  std::vector<std::string> header;
  std::vector<std::vector<std::string>> rows;  ///< Each as long as the header, and with no empty cell.
};

/// Reads a table as spreadsheets save it: with commas, semicolons or tabs, quoted cells, blank rows and title
/// lines. A decimal comma becomes a point. Throws InputError for what is ambiguous or incomplete.
Csv read_csv(const std::filesystem::path& path);

}  // namespace slipstick
