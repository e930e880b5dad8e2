#include "src/studies/sweep_table.h"

#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "src/results/table.h"

namespace slipstick {
namespace {

/// Runs may differ in their bodies and probes, and failed ones have few columns. Sound ones set the order.
std::vector<std::string> all_columns(const RunGrid& grid, Journal& journal) {
  std::vector<std::string> columns{"status"};
  std::set<std::string> seen{"status", "reason", "seconds", "meshes", "passing"};
  for (long run = 0; run < grid.size(); ++run) {
    const Json record = journal.has(run) ? journal.read(run) : Json::object();
    for (const auto& [name, value] : record.items()) {
      if (seen.insert(name).second) columns.push_back(name);
    }
  }
  columns.emplace_back("reason");
  return columns;
}

void write_rows(const RunGrid& grid, Journal& journal, const std::vector<std::string>& columns,
                OutputFile& file) {
  std::vector<Table::Cell> header;
  for (const auto& [key, value] : grid.values(0)) header.emplace_back(key);
  const auto unique = [&](const std::string& name) {
    return std::ranges::count(header, Table::Cell(name)) > 0 ? "result." + name : name;
  };
  for (const std::string& name : columns) header.emplace_back(unique(name));
  header.emplace_back(unique("run"));

  std::string text = csv_line(header);
  for (long run = 0; run < grid.size(); ++run) {
    Json record = journal.has(run) ? journal.read(run) : Json{{"status", "interrupted"}};
    std::vector<Table::Cell> row;
    for (const auto& [key, value] : grid.values(run))
      row.push_back(as_number(value) ? Table::Cell(*as_number(value)) : value);
    for (const std::string& name : columns) row.push_back(cell_of(record[name]));
    row.emplace_back(static_cast<double>(run));
    text += csv_line(row);
    if (text.size() < 1 << 16) continue;
    file.append(text);
    text.clear();
  }
  file.append(text);
}

}  // namespace

void write_sweep_table(const RunGrid& grid, Journal& journal, ResultFolder& folder) {
  const std::vector<std::string> columns = all_columns(grid, journal);
  folder.write_with("sweep.csv", [&](OutputFile& file) { write_rows(grid, journal, columns, file); });
  folder.write_with("sweep_seconds.csv",
                    [&](OutputFile& file) { write_rows(grid, journal, {"seconds"}, file); });
}

}  // namespace slipstick
