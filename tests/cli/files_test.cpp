// Meshes, locales, stored results and kills, through the program.

#include <fmt/format.h>

#include "src/scene/csv.h"
#include "tests/support/program.h"

namespace slipstick::testing {
namespace {

class UsersFiles : public Program {
 protected:
  void SetUp() override {
    std::filesystem::copy(source_file("tests/fixtures"), folder / "",
                          std::filesystem::copy_options::recursive);
  }

  std::string warnings_of(const std::string& options) {
    return json_of("slipstick check " + options)["warnings"].dump();
  }
};

TEST_F(UsersFiles, EveryWrittenFormatReadsBack) {
  for (const char* extension :
       {"vtu", "vtk", "msh", "mesh", "inp", "node", "veg", "obj", "stl", "ply", "OFF"}) {
    const auto read = json_of(fmt::format(
        "slipstick mesh meshes/bar-4.msh -q -o 'é/a b.{0}' && slipstick mesh 'é/a b.{0}'", extension));
    EXPECT_NEAR(read["volume"].get<double>(), 2, 1e-12) << extension;
    EXPECT_EQ(read["vertices"], 12) << extension;
  }
  EXPECT_EQ(json_of("slipstick mesh 'é/a b.msh'")["groups"],
            json_of("slipstick mesh meshes/bar-4.msh")["groups"]);
}

TEST_F(UsersFiles, OddNamesOfGroupsReadBack) {
  folder.write("a.obj",
               "o Fl\xe4"
               "che & <\"Nut\">\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
  EXPECT_TRUE(json_of("slipstick mesh a.obj -q -o a.vtu && slipstick mesh a.vtu")["groups"].contains(
      "Fläche & <\"Nut\"> 1"));
}

TEST_F(UsersFiles, ASurfaceIsFilledToTheSize) {
  const auto filled = json_of("slipstick mesh meshes/skin.obj --tetrahedralize --size 0.2");
  EXPECT_NEAR(filled["volume"].get<double>(), 2, 1e-12);
  EXPECT_NEAR(filled["edge_length"]["mean"].get<double>(), 0.2, 0.05);
  EXPECT_EQ(shell("slipstick mesh meshes/skin.obj --tetrahedralize --size 1e-4"), 2);
}

TEST_F(UsersFiles, ConvertingReplacesOnlyItsOwnFiles) {
  EXPECT_EQ(shell("for again in 1 2; do slipstick mesh meshes/skin.obj -o a.vtu || exit; done"), 0) << err;
  folder.write("b.ele", "mine");
  EXPECT_EQ(shell("slipstick mesh meshes/bar.veg -o b.node"), 2);
  EXPECT_EQ(folder.read("b.ele"), "mine");
  EXPECT_FALSE(exists(folder / "b.node"));
  EXPECT_EQ(shell("slipstick mesh meshes/bar.veg -o d.node && slipstick mesh d.ele -o d.node"), 2);
  folder.write("d.face", "0 0");
  EXPECT_EQ(shell("slipstick mesh meshes/bar.veg -o d.node"), 2);
  EXPECT_EQ(shell("ulimit -f 1; slipstick mesh meshes/bar.veg -o c.vtu"), 1);
  EXPECT_FALSE(exists(folder / "c.vtu"));
}

TEST_F(UsersFiles, CheckWarnsOfUnitsAndOfLongSteps) {
  EXPECT_THAT(warnings_of("incline --set solids.block.material.young=10"), HasSubstr("1 MPa is 1e6"));
  EXPECT_THAT(warnings_of("incline --set solids.block.material.density=1.1 --set 'world.gravity=[0, 0, 0]'"),
              HasSubstr("water has 1000"));
  EXPECT_THAT(warnings_of("flag --set cloths.flag.thickness=0.5 --set contact.self=false"),
              HasSubstr("1 mm is 0.001"));
  EXPECT_THAT(warnings_of("format-1/scene.toml --set 'world.gravity=[0, -981, 0]'"),
              HasSubstr("centimetres"));
  EXPECT_THAT(
      warnings_of("format-1/scene.toml --set solids.block.mesh=meshes/bar.veg --set solids.block.scale=50 "
                  "--set cloths.flag.translate.0=-9"),
      HasSubstr("scale = 0.001"));
  EXPECT_THAT(warnings_of("incline --set contact.method=geometric"), HasSubstr("step"));
  EXPECT_THAT(warnings_of("incline --set solids.block.angular_velocity.1=100"), HasSubstr("time.step"));
  for (const char* example :
       {"ball", "cantilever", "conveyor", "drape", "fingers", "flag", "incline", "press"})
    EXPECT_EQ(warnings_of(example), "[]");
}

TEST_F(UsersFiles, ACommaDecimalLocaleChangesNothing) {
  if (std::getenv("CI") == nullptr && !std::filesystem::exists("/usr/share/i18n/locales/de_DE"))
    GTEST_SKIP() << "the system has no locale sources";
  ASSERT_EQ(shell(R"(set -e
    localedef -i de_DE -f UTF-8 ./de_DE.UTF-8
    both() {
      slipstick run format-1/scene.toml -o $1 --set 'mu="0.5 / 2"' --set output.fps=10
      slipstick sweep format-1/scene.toml -o $1/sweep --vary mu=0.1:0.2:2
      slipstick mesh meshes/bar.veg --tetrahedralize --size 0.7 -o $1/bar.msh
    }
    LC_ALL=C both plain
    export LOCPATH=$PWD LC_ALL=de_DE.UTF-8
    test $(locale decimal_point) = ,
    both german
    diff -r -x checkpoint -x summary.json -x sweep.journal -x sweep_seconds.csv -x '.slipstick-*' plain german)"),
            0)
      << out << err;
}

TEST_F(UsersFiles, ARunAndASweepOfFormat1GoOn) {
  const auto summary =
      json_of("slipstick run format-1/scene.toml -o format-1/run --resume --set time.duration=0.2");
  EXPECT_EQ(err, "");
  EXPECT_NEAR(summary["measures"]["speed"].get<double>(), 1 - 0.25 * 9.81 * 0.2, 1e-5);
  EXPECT_EQ(read_csv(folder / "format-1/run/history.csv").rows.size(), 21);

  // The damping after the checkpoint is right only if each stored strain reaches its own element.
  EXPECT_EQ(shell("slipstick run format-1/run/scene.toml -o again"), 0) << err;
  const auto damping_in = [&](const std::string& run) {
    const Csv history = read_csv(folder / (run + "/history.csv"));
    return history.number(20, std::ranges::find(history.header, "damping_loss") - history.header.begin());
  };
  EXPECT_NEAR(damping_in("format-1/run") / damping_in("again"), 1, 1e-5);

  const std::string table = folder.read("format-1/sweep/sweep.csv");
  EXPECT_EQ(shell("slipstick sweep format-1/scene.toml --vary mu=0.1,0.2 -o format-1/sweep --resume"), 0)
      << err;
  EXPECT_EQ(folder.read("format-1/sweep/sweep.csv"), table);
}

TEST_F(UsersFiles, AChangedGroupStopsAResume) {
  const std::string run =
      "slipstick run format-1/scene.toml -o a --set solids.block.mesh=meshes/bar-2.msh --set "
      "cloths.flag.translate.0=-9 "
      "--set \"probes.end={ body = 'block', group = 'tip' }\"";
  ASSERT_EQ(shell(run), 0) << err;
  EXPECT_EQ(shell("sed -i 's/tip/x/; s/root/tip/' meshes/bar-2.msh; " + run + " --resume"), 2);
  EXPECT_THAT(err, HasSubstr("groups have changed"));
}

TEST_F(UsersFiles, AfterEachOfManyKillsTheFramesOpenAndTheRunEndsAsAnUnbrokenOne) {
  folder.write("kill.py", R"(
import pathlib, random, signal, subprocess, time, xml.etree.ElementTree as xml
run = "slipstick run drape --set cells=6 --set time.duration=0.6 --set output.fps=200 --set output.checkpoint_steps=7 -o".split()
subprocess.run([*run, "whole"], check=True)
random.seed(1)
cut = pathlib.Path("cut")
for frames in range(10, 110, 12):
    process = subprocess.Popen([*run, "cut", "--resume"])
    while process.poll() is None and len(list(cut.glob("frames/bodies*.vtu"))) < frames:
        time.sleep(0.001)
    time.sleep(0.003 * random.random())
    process.send_signal(random.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGINT]))
    process.wait()
    for part in xml.parse(cut / "frames.pvd").iter("DataSet"):
        assert (cut / part.get("file")).read_bytes() == pathlib.Path("whole", part.get("file")).read_bytes()
subprocess.run([*run, "cut", "--resume"], check=True)
)");
  EXPECT_EQ(shell("python3 kill.py && diff -r -x checkpoint -x summary.json -x .slipstick-run whole cut"), 0)
      << out << err;
}

}  // namespace
}  // namespace slipstick::testing
