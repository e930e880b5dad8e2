"""Checks what an example program prints. Usage: PROGRAM | check_example.py NAME_OF_THE_PROGRAM"""

import json
import math
import sys

if sys.argv[1] == "ramp":
    friction, normal = (float(word) for word in sys.stdin.read().split() if word[0].isdigit())
    assert abs(friction - 19.62 * math.sin(math.radians(20))) < 1e-3, friction
    assert abs(normal - 19.62 * math.cos(math.radians(20))) < 1e-3, normal
elif sys.argv[1] == "own_material":
    # Gent's force at a stretch of 2, where I1 - 3 = 2. The loss is its square.
    found = json.load(sys.stdin)
    force = 1e-4 * 1e5 * (2 - 1 / 4) / (1 - 2 / 10)
    assert math.isclose(found["loss"], force**2, rel_tol=2e-3), found
    assert math.isclose(found["gradient"]["limit"], -2 * force**2 * 2 / (10 * 8), rel_tol=2e-3), found
elif sys.argv[1] == "own_law":
    found = json.load(sys.stdin)
    lengths = 2e-5 / 8 * math.expm1(8) / 0.005
    force = 0.4 + 0.4 * math.exp(-lengths)
    assert math.isclose(found["loss"], force**2, rel_tol=1e-3), found
    slope = 2 * force * (force - 0.4) * lengths / 0.005
    assert math.isclose(found["gradient"]["contact.friction.length"], slope, rel_tol=1e-3), found
else:
    row = json.load(sys.stdin)["methods"][1]
    assert row["method"] == "jacobi" and row["block.outcome"] == "slide", row
    assert row["unconverged_steps"] == 0 and row["reference_distance"] < 1e-8, row
    assert row["inner_iterations"] == 200 * row["iterations"], row
