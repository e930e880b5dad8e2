#include "src/results/plot.h"

#include <gmock/gmock.h>

#include "src/results/plot_axis.h"

namespace slipstick::testing {
namespace {

using ::testing::HasSubstr;

TEST(Plots, BreakACaptionAfterItsCommas) {
  EXPECT_EQ(plot::Caption("a = 1, b = 2, step = 0.01", 22 * plot::letter_width).quoted(),
            R"('a = 1, b = 2,'."\n".'step = 0.01')");
}

TEST(Plots, WrapALongTitle) {
  Panel panel{.title = "contact.method = drumwright-shell, solids.block.material.young = 1e6"};
  panel.series.push_back({.name = "x", .points = {Vector2(0, 0), Vector2(1, 1)}});
  EXPECT_THAT(
      gnuplot_script("figure", {panel}, PlotFormat::png),
      HasSubstr(
          R"(set title 'contact.method = drumwright-shell,'."\n".'solids.block.material.young = 1e6' )"));
}

std::string script_over(const Axis& x, double low, double high) {
  return gnuplot_script("figure", {{.x = x, .series = {{"y", {Vector2(low, 0), Vector2(high, 1)}}}}},
                        PlotFormat::pdf);
}

TEST(Plots, KeepWhatTellsNamesApart) {
  EXPECT_THAT(script_over({.names = {"1/10", "1/5"}}, 0, 1), HasSubstr("('1/10' 0, '1/5' 1)"));
  EXPECT_THAT(script_over({.names = {"/a/long/way/down/old/x.stl", "/a/long/way/down/new/x.stl"}}, 0, 1),
              HasSubstr("('…/old/x.stl' 0, '…/new/x.stl' 1)"));
}

TEST(Plots, GiveTicsTheDigitsThatTellThemApart) {
  EXPECT_THAT(script_over({}, 1000.01, 1000.03), HasSubstr("set format x '%.6g'"));
  EXPECT_THAT(script_over({.logarithmic = true}, 10001, 10005), HasSubstr("'10002' 10002"));
}

TEST(Plots, MarkALogarithmicAxisAtRoundNumbers) {
  EXPECT_THAT(script_over({.logarithmic = true}, 0.15, 6),
              HasSubstr("('0.2' 0.2, '0.5' 0.5, '1' 1, '2' 2, '5' 5)"));
  EXPECT_THAT(script_over({.logarithmic = true}, 7e4, 2e7),
              HasSubstr("('1e5' 100000, '1e6' 1000000, '1e7' 10000000)"));
}

TEST(Plots, FitAColumnOrAPage) {
  const Panel map{.tiles = {{{0, 1}, {0, 1}, 0.5}, {{1, 2}, {0, 1}, 1.5}}, .colour = {"speed (m/s)"}};
  // In inches: 8.5 cm and 18 cm.
  EXPECT_THAT(gnuplot_script("figure", {map}, PlotFormat::pdf), HasSubstr("pdfcairo size 3.33"));
  EXPECT_THAT(gnuplot_script("figure", {map, map, map}, PlotFormat::pdf), HasSubstr("pdfcairo size 7.08"));
}

}  // namespace
}  // namespace slipstick::testing
