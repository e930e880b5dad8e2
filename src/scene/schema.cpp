#include "src/scene/schema.h"

#include <fmt/format.h>
#include <slipstick/contact_method.h>

#include <algorithm>

#include "src/scene/body_keys.h"
#include "src/scene/declare.h"
#include "src/scene/read_friction.h"

namespace slipstick {
namespace {

using namespace keys;

Declare body() {
  return text("body", "The name of a solid or a cloth. A probe may name a rigid body too.").needed();
}
Declare where() {
  return {Type::condition, "where", "Selects the body's vertices by their placed x, y and z."};
}
Declare mesh_group() {
  return group("Selects by a name in the body's mesh file, in place of `where` or with it.");
}

Key method_settings(const ContactMethodEntry& method) {
  Declare settings(Type::table, method.name, "Settings for this method: " + method.description + ".");
  // A stored scene would otherwise name a method that only the program which wrote it has.
  if (!method.settings.empty()) settings = settings.or_else("{}");
  for (const Setting& setting : method.settings) {
    Key key{.name = setting.name,
            .range = {setting.least, setting.most},
            .choices = setting.choices,
            .help = setting.help};
    if (const auto* flag = std::get_if<bool>(&setting.default_value)) {
      key.type = Type::flag;
      key.fallback = *flag ? "true" : "false";
    } else if (const auto* word = std::get_if<std::string>(&setting.default_value)) {
      key.type = Type::text;
      key.fallback = in_quotes(*word);
    } else {
      key.type = setting.whole ? Type::count : Type::number;
      key.fallback = fmt::format("{}", std::get<double>(setting.default_value));
    }
    settings.children.push_back(key);
  }
  return settings;
}

Key world() {
  return table("world", "")
      .or_else("{}")
      .holding(
          {signal("gravity", "The acceleration of free fall.").list_of(3).in("m/s²").or_else("[0, -9.81, 0]"),
           number("gravity_ramp", "Gravity grows from zero over this time, as a smoothstep.")
               .in("s")
               .within(not_negative)
               .or_else("0"),
           table("wind",
                 "Presses on cloth with ½ density · drag · wₙ², by the relative wind along its normal.")
               .holding({signal("velocity", "Still air slows cloth too.")
                             .list_of(3)
                             .in("m/s")
                             .or_else("[0, 0, 0]"),
                         number("drag", "The drag coefficient.").within(not_negative).or_else("1"),
                         number("density", "Of the air.").in("kg/m³").within(positive).or_else("1.225")})});
}

Key time() {
  return table("time", "")
      .or_else("{}")
      .holding(
          {number("step", "The length of a time step.").in("s").within(positive).or_else("0.01"),
           number("duration", "Rounded up to whole steps.").in("s").within(not_negative).or_else("1"),
           text("integrator", "See [the equations](equations.md).")
               .from({"backward-euler", "bdf2", "newmark", "static"})
               .or_else(in_quotes("backward-euler")),
           count("substeps",
                 "Divides each step. `auto` takes [as many as the method and the motion "
                 "need](equations.md#substeps).")
               .within({1, 1e6})
               .from({"auto"})
               .or_else("1"),
           number("tolerance", "The relative error that `substeps = \"auto\"` aims at.")
               .within({0, 1, true})
               .or_else("0.002"),
           Declare(Type::flag, "halving",
                   "Whether a step that has not converged, or is too long for its contacts, is tried again "
                   "in halves. By default it is under "
                   "`auto`, `newton` and `multipliers`, and under every method in `compare` or with "
                   "`substeps = \"auto\"`."),
           count("max_halvings", "How many times over a step may be halved.").within({0, 16}).or_else("4")});
}

Key contact() {
  std::vector<std::string> methods;
  for (const ContactMethodEntry& method : contact_methods()) methods.push_back(method.name);
  Key pair_friction = friction_key("As `contact.friction`, which is its default.");
  pair_friction.is_described_elsewhere = true;
  Key key =
      table("contact", "")
          .or_else("{}")
          .holding(
              {text("method", "See [contact methods](methods.md).")
                   .from(methods)
                   .or_else(in_quotes(methods.front())),
               friction_key("Coulomb's coefficient, or [another law](friction.md). A number, a formula or a "
                            "CSV file's name may stand for this table.")
                   .or_else("0.5"),
               number("stick_speed",
                      "A slower contact has static friction, unless it [slides "
                      "steadily](equations.md#static-and-kinetic-friction).")
                   .in("m/s")
                   .within(positive)
                   .or_else("1e-4"),
               number("tolerance", "On the residual, which has no unit. With cloth, the default is 1e-4.")
                   .within({0, 1, true})
                   .or_else("1e-8"),
               count("max_iterations", "For each solve. The default depends on the method.")
                   .within(at_least_one),
               number("interference",
                      "Solids that start overlapping are [pushed apart](contact.md#interference-fits) over "
                      "this time.")
                   .in("s")
                   .within(positive),
               Declare(Type::flag, "mortar",
                       "Whether solids meet each other by [area-weighted "
                       "constraints](contact.md#mortar-contact). "
                       "By default they do where either has order 2."),
               Declare(Type::flag, "self", "Whether a body collides with itself.").or_else("true"),
               text("pinch",
                    "Where obstacles leave cloth no room: `fail`, or `release` those vertices until they are "
                    "clear.")
                   .from({"fail", "release"})
                   .or_else(in_quotes("fail")),
               table("pairs", "Each pair gets its own friction and its own columns in the history.")
                   .list_of(Key::any_length)
                   .or_else("[]")
                   .holding(
                       {text("between", "A body, and an obstacle or a body. A name twice is self-contact.")
                            .list_of(2)
                            .needed(),
                        pair_friction,
                        number("restitution",
                               "[Newton's coefficient](rigid.md#impacts), between a rigid body and an "
                               "obstacle or "
                               "another. By default 0.")
                            .within({0, 1})})});
  for (const ContactMethodEntry& method : contact_methods()) key.children.push_back(method_settings(method));
  return key;
}

Key realtime() {
  return table(
             "realtime",
             "If it is there, the [real-time solver](realtime.md) runs the scene, which must be all springs.")
      .holding(
          {count("iterations", "Jacobi passes in a step. Each is a substep.")
               .within({1, 100'000})
               .or_else("50"),
           text("device", "`cpu`, `opencl`, `cuda`, or one that `slipstick devices` lists, such as `cuda:1`.")
               .or_else(in_quotes("cpu")),
           number("tethers",
                  "No particle gets farther from its nearest pin than this times the rest distance "
                  "along the springs.")
               .within(at_least_one)});
}

Key pins() {
  return named("pins", "Holds vertices, or moves them.")
      .holding(
          {body(), where(), mesh_group(), motion(), settle(),
           text("to", "A rigid body that its vertices move with, in place of a motion."),
           number("until", "It lets go at the end of the step that reaches this time.")
               .in("s")
               .within(not_negative),
           text("axes", "It holds each vertex along these only, as a roller or a plane of symmetry does.")
               .list_of(Key::any_length)
               .from({"x", "y", "z"})
               .or_else(R"(["x", "y", "z"])"),
           text("free", "Axes along which its vertices move as one, under `force`.")
               .list_of(Key::any_length)
               .from({"x", "y", "z"})
               .or_else("[]"),
           signal("force", "In total, along the free axes.").list_of(3).in("N").or_else("[0, 0, 0]")});
}

Key loads() {
  return named("loads", "A force or a pressure on part of a body.")
      .holding(
          {body(), where(), mesh_group(),
           signal("force", "In total. Shared by area over faces, by length over edges, and else equally.")
               .list_of(3)
               .in("N")
               .as_alternative(),
           signal("pressure",
                  "Inwards on the selected faces, following them. On cloth, against their normals.")
               .in("Pa")
               .as_alternative()});
}

Key probes() {
  return named("probes", "Adds a position to the history: the mean of some vertices, or one material point.")
      .holding({body(), where().as_alternative(),
                group("Selects by a name in the body's mesh file.").as_alternative(),
                number("at", "A point in the placed body.").list_of(3).in("m").as_alternative()});
}

Key measures() {
  return named("measures", "Reduces a history column to one number in the summary.")
      .holding({text("column", "").needed(),
                text("reduce", "`slope` is the least-squares rate per second.")
                    .from({"last", "first", "max", "min", "mean", "slope"})
                    .or_else(in_quotes("last")),
                text("when",
                     "Only rows that meet this condition on the columns count, as in `block.slip > 1e-4`."),
                number("from", "").in("s").within(not_negative).or_else("0"),
                number("to", "By default the end.").in("s").within(not_negative)});
}

Key curves() {
  return named("curves",
               "A closed form over the parameters, which `sweep` draws on its plots and adds to its table.")
      .holding({text("of", "The parameter or column that it predicts.").needed(),
                Declare(Type::formula, "equals", "").needed(),
                Declare(Type::formula, "where", "It holds where this is true.").or_else("1")});
}

Key labels() {
  return named("labels", "What plots call the parameter, the measure or the curve of that name.")
      .holding({text("text", "By default its name."), text("unit", "It follows in brackets.")});
}

Key loss() {
  return table("loss",
               "What `gradient` differentiates and `fit` minimises. [Gradients](gradients.md) lists the "
               "columns that it takes.")
      .holding({table("targets", "Each adds weight · (the column's value − value)².")
                    .list_of(Key::any_length)
                    .or_else("[]")
                    .holding({text("column", "").needed(), number("value", "").needed(),
                              number("weight", "").within(not_negative).or_else("1"),
                              number("time", "By default the end.").in("s").within(not_negative)}),
                Declare(Type::file, "trajectory",
                        "A CSV file of `time` and columns of the history. Adds the mean squared difference "
                        "over its filled cells."),
                number("trajectory_weight", "").within(not_negative).or_else("1")});
}

Key outcome() {
  return table("outcome", "The thresholds that judge the last quarter of the run.")
      .or_else("{}")
      .holding({number("tilt", "Past this against its support, a solid or a rigid body topples.")
                    .in("degrees")
                    .within(positive)
                    .or_else("10"),
                number("slip", "Past this fraction of its diagonal, a body slides.")
                    .within(positive)
                    .or_else("5e-5")});
}

Key output() {
  return table("output", "")
      .or_else("{}")
      .holding(
          {number("fps", "Frames for each simulated second; 0 writes none.")
               .within(not_negative)
               .or_else("30"),
           text("formats", "`obj` and `ply` hold the surfaces only.")
               .list_of(Key::any_length)
               .from({"vtu", "obj", "ply"})
               .or_else("[\"vtu\"]"),
           count("checkpoint_steps", "Steps between checkpoints. By default there is about one a minute.")
               .within(at_least_one)});
}

}  // namespace

Key scene_schema() {
  return table("", "").holding(
      {count("format", "The version of the scene format.").within({1, scene_format}).or_else("1"),
       text(stored_in_key,
            "In a stored scene, the folder that it was written to. A file that is not found from where the "
            "scene is now is looked for from there."),
       Declare(Type::parameters, "parameters",
               "Named numbers for expressions and `--set`. They may use each other.")
           .or_else("{}"),
       world(),
       time(),
       contact(),
       realtime(),
       solids(),
       rigids(),
       cloths(),
       obstacles(),
       pins(),
       loads(),
       probes(),
       measures(),
       curves(),
       labels(),
       loss(),
       outcome(),
       output()});
}

}  // namespace slipstick
