#include "src/studies/scoreboard/scoreboard.h"

#include <fmt/format.h>
#include <slipstick/errors.h>

#include <nlohmann/json.hpp>
#include <set>

#include "src/model/scene_facts.h"
#include "src/results/plot.h"
#include "src/run/run.h"
#include "src/scene/value.h"

namespace slipstick {
namespace {

/// A method that needs a short step gets at most this many substeps.
constexpr double most_substeps = 256;

/// The figure shows smaller errors at this one. They are round-off, or below the default tolerance.
constexpr double least_shown_error = 1e-9;

std::string scene_file(const std::string& name) { return "scenes/" + name; }

bool is_scoreboard_file(const std::string& name) {
  return name == "scoreboard.csv" || is_figure_file(name, "scoreboard") ||
         std::ranges::any_of(friction_test_files(),
                             [&](const auto& file) { return name == scene_file(file.first); });
}

SceneSpec scene_of(const ScoreboardRequest& request, const FrictionTest& test, Contender contender) {
  const Contest contest{
      find_scene((request.folder / scene_file(test.name + ".toml")).string()), request.overrides, {}};
  const RunningScene running(contest.scene_for(contender));
  const Model& model = running.model();
  const auto& longest_step = model.contact.solver.method.longest_step;
  if (longest_step && model.time.substeps == 1) {
    const double wanted = std::ceil(model.time.step / longest_step(scene_facts(model, running.mesh())));
    contender.overrides.push_back(fmt::format("time.substeps={}", std::clamp(wanted, 1.0, most_substeps)));
  }
  return contest.scene_for(contender);
}

/// The answer with the greatest error.
Json score(const FrictionTest& test, const Summary& summary) {
  Json worst{{"error", -1.0}};
  for (const auto& [measure, expected, scale] : test.answers) {
    const auto found = std::ranges::find(summary.measures, measure, &std::pair<std::string, double>::first);
    if (found == summary.measures.end() || !std::isfinite(found->second))
      return {{"status", "missed"}, {"reason", fmt::format("the run gave no '{}'", measure)}};
    if (const double error = std::abs(found->second - expected) / scale; error > worst["error"])
      worst = {{"status", "ok"},
               {"error", error},
               {"measure", measure},
               {"value", found->second},
               {"expected", expected}};
  }
  return worst;
}

Json run_test(const ScoreboardRequest& request, const FrictionTest& test, const Contender& contender) {
  RunningScene running(scene_of(request, test, contender));
  const Summary summary = run_in_memory(
      running, [&](const Row& /*row*/) { return running.stepping_cpu_seconds() < request.cpu_limit; });
  Json result{{"status", "failed"}, {"reason", summary.reason}};
  if (summary.status == Status::ok) result = score(test, summary);
  if (summary.status == Status::interrupted) {
    result = {{"status", "slow"},
              {"reason",
               fmt::format("it reached t = {:g} s in {:g} s of CPU time", summary.time, request.cpu_limit)}};
  }
  result["cpu_seconds"] = running.stepping_cpu_seconds();
  result["substeps"] = static_cast<double>(summary.statistics.substeps) / static_cast<double>(summary.steps);
  result["unconverged_steps"] = summary.statistics.unconverged_steps;
  result["halved_steps"] = summary.statistics.halved_steps;
  result["max_residual"] = summary.statistics.max_residual;
  return result;
}

/// The results by contender, and then by test. Those that an interruption left out are null.
class Results {
 public:
  explicit Results(const ScoreboardRequest& request)
      : request_(request), results_(request.contenders.size() * request.tests.size()) {}

  /// False if it was interrupted.
  bool gather(Pool& pool, const Observer& observer) {
    std::vector<std::size_t> running(pool.size());
    std::size_t started = 0;
    const auto start_next = [&](std::size_t slot) {
      if (started < results_.size()) pool.start(slot, std::to_string(running[slot] = started++));
    };
    for (std::size_t slot = 0; slot < pool.size(); ++slot) start_next(slot);
    for (std::size_t done = 0; done < results_.size();) {
      if (!observer.progress("scoreboard", static_cast<double>(done) / static_cast<double>(results_.size())))
        return false;
      const auto ended = pool.collect();
      if (!ended) continue;
      const auto& [slot, delivery] = *ended;
      results_[running[slot]] = delivery.crashed
                                    ? Json{{"status", "failed"}, {"reason", "it crashed: " + delivery.bytes}}
                                    : Json::parse(delivery.bytes);
      if (const Json& result = results_[running[slot]]; result.contains("reason")) {
        observer.warn(fmt::format("{} on {}: {}", request_.contenders[running[slot] / tests()].name,
                                  request_.tests[running[slot] % tests()].name,
                                  result["reason"].get<std::string>()));
      }
      ++done;
      start_next(slot);
    }
    return true;
  }

  Table table() const {
    Table table;
    for (std::size_t k = 0; k < results_.size(); ++k) {
      if (results_[k].is_null()) continue;
      Table::Record record{{"method", request_.contenders[k / tests()].name},
                           {"test", request_.tests[k % tests()].name}};
      for (const char* column : {"status", "error", "cpu_seconds", "measure", "value", "expected", "substeps",
                                 "unconverged_steps", "halved_steps", "max_residual", "reason"})
        record.emplace_back(column, cell_of(results_[k].value(column, Json())));
      table.add(record);
    }
    return table;
  }

  std::string text() const {
    Table table;
    for (std::size_t t = 0; t < tests(); ++t) {
      Table::Record record{{"method", request_.tests[t].name}};
      for (std::size_t c = 0; c < request_.contenders.size(); ++c)
        record.emplace_back(request_.contenders[c].name + " ", brief(results_[c * tests() + t]));
      table.add(record);
    }
    return table.text() +
           "Each cell has the relative error and the CPU time. A star marks a run with unconverged steps.\n";
  }

  std::vector<Panel> panels() const {
    std::vector<Panel> panels;
    for (std::size_t t = 0; t < tests(); ++t) {
      Panel& panel = panels.emplace_back(
          Panel{{"CPU time (s)", true}, {"relative error", true}, {}, true, request_.tests[t].title});
      for (std::size_t c = 0; c < request_.contenders.size(); ++c) {
        Series& series = panel.series.emplace_back(Series{request_.contenders[c].name});
        if (const Json& result = results_[c * tests() + t]; result.contains("error"))
          series.points.emplace_back(result["cpu_seconds"].get<double>(),
                                     std::max(result["error"].get<double>(), least_shown_error));
      }
    }
    return panels;
  }

 private:
  std::size_t tests() const { return request_.tests.size(); }

  static std::string brief(const Json& result) {
    if (result.is_null()) return "";
    if (!result.contains("error")) return result["status"];
    return fmt::format("{:.0e} {:.2f}s{}", result["error"].get<double>(), result["cpu_seconds"].get<double>(),
                       result["unconverged_steps"] > 0 ? "*" : "");
  }

  const ScoreboardRequest& request_;
  std::vector<Json> results_;
};

/// Keys and values are checked on one scene, so that a mistake does not fail every run. Returns the overrides
/// that change more than how the tests are solved.
std::set<std::string> check_overrides(const ScoreboardRequest& request) {
  // A scene that reads a mesh can be checked only once that is written.
  const std::string scene = friction_test_files().at(request.tests.front().name + ".toml");
  const bool reads_mesh = scene.find("\nmesh = ") != std::string::npos;
  std::set<std::string> changes;
  for (const Contender& contender : request.contenders) {
    std::vector<std::string> overrides = request.overrides;
    overrides.insert(overrides.end(), contender.overrides.begin(), contender.overrides.end());
    if (!reads_mesh) parse_scene(scene, "scoreboard", {}, overrides);
    for (const std::string& text : overrides) {
      const bool only_steers = text.starts_with("time.") || text.starts_with("contact.");
      if (!only_steers || text.starts_with("contact.friction") || text.starts_with("contact.pairs"))
        changes.insert(text);
    }
  }
  return changes;
}

}  // namespace

std::vector<FrictionTest> friction_tests_named(const std::vector<std::string>& names,
                                               const std::string& place) {
  std::vector<FrictionTest> tests = friction_tests();
  std::vector<std::string> known(tests.size());
  std::ranges::transform(tests, known.begin(), &FrictionTest::name);
  for (const std::string& name : names) {
    if (std::ranges::count(known, name) == 0)
      throw InputError(place, fmt::format("'{}' is no test", name), suggest(name, known));
  }
  std::erase_if(tests, [&](const FrictionTest& test) {
    return !names.empty() && std::ranges::count(names, test.name) == 0;
  });
  return tests;
}

std::string do_scoreboard_task(const ScoreboardRequest& request, const std::string& task) {
  const std::size_t number = std::stoul(task);
  Json result;
  try {
    result = run_test(request, request.tests[number % request.tests.size()],
                      request.contenders[number / request.tests.size()]);
  } catch (const InputError& error) {
    result = {{"status", "refused"}, {"reason", error.what()}};
  } catch (const std::exception& error) {
    result = {{"status", "failed"}, {"reason", error.what()}};
  }
  return result.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Scoreboard run_scoreboard(const ScoreboardRequest& request, Pool& pool, const Observer& observer) {
  for (const std::string& change : check_overrides(request))
    observer.warn(fmt::format("the closed forms do not follow {}, so the errors may mean little", change));
  ResultFolder folder(request.folder, "scoreboard", is_scoreboard_file, observer.warn);
  folder.clear();
  for (const auto& [name, text] : friction_test_files()) folder.write(scene_file(name), text);
  Results results(request);
  const bool is_complete = results.gather(pool, observer);
  Scoreboard board{is_complete ? Status::ok : Status::interrupted, results.table(), results.text()};
  folder.write("scoreboard.csv", board.runs.csv());
  Notes notes;
  write_figure(folder, "scoreboard", results.panels(), observer.plots, notes);
  std::ranges::for_each(notes, observer.warn);
  return board;
}

}  // namespace slipstick
