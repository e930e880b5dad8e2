#include "src/scene/read_friction.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <slipstick/errors.h>

#include <mutex>
#include <stdexcept>

#include "geometry/io/scanner.h"
#include "src/scene/conversions.h"
#include "src/scene/csv.h"
#include "src/scene/model_keys.h"
#include "src/scene/quantities.h"

namespace slipstick {
namespace {

/// The names that a formula may use. A parameter hides one, and leaves its place unused.
std::vector<std::string> law_variables(const Parameters& parameters) {
  std::vector<std::string> names{"slip_speed", "contact_pressure", "x", "y", "z", "t"};
  std::ranges::replace_if(names, [&](const std::string& name) { return parameters.contains(name); }, "");
  return names;
}

bool uses(const Value& formula, const std::string& name) {
  return std::ranges::count(names_in(formula.text), name) > 0;
}

class FormulaLaw final : public FrictionLaw {
 public:
  FormulaLaw(const Value& formula, const Parameters& parameters)
      : expression_(formula, parameters, law_variables(parameters)),
        uses_speed_(uses(formula, "slip_speed")) {}

  double coefficient(const Slip& slip) const override {
    const std::scoped_lock lock(mutex_);
    return expression_(std::array{slip.speed, slip.pressure, slip.position.x(), slip.position.y(),
                                  slip.position.z(), slip.time});
  }

  bool depends_on_speed() const override { return uses_speed_; }

 private:
  Expression expression_;
  bool uses_speed_;
  mutable std::mutex mutex_;
};

class MeasuredLaw final : public FrictionLaw {
 public:
  explicit MeasuredLaw(const Value& rows) {
    if (rows.items.size() < 2)
      rows.reject("has fewer than two rows", "For a constant, give `friction` that number.");
    by_speed_ = rows.items.front().find("slip_speed") != nullptr;
    const char* name = by_speed_ ? "slip_speed" : "contact_pressure";
    for (const Value& row : rows.items) {
      require_keys(row, fmt::format("a table against {}", name), {name, "mu"}, {});
      if (!points_.emplace(row[name].number, row["mu"].number).second)
        row[name].reject(fmt::format("repeats {}", row[name].number),
                         "Give the mean of those measurements once.");
    }
  }

  double coefficient(const Slip& slip) const override {
    const double at = by_speed_ ? slip.speed : slip.pressure;
    const auto above = points_.upper_bound(at);
    if (above == points_.begin()) return above->second;
    const auto [from, mu] = *std::prev(above);
    return above == points_.end() ? mu : std::lerp(mu, above->second, (at - from) / (above->first - from));
  }

  bool depends_on_speed() const override { return by_speed_; }

 private:
  bool by_speed_;
  std::map<double, double> points_;
};

Value measurements_from_csv(const Value& file) {
  const Csv table = read_csv(file.text);
  std::vector<std::string> names;
  std::ranges::transform(table.header, std::back_inserter(names),
                         [](const std::string& name) { return lower_case(name); });
  const std::size_t own = names.front() == "mu" ? 1 : 0;
  if (names.size() != 2 || names[1 - own] != "mu" ||
      (names[own] != "slip_speed" && names[own] != "contact_pressure")) {
    throw InputError(file.text, fmt::format("its columns are {}", fmt::join(table.header, ", ")),
                     "A table of friction needs `mu`, and either `slip_speed` or `contact_pressure`.");
  }
  const double unit =
      size_of_unit(table.units[own], names[own] == "slip_speed" ? Quantity::speed : Quantity::pressure,
                   table.header[own], file.text);
  size_of_unit(table.units[1 - own], Quantity::ratio, table.header[1 - own], file.text);
  Value list{.kind = Value::Kind::list};
  for (std::size_t row = 0; row < table.rows.size(); ++row) {
    Value& entry = list.items.emplace_back(Value{.origin = table.places[row]});
    for (const std::size_t column : {own, 1 - own}) {
      entry.items.push_back({.kind = Value::Kind::number,
                             .number = (column == own ? unit : 1) * table.number(row, column),
                             .key = names[column],
                             .origin = table.places[row]});
    }
  }
  return list;
}

std::vector<std::string> meaning_of_single(const Value& value, const Parameters& parameters) {
  for (const char* extension : {".csv", ".tsv", ".txt"}) {
    if (lower_case(value.text).ends_with(extension)) return {"table"};
  }
  if (std::ranges::any_of(law_variables(parameters),
                          [&](const std::string& name) { return uses(value, name); }))
    return {"formula"};
  return {"static", "kinetic"};
}

Friction read_coulomb(const Value& table) {
  require_keys(table, "Coulomb's law", {"static", "kinetic"}, {});
  Friction friction{table["static"].number, table["kinetic"].number};
  if (friction.slipping > friction.at_rest) {
    table.reject(fmt::format("has kinetic {} above static {}", friction.slipping, friction.at_rest),
                 "Make kinetic at most static.");
  }
  return friction;
}

Friction read_named_law(const Value& table) try {
  const FrictionLawEntry& entry =
      *std::ranges::find(friction_laws(), table["law"].text, &FrictionLawEntry::name);
  const std::string kind = fmt::format("the {} law", entry.name);
  return {.law = entry.create(read_constants(table, kind, entry.parameters, {"law"})), .description = kind};
} catch (const std::invalid_argument& error) {
  table.reject(fmt::format("is no {} law: {}", table["law"].text, error.what()), "Check its constants.");
}

Friction read_any_friction(const Value& table, const Parameters& parameters) {
  if (table.find("law") != nullptr) return read_named_law(table);
  if (const Value* formula = table.find("formula")) {
    require_keys(table, "a formula", {"formula"}, {});
    return {.law = std::make_shared<FormulaLaw>(*formula, parameters),
            .description = fmt::format("the formula \"{}\"", formula->text)};
  }
  if (const Value* rows = table.find("table")) {
    require_keys(table, "a table", {"table"}, {});
    return {.law = std::make_shared<MeasuredLaw>(*rows), .description = "a table of measurements"};
  }
  const auto is_given = [&](const char* key) { return table.find(key) != nullptr; };
  if (std::ranges::none_of(std::array{"along", "across", "backward", "direction"}, is_given))
    return read_coulomb(table);
  require_keys(table, "anisotropic friction", {"along", "across", "direction"}, {"backward"});
  const double along = table["along"].number;
  return {.anisotropy = Anisotropy{{along, number_or(table, "backward", along), table["across"].number},
                                   direction_of(table["direction"])},
          .description = "anisotropic"};
}

}  // namespace

keys::Declare friction_key(const char* help) {
  using namespace keys;
  std::vector<Key> children{
      number("static", "For contacts at rest.").within(not_negative),
      number("kinetic", "For contacts that slip; at most `static`.").within(not_negative),
      Declare(Type::law, "formula", "μ in terms of `slip_speed`, `contact_pressure`, `x`, `y`, `z` and `t`."),
      table("table", "Measured values, between which μ is linear.")
          .list_of(Key::any_length)
          .or_file(measurements_from_csv)
          .holding({number("slip_speed", "").in("m/s").within(not_negative).as_alternative(),
                    number("contact_pressure", "").in("Pa").within(not_negative).as_alternative(),
                    number("mu", "").within(not_negative).needed()}),
      number("along", "For slip along `direction`.").within(not_negative),
      number("across", "For slip across it.").within(not_negative),
      number("backward", "For slip against it; by default `along`.").within(not_negative),
      number("direction", "As placed. It turns with the obstacle, or with the second of a pair.").list_of(3)};
  std::vector<std::string> names;
  std::ranges::transform(friction_laws(), std::back_inserter(names), &FrictionLawEntry::name);
  children.push_back(text("law", "").from(names));
  for (const FrictionLawEntry& law : friction_laws()) {
    for (const ModelParameter& parameter : law.parameters) declare_parameter(law.name, parameter, children);
  }
  return table("friction", help).with_shorthand(meaning_of_single).holding(children);
}

Friction read_friction(const Value& table, const Parameters& parameters, const ContactMethodEntry& method) {
  Friction friction = read_any_friction(table, parameters);
  if (friction.is_coulomb() || method.takes_friction_laws) return friction;
  std::vector<std::string> able;
  for (const ContactMethodEntry& other : contact_methods()) {
    if (other.takes_friction_laws) able.push_back(other.name);
  }
  table.reject(fmt::format("is {}, but the {} method solves only a constant coefficient",
                           friction.description, method.name),
               fmt::format("Use one of: {}.", fmt::join(able, ", ")));
}

}  // namespace slipstick
