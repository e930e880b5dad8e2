#include "src/results/history_file.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <slipstick/errors.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <fstream>

namespace slipstick {
namespace {

Row parse_row(std::string_view line) {
  Row row;
  for (const char* next = line.data(); next < line.data() + line.size(); ++next) {
    next = std::from_chars(next, line.data() + line.size(), row.emplace_back()).ptr;
  }
  return row;
}

std::size_t count_columns(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string header;
  std::getline(file, header);
  return std::ranges::count(header, ',') + 1;
}

/// Returns the digest of the lines that it visited.
std::uint64_t for_each_line(const std::filesystem::path& path, std::size_t bytes,
                            const std::function<void(const std::string&)>& visit) {
  std::ifstream file(path, std::ios::binary);
  Digest digest;
  std::size_t read = 0;
  for (std::string line; read < bytes && std::getline(file, line) && !file.eof(); read += line.size() + 1) {
    digest.add(line).add("\n");
    if (read > 0 && visit) visit(line);
  }
  return digest.value;
}

}  // namespace

HistoryFile::HistoryFile(const std::filesystem::path& path, const Columns& columns, const HistoryMark& mark)
    : width_(mark.bytes == 0 ? columns.size() : count_columns(path)),
      file_(path, mark.bytes),
      digest_{mark.digest} {
  if (mark.bytes == 0) pending_ = fmt::format("{}\n", fmt::join(columns, ","));
}

void HistoryFile::add(const Row& row) {
  // The shortest digits that read back as the same double.
  fmt::format_to(std::back_inserter(pending_), "{}\n",
                 fmt::join(std::span(row).first(std::min(width_, row.size())), ","));
  if (pending_.size() > 1 << 16 || std::chrono::steady_clock::now() - flushed_ > std::chrono::seconds(1))
    flush();
}

void HistoryFile::flush() {
  file_.append(pending_);
  digest_.add(pending_);
  pending_.clear();
  flushed_ = std::chrono::steady_clock::now();
}

HistoryMark HistoryFile::sync() {
  flush();
  file_.sync();
  return {file_.size(), digest_.value};
}

void replay_history(const std::filesystem::path& path, const HistoryMark& mark, std::size_t width,
                    const std::function<void(const Row&)>& visit) {
  if (for_each_line(path, mark.bytes, {}) != mark.digest) {
    throw InputError(path.string(), "it is missing, or has changed since the checkpoint was written",
                     "Restore it, or run again without --resume.");
  }
  for_each_line(path, mark.bytes, [&](const std::string& line) {
    Row row = parse_row(line);
    row.resize(width, NAN);
    visit(row);
  });
}

}  // namespace slipstick
