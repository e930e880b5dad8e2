#include "src/studies/run_record.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <slipstick/errors.h>

#include <nlohmann/json.hpp>

#include "geometry/io/scanner.h"
#include "src/results/digest.h"
#include "src/run/run.h"

namespace slipstick {

Json record_of(const SceneSpec& scene, const Summary& summary) {
  const Json whole = to_json(summary);
  Json record{{"status", whole["status"]}};
  for (const auto& [name, body] : whole["bodies"].items()) record[name + ".outcome"] = body["outcome"];

  Json rest;
  for (const auto& [key, value] : whole.items()) {
    // The history has columns of these names too.
    if (value.is_primitive()) rest[key.ends_with("iterations") ? "total_" + key : key] = value;
  }
  for (const auto& [name, body] : whole["bodies"].items()) {
    for (const char* key : {"vertices", "elements", "mass"}) rest[name + "." + key] = body[key];
    for (const char* key : {"tilt", "slip"}) rest[name + ".late_" + key] = body[key];
  }
  for (const auto& [column, value] : summary.last_row) {
    if (column != "time") rest[column] = summary.status == Status::ok ? Json(value) : Json();
  }
  rest["warnings"] = fmt::format("{}", fmt::join(whole["warnings"].get<Notes>(), "; "));
  rest["reason"] = summary.reason;
  rest["solvers"] = describe_solvers(summary);
  rest["seconds"] = summary.seconds.at("cpu");

  for (const auto& [name, value] : summary.measures) {
    const bool is_taken = rest.contains(name) || scene.parameters.contains(name) || name == "meshes" ||
                          name == "passing" || name == "run";
    record[is_taken ? "measures." + name : name] = value;
  }
  for (const CurveSpec& curve : scene.curves) record["curves." + curve.name] = curve.value;
  record.update(rest);
  return record;
}

Json run_to_record(const SceneText& scene, const std::vector<std::string>& overrides,
                   const std::filesystem::path& folder) try {
  RunningScene running(scene.parse(overrides));
  Json meshes = Json::object();
  for (const std::filesystem::path& file : running.mesh_files())
    meshes[file.string()] = mesh_file_digest(file);
  Json record = record_of(running.scene(), folder.empty() ? run_in_memory(running) : run(running, {folder}));
  record["meshes"] = meshes;
  return record;
} catch (const WriteError& error) {
  return failed_record(error.what(), true);
} catch (const std::bad_alloc&) {
  return failed_record("out of memory", true);
} catch (const std::exception& error) {
  return failed_record(error.what());
}

Json failed_record(const std::string& reason, bool passing) {
  return {{"status", "failed"}, {"reason", reason}, {"passing", passing}};
}

std::uint64_t mesh_file_digest(const std::filesystem::path& path) {
  std::error_code error;
  return is_regular_file(path, error) ? Digest().add(read_file(path)).value : 0;
}

}  // namespace slipstick
