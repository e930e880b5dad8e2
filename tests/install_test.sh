#!/usr/bin/env bash
# Unpacks the Debian package outside the checkout, and builds and runs the examples against it alone.
# Usage: install_test.sh SOURCE_FOLDER [BUILD_FOLDER]
# Without a build folder, it builds a clone of the repository, and deletes that before it uses the package.
set -euo pipefail
source=$(readlink -f "$1")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
cp -r "$source"/experiments/{own_method,own_material,own_law,law_fit,embedding} .
if (($# > 1)); then
  cmake --install "$2" --prefix prefix >/dev/null
  # Only a build against Debian's libraries makes a Debian package.
  grep -qs '^CMAKE_PREFIX_PATH:PATH=.' "$2/CMakeCache.txt" || cpack --config "$2/CPackConfig.cmake" -B package >/dev/null
else
  git clone --quiet "file://$source" clone
  clone/slipstick demo -o demo
  cmake --install clone/build --prefix prefix >/dev/null
  clone/slipstick package
  mv clone/build/package .
  rm -rf clone
fi
usr="$scratch/moved root/usr"
if [[ -d package ]]; then
  dpkg-deb --extract package/slipstick_*.deb 'moved root'
  dpkg-deb --field package/slipstick_*.deb Depends | grep -q libcholmod
  dpkg-deb --field package/slipstick_*.deb Recommends | grep -q libeigen3-dev
else
  mkdir 'moved root' && cp -r prefix "$usr"
fi

if grep -rlF -e "$source" -e "${2:-$scratch/clone}" "$usr"/lib*/cmake "$usr/include"; then exit 1; fi
prefix/bin/slipstick check incline
test -x prefix/bin/slipstick-view
"$usr/bin/slipstick" run "$usr/share/slipstick/examples/ball.toml" --set time.duration=0.05

cmake -S embedding -B embedded -G Ninja -DCMAKE_PREFIX_PATH="$usr" -DCMAKE_CXX_FLAGS=-march=native >/dev/null
cmake --build embedded
embedded/ramp | python3 "$source/tests/check_example.py" ramp

cmake -S own_method -B build -G Ninja -DCMAKE_PREFIX_PATH="$scratch/prefix" >/dev/null
cmake --build build
build/own_method compare incline --methods newton,jacobi --for jacobi:contact.jacobi.sweeps=200 --set time.duration=0.3 --json |
  python3 "$source/tests/check_example.py" own_method
build/own_method scoreboard --tests creep -o board >/dev/null
grep -q '^jacobi,creep,ok,' board/scoreboard.csv
test "$(wc -l <own_method/jacobi.cpp)" -lt 80

cmake -S own_material -B material -G Ninja -DCMAKE_PREFIX_PATH="$scratch/prefix" >/dev/null
cmake --build material
material/own_material gradient own_material/scene.toml --wrt limit --json | python3 "$source/tests/check_example.py" own_material
(material/own_material check own_material/scene.toml --set limit=-1 2>&1 || true) | grep -q 'material.limit is -1'

cmake -S own_law -B law -G Ninja -DCMAKE_PREFIX_PATH="$scratch/prefix" >/dev/null
cmake --build law
law/own_law gradient law_fit/scene.toml --wrt contact.friction.length --json \
  --set 'contact.friction={ law = "slip-weakening", peak = 0.8, residual = 0.4, length = 0.005 }' \
  --set 'loss.targets=[{ column = "holder.fx", value = 0 }]' | python3 "$source/tests/check_example.py" own_law
