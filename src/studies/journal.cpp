#include "src/studies/journal.h"

#include <fmt/format.h>
#include <slipstick/errors.h>

#include <nlohmann/json.hpp>

namespace slipstick {
namespace {

/// The format that this release writes. It reads this one and all before it.
constexpr int journal_format = 1;
constexpr const char* start_again = "Run the sweep again without --resume, or into another folder.";

std::string line_of(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace

Journal::Journal(ResultFolder& folder, const Fingerprint& fingerprint, long runs, bool resume)
    : path_(folder.path(file_name)), offsets_(runs, 0) {
  std::size_t sound = OutputFile::whole;
  if (resume && folder.holds(file_name)) {
    sound = take_up(fingerprint);
    folder.claim(file_name);
  } else {
    Json header{{"format", journal_format}};
    for (const auto& [part, digest] : fingerprint) header[part] = digest;
    folder.write(file_name, line_of(header));
  }
  writer_ = std::make_unique<OutputFile>(path_, sound);
  reader_.open(path_, std::ios::binary);
}

std::size_t Journal::take_up(const Fingerprint& fingerprint) try {
  std::ifstream file(path_, std::ios::binary);
  std::string line;
  std::getline(file, line);
  const Json header = Json::parse(line);
  if (header.at("format") > journal_format)
    throw InputError(path_.string(), "a later release wrote it", "Use a newer Slipstick.");
  for (const auto& [part, digest] : fingerprint) {
    if (header.at(part) == digest) continue;
    throw InputError(
        path_.string(),
        fmt::format("its runs cannot be mixed with new ones, because of a change in the {}", part),
        start_again);
  }
  std::size_t offset = line.size() + 1;
  for (; std::getline(file, line) && !file.eof(); offset += line.size() + 1) {
    const Json entry = Json::parse(line);
    if (entry.at("record").value("passing", false)) continue;
    const std::size_t run = entry.at("run");
    if (run >= offsets_.size() || offsets_[run] > 0)
      throw InputError(path_.string(), "the journal is damaged", start_again);
    offsets_[run] = offset;
    ++count_;
  }
  return offset;
} catch (const Json::exception&) {
  throw InputError(path_.string(), "the journal is damaged", start_again);
}

void Journal::add(long run, const Json& record) {
  const std::size_t offset = writer_->size();
  writer_->append(line_of({{"run", run}, {"record", record}}));
  offsets_[run] = offset;
  ++count_;
}

Json Journal::read(long run) {
  std::string line;
  reader_.clear();
  std::getline(reader_.seekg(static_cast<std::streamoff>(offsets_[run])), line);
  return std::move(Json::parse(line).at("record"));
}

}  // namespace slipstick
