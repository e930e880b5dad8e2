#!/usr/bin/env bash
# Installs the build, and builds and runs the example of a method of one's own against that package alone.
# Usage: install_test.sh SOURCE_FOLDER BUILD_FOLDER
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cmake --install "$2" --prefix "$scratch/prefix" >/dev/null
cp -r "$1/experiments/own_method" "$scratch"
cd "$scratch"
prefix/bin/slipstick check incline
cmake -S own_method -B build -G Ninja -DCMAKE_PREFIX_PATH="$scratch/prefix" >/dev/null
cmake --build build
build/own_method compare incline --methods newton,jacobi --for jacobi:contact.jacobi.sweeps=200 --set time.duration=0.3 --json |
  python3 -c '
import json, sys
row = json.load(sys.stdin)["methods"][1]
assert row["method"] == "jacobi" and row["block.outcome"] == "slide", row
assert row["unconverged_steps"] == 0 and row["reference_distance"] < 1e-8, row
assert row["inner_iterations"] == 200 * row["iterations"], row'
test "$(wc -l <own_method/jacobi.cpp)" -lt 80
