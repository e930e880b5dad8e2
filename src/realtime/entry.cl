// The kernels, for OpenCL alone. They all take the same arguments.

#define KERNEL(name)                                                                                          \
  __kernel void name##_kernel(GLOBAL float* reals, GLOBAL int* wholes, GLOBAL const SpringSlot* slots,        \
                              GLOBAL const int* mesh, GLOBAL const Placement* placements,                     \
                              GLOBAL const float* frictions, GLOBAL int* table, GLOBAL float* boxes,        \
                              GLOBAL Pair* pairs, GLOBAL int* awake, Parameters given, int items) {           \
    const Memory memory = {reals, wholes, slots, mesh, placements, frictions, table, boxes, pairs, awake}; \
    if ((int)get_global_id(0) < items) name(&memory, &given, (int)get_global_id(0));                          \
  }

FUNCTION void relax(SCENE, int i) {
  pull_springs(m, p, i);
  move_particle(m, p, i);
}

KERNEL(relax)
KERNEL(start_step)
KERNEL(end_step)
KERNEL(trim_sail)
KERNEL(clear_table)
KERNEL(survey_particle)
KERNEL(mark_particle)
KERNEL(enclose_item)
KERNEL(hash_item)
KERNEL(find_pairs)
KERNEL(count_push)
KERNEL(push_pair)
KERNEL(take_pushes)
KERNEL(watch_edge)
KERNEL(bound_pair)
KERNEL(finish_move)
