#include "src/scene/expression.h"

#include <fmt/format.h>
#include <muParser.h>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace slipstick {
namespace {

bool starts_name(unsigned char c) { return c < 0x80 && (std::isalpha(c) != 0 || c == '_'); }
bool continues_name(unsigned char c) { return starts_name(c) || std::isdigit(c) != 0; }

double clamp(double x, double low, double high) { return std::min(std::max(x, low), high); }

double smoothstep(const double* arguments, int count) {
  if (count != 1 && count != 3) throw mu::ParserError("smoothstep takes (x) or (from, to, x)");
  const double s =
      clamp(count == 1 ? arguments[0] : (arguments[2] - arguments[0]) / (arguments[1] - arguments[0]), 0, 1);
  return s * s * (3 - 2 * s);
}

void define_vocabulary(mu::Parser& parser) {
  // muparser's optimiser truncates the operands of && and ||, and its own pi lacks digits.
  parser.EnableOptimizer(false);
  parser.ClearConst();
  parser.DefineConst("pi", std::numbers::pi);
  parser.DefineConst("deg", std::numbers::pi / 180);
  parser.DefineFun("floor", +[](double x) { return std::floor(x); });
  parser.DefineFun("ceil", +[](double x) { return std::ceil(x); });
  parser.DefineFun("round", +[](double x) { return std::round(x); });
  parser.DefineFun("pow", +[](double x, double y) { return std::pow(x, y); });
  parser.DefineFun("hypot", +[](double x, double y) { return std::hypot(x, y); });
  parser.DefineFun("mod", +[](double x, double y) { return x - y * std::floor(x / y); });
  parser.DefineFun("clamp", clamp);
  parser.DefineFun("smoothstep", smoothstep);
}

bool is_built_in(const std::string& name) {
  static const std::vector<std::string> names = [] {
    mu::Parser parser;
    define_vocabulary(parser);
    std::vector<std::string> all{"pi", "deg"};
    for (const auto& [function, callback] : parser.GetFunDef()) all.push_back(function);
    return all;
  }();
  return std::ranges::count(names, name) > 0;
}

bool is_variable(const std::string& name, std::string_view variables) {
  return name.size() == 1 && variables.find(name) != std::string_view::npos;
}

std::vector<std::string> letters_of(std::string_view word) {
  std::vector<std::string> letters;
  for (const char letter : word) letters.emplace_back(1, letter);
  return letters;
}

/// muparser would take `x = 5` for an assignment, and `0 < x < 1` for `(0 < x) < 1`.
void reject_traps(const Value& value) {
  const std::string& text = value.text;
  std::vector<bool> compared{false};
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '(') compared.push_back(false);
    if (c == ')' && compared.size() > 1) compared.pop_back();
    if (std::string_view("&|?:,").find(c) != std::string_view::npos) compared.back() = false;
    if (std::string_view("<>!=").find(c) == std::string_view::npos) continue;
    if (i + 1 < text.size() && text[i + 1] == '=') {
      ++i;
    } else if (c == '=') {
      value.reject(fmt::format("has a single '=' in \"{}\"", text),
                   "Compare with ==, or better with < or >.");
    }
    if (compared.back()) {
      value.reject(fmt::format("chains comparisons in \"{}\"", text), "Write a < x && x < b.");
    }
    compared.back() = true;
  }
}

void evaluate_parameter(const Value& entry, const Value& table, std::vector<std::string>& waiting,
                        Parameters& parameters) {
  if (parameters.contains(entry.key)) return;
  if (std::ranges::count(waiting, entry.key) > 0 || waiting.size() > 500) {
    entry.reject("depends on itself through '" + waiting.back() + "'", "Give one of them a number.");
  }
  waiting.push_back(entry.key);
  for (const std::string& name : names_in(entry.text)) {
    if (const Value* used = table.find(name)) evaluate_parameter(*used, table, waiting, parameters);
  }
  waiting.pop_back();
  const double number = entry.kind == Value::Kind::text ? Expression(entry, parameters, "")() : entry.number;
  if (!std::isfinite(number)) entry.reject(fmt::format("is {}", number), "Give it a finite value.");
  parameters[entry.key] = number;
}

}  // namespace

std::vector<std::string> names_in(const std::string& text) {
  std::vector<std::string> names;
  for (std::size_t i = 0; i < text.size();) {
    const std::size_t start = i++;
    if (!continues_name(text[start])) continue;
    const bool is_name = starts_name(text[start]);
    while (i < text.size() && (continues_name(text[i]) || (!is_name && text[i] == '.'))) ++i;
    if (is_name) names.push_back(text.substr(start, i - start));
  }
  return names;
}

struct Expression::Evaluator {
  mu::Parser parser;
  std::vector<double> arguments;
  bool is_constant = true;
};

Expression::Expression(const Value& value, const Parameters& parameters, std::string_view variables)
    : Expression(value, parameters, letters_of(variables)) {}

Expression::Expression(const Value& value, const Parameters& parameters,
                       const std::vector<std::string>& variables)
    : evaluator_(std::make_shared<Evaluator>()) {
  // Callers may pass x, y and z to a formula that takes none of them.
  evaluator_->arguments.resize(std::max<std::size_t>(variables.size(), 3));
  reject_traps(value);
  mu::Parser& parser = evaluator_->parser;
  try {
    define_vocabulary(parser);
    for (const std::string& name : names_in(value.text)) {
      if (const auto variable = std::ranges::find(variables, name); variable != variables.end()) {
        parser.DefineVar(name, &evaluator_->arguments.at(variable - variables.begin()));
        evaluator_->is_constant = false;
      } else if (parameters.contains(name)) {
        parser.DefineConst(name, parameters.at(name));
      } else if (is_variable(name, "txyz")) {
        value.reject(fmt::format("cannot depend on {}", name),
                     "Only gravity, loads, pin forces, motions and a formula for friction may use t, and "
                     "only that formula and `where` may use x, y and z.");
      } else if (!is_built_in(name)) {
        std::vector<std::string> known{"pi", "deg"};
        for (const auto& [parameter, number] : parameters) known.push_back(parameter);
        known.insert(known.end(), variables.begin(), variables.end());
        value.reject(fmt::format("uses the unknown name '{}' in \"{}\"", name, value.text),
                     "Define it under [parameters]. " + suggest(name, known));
      }
    }
    parser.SetExpr(value.text);
    parser.Eval();
  } catch (const mu::ParserError& error) {
    value.reject(fmt::format("is not a valid expression: \"{}\": {}", value.text, error.GetMsg()),
                 "Write a number in SI units without the unit, or a formula such as \"2 * sin(30 * deg)\".");
  }
  if (parser.GetNumResults() != 1) {
    value.reject(fmt::format("has a stray comma in \"{}\"", value.text), "Decimals take a point: 1.5.");
  }
}

double Expression::operator()(std::span<const double> arguments) const {
  std::ranges::copy(arguments, evaluator_->arguments.begin());
  return evaluator_->parser.Eval();
}

bool Expression::is_constant() const { return evaluator_->is_constant; }

Parameters evaluate_parameters(const Value& table) {
  for (const Value& entry : table.items) {
    if (entry.key.empty() || !starts_name(entry.key[0]) || !std::ranges::all_of(entry.key, continues_name)) {
      entry.reject("is not a usable name", "Use ASCII letters, digits and _, with no digit first.");
    }
    if (is_variable(entry.key, "txyz") || is_built_in(entry.key)) {
      entry.reject("has a reserved name", "Rename it: x, y, z, t, pi, deg and the functions are taken.");
    }
    if (entry.kind != Value::Kind::number && entry.kind != Value::Kind::text) {
      entry.reject("is not a number", "A parameter is one number, or an expression in quotes.");
    }
  }
  Parameters parameters;
  std::vector<std::string> waiting;
  for (const Value& entry : table.items) evaluate_parameter(entry, table, waiting, parameters);
  return parameters;
}

}  // namespace slipstick
