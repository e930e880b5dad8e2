// Groups and regions of a mesh file, against bars in series.

#include "tests/support/files.h"
#include "tests/support/history.h"

namespace slipstick::testing {
namespace {

/// Without Poisson's ratio, each half has a uniform strain, which linear elements take exactly.
std::string pulled_bar(const std::string& file) {
  return fmt::format(R"(
    world.gravity = [0, 0, 0]
    time = {{ step = 1000, duration = 3000 }}
    [solids.bar]
    mesh = "{}"
    material = {{ model = "linear", young = 1e6, poisson = 0, density = 1000 }}
    regions.stiff = {{ group = "RIGHT", material = {{ model = "linear", young = 4e6, poisson = 0, density = 3000 }} }}
    [pins.root]
    body = "bar"
    group = "root"
    [loads.pull]
    body = "bar"
    group = "tip"
    force = [100, 0, 0]
    [probes.end]
    body = "bar"
    group = "tip"
  )",
                     source_file("tests/fixtures/meshes/" + file).string());
}

TEST(Regions, TwoMaterialsInSeriesStretchAsHookeSays) {
  const std::string by_place =
      "solids.bar.regions.stiff={ where = 'x > 1', material = { model = 'linear', young = 4e6, poisson = 0, "
      "density = 3000 } }";
  const std::vector<std::pair<std::string, Overrides>> cases{
      {"bar-4.msh", {}},
      {"bar-quadratic.inp", {}},
      {"bar-4.msh", {"solids.bar.refine={ at = [1.7, 0.2, 0.1], size = 0.3 }"}},
      {"bar-4.msh", {"loads.pull.pressure=-100", "solids.bar.damping.stiffness=0.01"}},
      {"bar-2.msh", {by_place, "solids.bar.material.volume=nodal"}}};
  for (const auto& [file, overrides] : cases) {
    const History history = simulate(pulled_bar(file), overrides);
    EXPECT_NEAR(history.last("end.x") - history["end.x"][0], 100 / 1e6 + 100 / 4e6, 1e-10) << file;
    EXPECT_NEAR(history.last("root.fx"), -100, 1e-6) << file;
    EXPECT_NEAR(history["bar.x"][0], (1000 * 0.5 + 3000 * 1.5) / 4000, 1e-12) << file;
  }
}

TEST(Regions, APressureTakesTheFacesThatShareTheirNameWithNodes) {
  const TempFolder folder;
  folder.write("a.inp",
               "*Node, nset=load\n1,0,0,0\n2,1,0,0\n3,0,2,0\n4,0,0,3\n*Element, "
               "type=C3D4\n1,1,2,3,4\n*Surface, name=load\n1,S1\n");
  const History history = simulate(fmt::format(R"(
    world.gravity = [0, 0, 0]
    time = {{ step = 0.01, duration = 0.01 }}
    solids.b = {{ mesh = "{}", material = {{ young = 1e9, poisson = 0.3, density = 1000 }} }}
    loads.push = {{ body = "b", group = "load", pressure = 10 }}
  )",
                                               (folder / "a.inp").string()));
  // 10 Pa on 1 m² of a body of 1000 kg.
  EXPECT_NEAR(history.last("b.vz"), 1e-4, 1e-9);
}

TEST(Regions, TwoFabricsInSeriesStretchAsHookeSays) {
  const History history = simulate(R"(
    world.gravity = [0, 0, 0]
    time = { step = 100, duration = 300 }
    contact.tolerance = 1e-9
    [cloths.band]
    grid = { size = [2, 1], cells = [4, 2] }
    thickness = 0.001
    material = { young = 1e6, poisson = 0, density = 100 }
    regions.stiff = { where = "x > 0", material = { young = 4e6, poisson = 0, density = 300, bending = 0 } }
    [pins.root]
    body = "band"
    where = "x < -0.99"
    [loads.pull]
    body = "band"
    where = "x > 0.99"
    force = [0.001, 0, 0]
    [probes.end]
    body = "band"
    where = "x > 0.99"
  )");
  EXPECT_NEAR(history.last("end.x") - 1, 0.001 / 1e3 + 0.001 / 4e3, 1e-10);
  EXPECT_NEAR(history["band.x"][0], 0.25, 1e-12);
}

TEST(Regions, AClothThatIsPinnedAllOverHangsOnItsPin) {
  const History history = simulate(R"(
    time.duration = 0.02
    cloths.s = { grid = { size = [1, 1], cells = [2, 2] }, thickness = 0.001, material = { young = 1e4, poisson = 0.3, density = 200 } }
    pins.p = { body = "s", where = "x < 9" }
  )");
  EXPECT_NEAR(history.last("p.fy"), 0.2 * g, 1e-12);
}

TEST(Regions, FaultySelectionsAreNamed) {
  const auto refused = [](const std::string& change) {
    return refusal([&] { simulate(pulled_bar("bar-4.msh"), {change}); });
  };
  EXPECT_THAT(refused("pins.root.group=roof"), AllOf(HasSubstr("no group 'roof'"), HasSubstr("'root'")));
  EXPECT_THAT(refused("solids.bar.regions.stiff.group=tip"), HasSubstr("selects no element"));
  EXPECT_THAT(refused("solids.bar.regions.more={ where = 'x > 0.5', material = { young = 1, poisson = 0, "
                      "density = 1 } }"),
              HasSubstr("two materials"));
  EXPECT_THAT(refused("loads.pull.where=x < 1"), HasSubstr("nothing of the group"));
}

}  // namespace
}  // namespace slipstick::testing
