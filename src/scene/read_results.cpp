#include "src/scene/read_results.h"

#include <fmt/format.h>
#include <slipstick/errors.h>

#include <algorithm>
#include <cmath>

#include "src/scene/conversions.h"
#include "src/scene/names.h"

namespace slipstick {

MeasureSpec read_measure(const Value& measure) {
  MeasureSpec spec{measure.key,
                   place_of(measure),
                   measure["column"].text,
                   measure["reduce"].text,
                   measure["from"].number,
                   number_or(measure, "to", INFINITY)};
  if (const Value* when = measure.find("when")) spec.when = when->text;
  if (spec.to < spec.from) measure.reject("ends before it starts", "Make `to` at least `from`.");
  return spec;
}

std::vector<CurveSpec> read_curves(const Value& root, const Parameters& parameters) {
  const auto evaluate = [&](const Value& formula) {
    return formula.kind == Value::Kind::text ? Expression(formula, parameters, "")() : formula.number;
  };
  std::vector<CurveSpec> curves;
  for (const Value& curve : entries(root, "curves")) {
    const double value = evaluate(curve["equals"]);
    const bool holds = evaluate(curve["where"]) != 0 && std::isfinite(value);
    curves.push_back({curve.key, place_of(curve), curve["of"].text, holds ? value : NAN});
  }
  return curves;
}

LossSpec read_loss(const Value& loss) {
  LossSpec spec{.trajectory_weight = loss["trajectory_weight"].number};
  if (const Value* file = loss.find("trajectory")) spec.trajectory = file->text;
  for (const Value& target : loss["targets"].items) {
    spec.targets.push_back(
        {place_of(target), target["column"].text, target["value"].number, target["weight"].number});
    if (const Value* time = target.find("time")) spec.targets.back().time = time->number;
  }
  return spec;
}

OutputSpec read_output(const Value& output) {
  OutputSpec spec{output["fps"].number, {}, {}};
  for (const Value& format : output["formats"].items) {
    if (position_of(format.text, spec.formats) < 0) spec.formats.push_back(format.text);
  }
  if (const Value* steps = output.find("checkpoint_steps")) spec.checkpoint_steps = count_of(*steps);
  return spec;
}

std::map<std::string, LabelSpec> read_labels(const Value& root, const Parameters& parameters) {
  std::vector<std::string> known = names_of(root, "measures");
  for (const auto& [name, value] : parameters) known.push_back(name);
  std::ranges::copy(names_of(root, "curves"), std::back_inserter(known));
  std::map<std::string, LabelSpec> labels;
  for (const Value& entry : entries(root, "labels")) {
    if (std::ranges::count(known, entry.key) == 0)
      entry.reject("names no parameter, measure or curve", suggest(entry.key, known));
    const Value* text = entry.find("text");
    const Value* unit = entry.find("unit");
    labels[entry.key] = {text != nullptr ? text->text : entry.key, unit != nullptr ? unit->text : ""};
  }
  return labels;
}

}  // namespace slipstick
