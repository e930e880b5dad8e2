#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "src/cli/console.h"
#include "src/cli/watched_run.h"
#include "src/studies/demo.h"

namespace slipstick::cli {
namespace {

std::string table_row(const std::string& quantity, const std::string& measured,
                      const std::string& closed_form) {
  return fmt::format("  {:<32}{:>13}{:>13}\n", quantity, measured, closed_form);
}

void describe_case(const DemoCase& one, const std::string& outcome, Json& json, std::string& text) {
  json = {{"angle", one.parameter("angle")},
          {"mu", one.parameter("mu")},
          {"outcome", outcome},
          {"rigid_outcome", one.rigid_outcome()}};
  text += fmt::format("\nSlope {:g} degrees, friction {:g}\n", one.parameter("angle"), one.parameter("mu"));
  text += table_row("outcome", outcome, one.rigid_outcome());
  for (const Finding& finding : one.findings()) {
    json["findings"].push_back({{"quantity", finding.quantity},
                                {"unit", finding.unit},
                                {"measured", finding.measured},
                                {"closed_form", finding.closed_form}});
    text += table_row(fmt::format("{} ({})", finding.quantity, finding.unit),
                      std::isnan(finding.measured) ? "not reached" : fmt::format("{:.6g}", finding.measured),
                      fmt::format("{:.6g}", finding.closed_form));
  }
}

Exit run_demo(const Arguments& arguments) {
  const std::filesystem::path folder = arguments.output("demo");
  Json json{{"status", "ok"}};
  std::string text = "A soft block on a tilted ramp, beside the closed forms for a rigid one.\n\n" +
                     table_row("", "measured", "closed form");
  std::string files = "\nOpen these in ParaView:\n";
  for (DemoCase& one : demo_cases(arguments.all("set"))) {
    const Summary summary = watched_run(one.running(), arguments, folder / one.name(), one.name(),
                                        [&](const Row& row) { one.add(row); });
    const auto& verdict = summary.bodies.front().verdict;
    if (!verdict) {
      print_result(arguments, to_json(summary), "");
      return exit_status(summary.status);
    }
    describe_case(one, verdict->outcome, json["cases"][one.name()], text);
    files += fmt::format("  {}\n", (folder / one.name() / "frames.pvd").string());
  }
  print_result(arguments, json, text + files);
  return Exit::done;
}

}  // namespace

Command demo_command() {
  return {"demo",
          "",
          "Shows a block that sticks, slides down and falls over, beside the closed forms.",
          {},
          run_demo};
}

}  // namespace slipstick::cli
