#include "src/results/summary.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "src/scene/version.h"

namespace slipstick {

std::string json_text(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string summary_text(const Summary& summary) { return json_text(to_json(summary)); }

std::string status_name(Status status) {
  constexpr std::array<const char*, 3> names{"ok", "failed", "interrupted"};
  return names.at(static_cast<std::size_t>(status));
}

std::string describe_solvers(const Summary& summary) {
  std::vector<std::string> counts;
  for (const auto& [solver, steps] : summary.statistics.steps_by_solver(summary.steps))
    counts.push_back(fmt::format("{}={}", solver, steps));
  return fmt::format("{}", fmt::join(counts, " "));
}

Json to_json(const Summary& summary) {
  const RunStatistics& statistics = summary.statistics;
  Json json{{"status", status_name(summary.status)},
            {"version", version()},
            {"method", summary.method},
            {"solvers", statistics.steps_by_solver(summary.steps)},
            {"steps", summary.steps},
            {"time", summary.time},
            {"unconverged_steps", statistics.unconverged_steps},
            {"halved_steps", statistics.halved_steps},
            {"fallback_steps", statistics.fallback_steps},
            {"first_order_steps", statistics.first_order_steps},
            {"held_steps", statistics.held_steps},
            {"mesh_changes", statistics.mesh_changes},
            {"iterations", statistics.iterations},
            {"inner_iterations", statistics.inner_iterations},
            {"max_residual", statistics.max_residual},
            {"max_penetration", statistics.max_penetration},
            {"seconds", summary.seconds},
            {"bodies", Json::object()},
            {"measures", Json::object()},
            {"warnings", summary.scene_warnings}};
  for (const std::string& warning : summary.run_warnings) json["warnings"].push_back(warning);
  json["total_substeps"] = statistics.substeps;
  json["solver_changes"] = Json::array();
  for (const auto& [step, solver] : statistics.solver_changes)
    json["solver_changes"].push_back({{"step", step}, {"solver", solver}});
  if (!summary.device.empty()) json["device"] = summary.device;
  if (!summary.reason.empty()) json["reason"] = summary.reason;
  for (const BodySummary& body : summary.bodies) {
    json["bodies"][body.name] = {{"vertices", body.vertices},
                                 {"elements", body.elements},
                                 {"mass", body.mass},
                                 {"outcome", body.verdict ? Json(body.verdict->outcome) : Json()},
                                 {"tilt", body.verdict ? Json(body.verdict->tilt) : Json()},
                                 {"slip", body.verdict ? Json(body.verdict->slip) : Json()},
                                 {"roll", body.verdict ? Json(body.verdict->roll) : Json()}};
  }
  for (const auto& [name, value] : summary.measures) json["measures"][name] = value;
  return json;
}

}  // namespace slipstick
