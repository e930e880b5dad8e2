#include <cmath>

#include "src/scene/csv.h"
#include "tests/support/program.h"

namespace slipstick::testing {
namespace {

const std::string block = " incline --set 'solids.block.box.cells=[2, 4, 2]' --set world.gravity_ramp=0.3 ";
const std::string grid = "slipstick sweep" + block + "--vary angle=10:40:4 --vary mu=0.1,0.3,0.45,0.9 ";

class Sweeps : public Program {
 protected:
  /// One column of a table, as Python's csv module reads it, joined by spaces.
  std::string column(const std::string& file, const std::string& name) {
    EXPECT_EQ(shell("python3 -c 'import csv, sys; print(*(r[sys.argv[2]] for r in "
                    "csv.DictReader(open(sys.argv[1]))), end=\"\")' " +
                    file + " " + name),
              0)
        << err;
    return out;
  }
};

TEST_F(Sweeps, GiveTheRigidPhaseDiagramOnAnyNumberOfWorkersOrRanks) {
  EXPECT_EQ(json_of(grid + "-o one --threads 1")["runs"], 16);
  EXPECT_EQ(err, "");
  EXPECT_EQ(
      column("one/sweep.csv", "block.outcome"),
      "slide stick stick stick slide slide stick stick slide slide slide topple slide slide slide topple");
  EXPECT_THAT(folder.read("one/sweep_block.outcome.png"), ::testing::StartsWith("\x89PNG"));
  EXPECT_THAT(folder.read("one/sweep_block.outcome.gp"), HasSubstr("tipping as it slides"));
  EXPECT_FALSE(exists(folder / "one/runs"));

  ASSERT_EQ(shell(grid + "-o two --threads 2"), 0);
  const std::string mpirun = "OMPI_MCA_btl=self,vader mpirun --allow-run-as-root --oversubscribe -n 3 ";
  EXPECT_EQ(json_of(mpirun + grid + "-o three")["workers"], 3);
  EXPECT_EQ(shell("cmp one/sweep.csv two/sweep.csv && cmp one/sweep.csv three/sweep.csv"), 0);
  EXPECT_EQ(shell(mpirun + grid + "--vary muu=1,2"), 2);
}

TEST_F(Sweeps, TakeRangesListsTextZipsAndRows) {
  const std::string quick = "slipstick sweep" + block + "--set time.duration=0.02 -o out ";
  ASSERT_EQ(shell(quick + "--vary young=1e5:1e7:3:log --vary 'solids.block.velocity=[0, 0, 1],[0, 0, 2]' "
                          "--vary contact.method=pd,lcp --plot block.vz"),
            0)
      << err;
  EXPECT_EQ(
      column("out/sweep.csv", "young"),
      "100000 100000 100000 100000 1000000 1000000 1000000 1000000 10000000 10000000 10000000 10000000");
  EXPECT_THAT(column("out/sweep.csv", "method"), ::testing::StartsWith("pd lcp pd lcp"));
  EXPECT_TRUE(exists(folder / "out/sweep_block.vz.png"));

  folder.write("rows.csv", "My runs\r\nwidth;height\r\n0,1;0,2\r\n\r\n\"0,2\";0,1\r\n");
  ASSERT_EQ(shell(quick +
                  "--rows rows.csv --zip --vary mu=0.1:0.3:2 --frames --set measures.weight.column=ramp.fy"),
            0)
      << err;
  EXPECT_EQ(column("out/sweep.csv", "height") + " " + column("out/sweep.csv", "mu"), "0.2 0.1 0.1 0.3");
  EXPECT_EQ(column("out/sweep.csv", "weight"), column("out/sweep.csv", "ramp.fy"));
  EXPECT_TRUE(exists(folder / "out/runs/1/frames.pvd"));
  EXPECT_FALSE(exists(folder / "out/sweep_block.vz.png"));
  ASSERT_EQ(shell(quick + "--vary mu=0.1"), 0);
  EXPECT_FALSE(exists(folder / "out/runs/1"));
}

TEST_F(Sweeps, AFailedRunKeepsItsRowAndTextStaysText) {
  EXPECT_EQ(shell("slipstick sweep" + block +
                  "-o out --vary 'mu=0.3,-1,=1+1,`touch hacked` 5%s' --vary angle=10,20"),
            1);
  EXPECT_EQ(column("out/sweep.csv", "status"), "ok ok failed failed failed failed failed failed");
  EXPECT_THAT(column("out/sweep.csv", "reason"), HasSubstr("contact.friction"));
  EXPECT_THAT(column("out/sweep.csv", "mu"), HasSubstr("-1 -1 '=1+1"));
  EXPECT_THAT(folder.read("out/sweep_block.outcome.png"), ::testing::StartsWith("\x89PNG"));
  EXPECT_FALSE(exists(folder / "out/hacked"));
}

TEST_F(Sweeps, ACrashedRunSparesTheRest) {
  // The limit on CPU time kills the first run's process.
  EXPECT_EQ(
      shell("ulimit -c 0 -t 2; slipstick sweep" + block + "-o out --vary time.duration=9e5,0.1 --threads 1"),
      1);
  EXPECT_EQ(column("out/sweep.csv", "status"), "failed ok");
  EXPECT_THAT(column("out/sweep.csv", "reason"), HasSubstr("crashed"));
  EXPECT_EQ(shell("ulimit -c 0 -t 1; slipstick sweep" + block +
                  "-o out --vary time.duration=9e5,0.1 --resume --json"),
            1);
  EXPECT_EQ(nlohmann::json::parse(out)["resumed"], 1);
}

TEST_F(Sweeps, DrawForAPaper) {
  const std::string quick = "slipstick sweep incline -o out --set time.duration=0.02 ";
  ASSERT_EQ(shell(quick + "--vary time.step=0.01,0.005 --plot block.vx --plot-format svg"), 0) << err;
  EXPECT_THAT(folder.read("out/sweep_block.vx.svg"),
              AllOf(HasSubstr("time.step (s)"), HasSubstr("x velocity of block (m/s)")));
  ASSERT_EQ(shell(quick + "--vary mu=0.1,0.2 --plot block.vx --plot-format pdf"), 0) << err;
  EXPECT_THAT(folder.read("out/sweep_block.vx.pdf"), ::testing::StartsWith("%PDF"));
  EXPECT_FALSE(exists(folder / "out/sweep_block.vx.svg"));
  EXPECT_EQ(shell(quick + "--vary mu=0.1,0.2 --plot-format eps"), 2);
  folder.write("methods.csv", "contact.method,time.step\nnewton,0.01\nlcp,0.005\n");
  ASSERT_EQ(shell(quick + "--rows methods.csv --vary angle=10,20 --vary mu=0.1,0.2"), 0) << err;
  EXPECT_THAT(folder.read("out/sweep_block.outcome.gp"), HasSubstr("set xlabel 'slope (degrees)'"));
}

TEST_F(Sweeps, AKilledOneResumesWithoutRepeatingOrMixing) {
  const std::string slow = grid + "--set time.step=0.002 ";
  const auto stopped = [&](const std::string& signal, int lines) {
    return shell(slow +
                 "-o cut --resume --threads 1 &\nwhile kill -0 $! && (( $(cat cut/sweep.journal | wc -l) < " +
                 std::to_string(lines) + " )); do sleep 0.005; done\nkill -" + signal + " $!; wait $!");
  };
  EXPECT_EQ(stopped("INT", 3), 130);
  EXPECT_THAT(column("cut/sweep.csv", "status"),
              AllOf(::testing::StartsWith("ok ok"), ::testing::EndsWith("interrupted")));
  EXPECT_EQ(stopped("KILL", 7), 137);
  const std::string journal = folder.read("cut/sweep.journal");
  folder.write("cut/sweep.journal", journal + "{\"run\":15,\"rec");

  EXPECT_EQ(shell(slow + "-o cut --resume --set young=2e7"), 2);
  EXPECT_THAT(err, HasSubstr("change in the scene"));
  EXPECT_EQ(shell(slow + "-o cut --resume --vary width=0.1,0.2"), 2);
  EXPECT_EQ(json_of(slow + "-o cut --resume")["resumed"], std::ranges::count(journal, '\n') - 1);
  EXPECT_EQ(std::ranges::count(folder.read("cut/sweep.journal"), '\n'), 17);
  EXPECT_EQ(shell(slow + "-o whole && cmp cut/sweep.csv whole/sweep.csv"), 0);
}

TEST_F(Sweeps, AChangedMeshOrAnIdleKeyDoesNotPassUnseen) {
  const std::string wedge = source_file("data/wedge.obj");
  const std::string sweep =
      "slipstick sweep incline -o out --set time.duration=0.02 --set solids.block.translate.1=1 --set "
      "'probes={}' "
      "--vary 'solids.block.mesh=\"a.obj\",\"b.obj\"' --vary width=0.1,0.2";
  ASSERT_EQ(shell("cp '" + wedge + "' a.obj && sed 's/0.2 /0.3 /' a.obj > b.obj && " + sweep), 0) << err;
  EXPECT_THAT(err,
              AllOf(HasSubstr("every value of width"), ::testing::Not(HasSubstr("every value of solids"))));
  EXPECT_EQ(shell("cp a.obj b.obj && " + sweep + " --resume"), 2);
  EXPECT_THAT(err, HasSubstr("b.obj: this mesh has changed"));
}

TEST_F(Sweeps, BadRequestsAreRefusedAtOnce) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "nothing is varied"},
      {"--vary muu=1,2", "'mu'"},
      {"--vary mu=0:1", "COUNT"},
      {"--vary mu=0:1:5:log", "zero"},
      {"--vary mu=1,,2", "empty"},
      {"--vary mu=0:1:2000 --vary angle=0:9:2000", "limit"},
      {"--vary mu=0:1:1e12", "limit"},
      {"--vary parameters.mu=1 --vary mu=2", "twice"},
      {"--vary time.step=1 --vary time={}", "replaces"},
      {"--vary mu=1,2 --vary angle=1,2,3 --zip", "same number"},
      {"--vary mu=1,2 --plot block.xx", "block.x"},
      {"--rows absent.csv", "absent.csv"}};
  for (const auto& [words, named] : cases) {
    EXPECT_EQ(shell("slipstick sweep incline " + words), 2) << words;
    EXPECT_THAT(err, HasSubstr(named)) << words;
  }
  EXPECT_FALSE(exists(folder / "results"));
}

TEST_F(Sweeps, ThresholdFindsTheFrictionAngleOrAnyCondition) {
  const auto angle = json_of("slipstick threshold" + block + "--vary angle=10:25");
  EXPECT_NEAR(angle["value"], std::atan(0.3) * 180 / M_PI, 0.02);
  EXPECT_EQ(angle["below"], "stick");
  EXPECT_EQ(angle["above"], "slide");

  // On level ground, friction takes μ g t of the speed.
  const std::string thrown =
      "slipstick threshold incline --set angle=0 --set time.duration=0.2 --set 'solids.block.velocity=[2, 0, "
      "0]' --vary mu=0:0.4 ";
  const auto mu = json_of(thrown + "--on \"block.vx < 1.5 && block.outcome != 'topple'\"");
  EXPECT_NEAR(mu["value"], 0.5 / (9.81 * 0.2), 1e-4);
  EXPECT_EQ(mu["above"], true);
  EXPECT_EQ(shell(thrown), 2);
  EXPECT_THAT(err, HasSubstr("both ends give the same answer, slide"));
  EXPECT_EQ(shell(thrown + "--on 'block.vxx < 1'"), 2);
  EXPECT_THAT(err, HasSubstr("block.vx"));
}

TEST(Csv, ReadsWhatSpreadsheetsSaveAndNamesWhatIsAmbiguous) {
  const TempFolder folder;
  const std::vector<std::vector<std::string>> rows{{"0.5", "[1, 2]"}, {"-1e-3", "a \"b\""}};
  for (const char* text : {"mu,size\n0.5,\"[1, 2]\"\n-1e-3,\"a \"\"b\"\"\"",
                           "\xef\xbb\xbfRuns;;\r\n;;\r\nmu;size;\r\n0,5;[1, 2];\r\n-1e-3;a \"b\";\r\n",
                           "Runs of May, 2 of them\n\nmu\tsize\r 0,5 \t[1, 2]\r-1e-3\ta \"b\"\r"}) {
    const Csv table = read_csv(folder.write("a.csv", text));
    EXPECT_THAT(table.header, ::testing::ElementsAre("mu", "size"));
    EXPECT_EQ(table.rows, rows);
  }
  for (const char* text : {"a;b\n1;2\n1,000;2\n", "a,b\n1,2\n1,2,3\n", "a,b\n1,2\n,2\n", "a,b\n1,2\n#N/A\n",
                           "a,b\n1,2\n\"1,2\n"}) {
    EXPECT_THAT(refusal([&] { read_csv(folder.write("b.csv", text)); }), HasSubstr("b.csv:3")) << text;
  }
}

}  // namespace
}  // namespace slipstick::testing
