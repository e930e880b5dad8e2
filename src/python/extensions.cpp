// Contact methods and friction laws that are written in Python.

#include <slipstick/contact_method.h>
#include <slipstick/errors.h>
#include <slipstick/friction_law.h>

#include "src/python/bindings.h"
#include "src/scene/schema.h"

namespace slipstick::python {
namespace {

/// Calls one of the functions of `slipstick.extensions`, which hold the user's and check their results.
template <class Result, class... Values>
Result call_extension(const char* function, Values... values) {
  const nb::gil_scoped_acquire gil;
  try {
    return nb::cast<Result>(
        nb::module_::import_("slipstick.extensions").attr(function)(std::move(values)...));
  } catch (nb::python_error& error) {
    // NOLINTNEXTLINE(bugprone-std-exception-baseclass): see `Raised`.
    throw Raised{std::make_shared<nb::python_error>(std::move(error))};
  }
}

class PythonMethod final : public ContactMethod, ImpulseSolver {
 public:
  explicit PythonMethod(std::string name) : name_(std::move(name)) {}

  ContactSolution solve(const ContactProblem& problem) override {
    return iterate_linearisation(problem, *this);
  }

 private:
  void linearise(const ContactProblem& problem) override {
    compliance_ = problem.inverse.compliance(problem.contacts.jacobian);
  }

  int correct(const ContactProblem& problem, const Vector& relative_velocity, Vector& impulses) override {
    if (problem.contacts.size() == 0) return 0;
    impulses = call_extension<Vector>("_solve", name_, compliance_,
                                      Vector(relative_velocity - compliance_ * impulses),
                                      problem.contacts.friction, impulses);
    return 1;
  }

  std::string name_;
  Matrix compliance_;
};

class PythonLaw final : public FrictionLaw {
 public:
  PythonLaw(std::string name, const ModelConstants& constants, std::optional<double> initial, bool has_speed)
      : name_(std::move(name)), initial_(initial), has_speed_(has_speed) {
    for (const auto& [key, values] : constants) constants_[key] = values.front();
  }

  double coefficient(const Slip& slip) const override { return ask("_coefficient", slip); }
  std::optional<double> initial_state() const override { return initial_; }
  double next_state(const Slip& slip) const override {
    return initial_ ? ask("_next_state", slip) : slip.state;
  }
  bool depends_on_speed() const override { return has_speed_; }

 private:
  double ask(const char* function, const Slip& slip) const {
    const std::tuple place(slip.position.x(), slip.position.y(), slip.position.z());
    return call_extension<double>(
        function, name_, constants_,
        std::tuple(slip.speed, slip.pressure, place, slip.time, slip.step, slip.state));
  }

  std::string name_;
  std::map<std::string, double> constants_;
  std::optional<double> initial_;
  bool has_speed_;
};

void add_method(const std::string& name, const std::string& description) {
  if (std::ranges::count(contact_methods(), name, &ContactMethodEntry::name) > 0 ||
      scene_schema().child("contact")->child(name) != nullptr)
    throw InputError("register_method", "'" + name + "' is Slipstick's own name", "Choose another.");
  register_contact_method({.name = name, .description = description, .create = [name](const Settings&) {
                             return std::make_unique<PythonMethod>(name);
                           }});
}

void add_law(const std::string& name, const std::map<std::string, std::optional<double>>& defaults,
             std::optional<double> initial, bool has_speed) try {
  FrictionLawEntry law{.name = name, .create = [=](const ModelConstants& constants) {
                         return std::make_unique<PythonLaw>(name, constants, initial, has_speed);
                       }};
  for (const auto& [key, value] : defaults) law.parameters.push_back({.name = key, .default_value = value});
  register_friction_law(std::move(law));
} catch (const std::invalid_argument& error) {
  throw InputError("register_law", error.what(), "Choose another name.");
}

}  // namespace

void bind_extensions(nb::module_& module) {
  module.def("add_method", add_method);
  module.def("add_law", add_law, nb::arg(), nb::arg(), nb::arg().none(), nb::arg());
}

}  // namespace slipstick::python
