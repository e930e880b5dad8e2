"""A round arch of loose stones stands or falls with friction."""

import math

from experiments.study import Study, print_table
from experiments.surfaces import Surface, read_frames

INNER, OUTER, DEPTH = 0.85, 1.15, 0.4

study = Study("arch", __doc__, "arch/scene.toml")
stones = 5 if study.short else 9


def least_friction() -> float:
    """By statics, for rigid stones. The thrust H is free, and each joint must keep its force in the cone.

    With the half arch's weight as the unit, a joint at the angle a from the crown carries 2a / pi downwards.
    """
    joints = [math.pi * (k + 0.5) / stones for k in range(stones // 2 + 1)]
    return min(
        max(abs(math.tan(math.atan2(2 * angle / math.pi, thrust / 1e4) - angle)) for angle in joints)
        for thrust in range(1, 10_000)
    )


settings: dict[str, object] = {}
for k in range(stones):
    angles = (math.pi * k / stones, math.pi * (k + 1) / stones)
    points = [
        (radius * math.cos(angle), radius * math.sin(angle), z)
        for angle in angles
        for radius in (INNER, OUTER)
        for z in (-DEPTH / 2, DEPTH / 2)
    ]
    faces = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
    mesh = Surface(points, faces).write(study.folder / f"stone_{k}.obj")
    settings[f"solids.stone_{k}"] = (
        f"{{ mesh = '{mesh}', mesh_size = 2, material = {{ young = 1e9, poisson = 0.2, density = 2200 }}, "
        "damping = { stiffness = 0.01 } }"
    )

limit = least_friction()
rows = []
for factor in (0.95, 1.05) if study.short else (0.8, 0.98, 1.02):
    run = study.run(f"mu_{factor}", {**settings, "mu": factor * limit})
    crown = run[f"stone_{stones // 2}.y"]
    rows.append([factor * limit, "stands" if factor > 1 else "falls", crown[0] - crown[-1]])
    frame = list(read_frames(study.folder / f"mu_{factor}"))[10]
    study.add_picture(
        frame.picture(f"friction {factor * limit:.3f}, after 1 s", 15, 10, (-1.8, 1.8, -0.2, 1.3))
    )
    if (crown[0] - crown[-1] < 1e-3) != (factor > 1):
        raise SystemExit(
            f"at a friction of {factor * limit:.3f}, the crown sank {crown[0] - crown[-1]:.3g} m"
        )
print(f"By statics it needs a friction of {limit:.4f}.\n")
print_table(["Friction", "By statics", "The crown sank (m)"], rows)
study.draw(len(rows))
