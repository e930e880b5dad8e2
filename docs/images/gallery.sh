#!/usr/bin/env bash
# Makes the README's gallery. Run it in the repository's root.
set -euo pipefail
slipstick=${SLIPSTICK:-./slipstick}
runs=results/gallery
"$slipstick" run swing -o $runs/swing --set time.duration=1.6 --set output.fps=15
"$slipstick" run incline -o $runs/topple --set angle=35 --set mu=0.9
"$slipstick" run drape -o $runs/drape
"$slipstick" render $runs/swing -o $runs/swing.gif --size 280x280 --camera 65,15
"$slipstick" render $runs/topple -o $runs/topple.png --size 340x280 --time 0.2 --colour contact --forces
"$slipstick" render $runs/drape -o $runs/drape.png --size 340x280 --colour stress
cp $runs/{swing.gif,topple.png,drape.png} docs/images/
