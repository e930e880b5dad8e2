#include "src/results/plot.h"

#include <gmock/gmock.h>

namespace slipstick::testing {
namespace {

TEST(Plots, WrapALongTitle) {
  Panel panel{.title = "contact.method = drumwright-shell, solids.block.material.young = 1e6"};
  panel.series.push_back({.name = "x", .points = {Vector2(0, 0), Vector2(1, 1)}});
  EXPECT_THAT(
      gnuplot_script("figure", {panel}, PlotFormat::png),
      ::testing::HasSubstr(
          R"(set title 'contact.method = drumwright-shell,'."\n".'solids.block.material.young = 1e6' )"));
}

}  // namespace
}  // namespace slipstick::testing
