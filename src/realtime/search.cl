// Lists the pairs of features that can meet before some particle has strayed by the margin. A first spatial hash,
// of the particles, marks where the cloth is sharply bent or near other cloth. A second holds the faces and edges there.

// The weights that give the way from the second feature's nearest point to the first's.
FUNCTION Vec nearest_way(const Vec* x, int split, float* weights) {
  const int is_face = split == 1;
  const Vec offset = x[0] - x[is_face ? 1 : 2];
  const Vec first = is_face ? x[2] - x[1] : x[0] - x[1];
  const Vec second = x[3] - x[is_face ? 1 : 2];
  const float a = dot(first, first) + 1e-30f;
  const float b = dot(first, second);
  const float c = dot(second, second) + 1e-30f;
  const float d = dot(first, offset);
  const float e = dot(second, offset);
  const Vec normal = cross(first, second);
  const float determinant = dot(normal, normal);
  float s = determinant > 0 ? dot(cross(offset, second), normal) / determinant : -1;
  float t = determinant > 0 ? dot(cross(first, offset), normal) / determinant : -1;
  if (!is_face) {
    t = within((e - b * within(s, 0, 1)) / c, 0, 1);
    s = within((d - b * t) / a, 0, 1);
  } else if (s < 0 || t < 0 || s + t > 1) {
    const float far = within((a - b - d + e) / (a - 2 * b + c + 1e-30f), 0, 1);
    const float along_first[3] = {within(d / a, 0, 1), 0, 1 - far};
    const float along_second[3] = {0, within(e / c, 0, 1), far};
    float least = 1e30f;
    for (int k = 0; k < 3; ++k) {
      const Vec way = offset - along_first[k] * first - along_second[k] * second;
      if (dot(way, way) >= least) continue;
      least = dot(way, way);
      s = along_first[k];
      t = along_second[k];
    }
  }
  weights[0] = is_face ? 1 : 1 - s;
  weights[1] = is_face ? s + t - 1 : s;
  weights[2] = is_face ? -s : t - 1;
  weights[3] = -t;
  return offset - s * first - t * second;
}

FUNCTION int buckets(SCENE) { return 1 << p->hash_bits; }
FUNCTION float reach_of(SCENE) { return p->thickest + 2 * p->margin; }
// A seeker then spans five cells at most.
FUNCTION float cell_size(SCENE) { return as_float(m->table[widest_counter]) + p->thickest / 2; }
FUNCTION int cell_of(float x, float size) { return (int)(within(x / size, -1e5f, 1e5f) + 1.5e5f); }

// Faces, edges and particles have a table each. Bricks of 8³ cells are hashed whole, so cells that are less than
// eight apart never share a bucket.
FUNCTION GLOBAL int* bucket_at(SCENE, int kind, int x, int y, int z) {
  const unsigned mixed = (unsigned)(x >> 3) * 0x9E3779B1u + (unsigned)(y >> 3) * 0x85EBCA77u + (unsigned)(z >> 3) * 0xC2B2AE3Du;
  const int brick = (int)(mixed >> (41 - p->hash_bits));
  return m->table + counters + kind * buckets(m, p) + (brick << 9 | (x & 7) << 6 | (y & 7) << 3 | (z & 7));
}

FUNCTION GLOBAL int* next_after(SCENE, int item) { return m->table + counters + item_kinds * buckets(m, p) + item; }

FUNCTION GLOBAL const int* corners_of(SCENE, int item) {
  return m->mesh + (item < p->faces ? p->face_list + 3 * item : p->edge_list + 2 * (item - p->faces));
}

FUNCTION void clear_table(SCENE, int i) {
  for (int k = 0; k < 64; ++k) m->table[counters + 64 * i + k] = -1;
  for (int k = 0; k < depth_counter && i == 0; ++k) m->table[k] = 0;
}

// A particle is flat if its faces lie within 20° of their mean and hardly move apart. Cloth two edges wide cannot
// turn back on itself while its particles are flat, and no edge has changed by more than their leeway.
FUNCTION void survey_particle(SCENE, int i) {
  const Vec x = get(m, p, position_plane, i);
  const Vec velocity = get(m, p, velocity_plane, i);
  GLOBAL const int* fans = m->mesh + p->fan_list;
  Vec mean = VEC(0, 0, 0);
  // Squares.
  float longest = 1e-30f;
  float least_area = 1e30f;
  float fastest = 0;
  for (int k = fans[i]; k < fans[i + 1]; k += 2) {
    const Vec a = get(m, p, position_plane, fans[k]) - x;
    const Vec b = get(m, p, position_plane, fans[k + 1]) - x;
    const Vec area = cross(a, b);
    const Vec parting = get(m, p, velocity_plane, fans[k]) - velocity;
    mean = mean + area;
    longest = max(max(longest, dot(a - b, a - b)), max(dot(a, a), dot(b, b)));
    least_area = min(least_area, dot(area, area));
    fastest = max(fastest, dot(parting, parting));
  }
  const float leeway = 0.25f * sqrt(least_area / longest);
  mean = 1 / (size_of(mean) + 1e-30f) * mean;
  int is_flat = p->step * p->step * max(4 * fastest, dot(velocity, velocity) / 4) < leeway * leeway;
  for (int k = fans[i]; k < fans[i + 1] && is_flat; k += 2) {
    const Vec area = cross(get(m, p, position_plane, fans[k]) - x, get(m, p, position_plane, fans[k + 1]) - x);
    is_flat = dot(area, mean) * fabs(dot(area, mean)) > 0.88f * dot(area, area);
  }
  *real_at(m, p, leeway_plane, i) = is_flat ? leeway : 1e15f;
  // Where two features are within reach, so are two of their corners within this.
  *real_at(m, p, range_plane, i) = sqrt(reach_of(m, p) * reach_of(m, p) + longest / 2);
  *real_at(m, p, margin_plane, i) = within(p->patience * (size_of(velocity) + sqrt(fastest)), p->margin / 5, p->margin);
  *whole_at(m, p, marked_plane, i) = 0;
  set(m, p, anchor_plane, i, x);
  *next_after(m, p, p->faces + p->edges + i) =
      atomic_xchg(bucket_at(m, p, particle_kind, cell_of(x.x, p->cell), cell_of(x.y, p->cell), cell_of(x.z, p->cell)), i);
}

FUNCTION int is_flat_at(SCENE, int i) { return *real_at(m, p, leeway_plane, i) < 1e15f; }

FUNCTION int may_meet(SCENE, int i, int other) {
  if (!p->meets_itself) return *whole_at(m, p, body_plane, i) != *whole_at(m, p, body_plane, other);
  if (!is_flat_at(m, p, i) || !is_flat_at(m, p, other)) return 1;
  GLOBAL const int* rings = m->mesh + p->ring_list;
  for (int k = rings[i]; k < rings[i + 1]; ++k) {
    if (rings[k] == other) return 0;
  }
  return 1;
}

FUNCTION void mark_if_near(SCENE, int i, int other, Vec x, float range) {
  const Vec apart = get(m, p, position_plane, other) - x;
  if (dot(apart, apart) > range * range || !may_meet(m, p, i, other)) return;
  RAISE(whole_at(m, p, marked_plane, i), 1);
  RAISE(whole_at(m, p, marked_plane, other), 1);
}

FUNCTION void mark_in_cells(SCENE, int i, Vec x, float range) {
  const int low[3] = {cell_of(x.x - range, p->cell), cell_of(x.y - range, p->cell), cell_of(x.z - range, p->cell)};
  const int high[3] = {cell_of(x.x + range, p->cell), cell_of(x.y + range, p->cell), cell_of(x.z + range, p->cell)};
  for (int a = low[0]; a <= high[0]; ++a) {
    for (int b = low[1]; b <= high[1]; ++b) {
      for (int c = low[2]; c <= high[2]; ++c) {
        int other = *bucket_at(m, p, particle_kind, a, b, c);
        for (; other >= 0; other = *next_after(m, p, p->faces + p->edges + other)) mark_if_near(m, p, i, other, x, range);
      }
    }
  }
}

FUNCTION void mark_particle(SCENE, int i) {
  const Vec x = get(m, p, position_plane, i);
  const float range = *real_at(m, p, range_plane, i);
  // The cells suit the typical triangle. The corner of a far larger one may reach more cells than there are particles.
  const float span = 2 * range / p->cell + 1;
  if (span * span * span < (float)p->count) {
    mark_in_cells(m, p, i, x, range);
  } else {
    for (int other = 0; other < p->count; ++other) mark_if_near(m, p, i, other, x, range);
  }
  GLOBAL const int* fans = m->mesh + p->fan_list;
  for (int k = fans[i]; k < fans[i + 1] && p->meets_itself && !is_flat_at(m, p, i); ++k)
    RAISE(whole_at(m, p, marked_plane, fans[k]), 1);
}

FUNCTION float margin_of(SCENE, int i) { return *whole_at(m, p, marked_plane, i) ? *real_at(m, p, margin_plane, i) : p->margin; }

// Of a face, an edge or a particle, with a corner repeated as needed.
FUNCTION float margin_among(SCENE, int a, int b, int c) { return max(max(margin_of(m, p, a), margin_of(m, p, b)), margin_of(m, p, c)); }

FUNCTION GLOBAL float* box_of(SCENE, int item) { return m->boxes + 6 * item; }

// A face or an edge without a marked corner gets a negative size.
FUNCTION void enclose_item(SCENE, int item) {
  GLOBAL const int* corners = corners_of(m, p, item);
  GLOBAL const int* marks = whole_at(m, p, marked_plane, 0);
  GLOBAL float* box = box_of(m, p, item);
  const int last = corners[item < p->faces ? 2 : 1];
  box[3] = -1;
  if (!(marks[corners[0]] | marks[corners[1]] | marks[last])) return;
  const float margin = margin_among(m, p, corners[0], corners[1], last);
  for (int axis = 0; axis < 3; ++axis) {
    GLOBAL const float* x = real_at(m, p, position_plane + axis, 0);
    const float low = min(min(x[corners[0]], x[corners[1]]), x[last]);
    const float high = max(max(x[corners[0]], x[corners[1]]), x[last]);
    box[axis] = (low + high) / 2;
    box[3 + axis] = (high - low) / 2 + margin;
  }
  RAISE(m->table + widest_counter, as_int(max(box[3], max(box[4], box[5]))));
}

FUNCTION void hash_item(SCENE, int item) {
  if (box_of(m, p, item)[3] < 0) return;
  const Vec centre = stored(box_of(m, p, item));
  const float size = cell_size(m, p);
  *next_after(m, p, item) = atomic_xchg(
      bucket_at(m, p, item >= p->faces, cell_of(centre.x, size), cell_of(centre.y, size), cell_of(centre.z, size)), item);
}

FUNCTION Vec unit(Vec v) { return 1 / (size_of(v) + 1e-30f) * v; }

// The lowest point of the first feature along the normal, and the highest of the second.
FUNCTION float lowest_of(const Vec* x, int split, Vec normal) {
  return min(dot(normal, x[0]), dot(normal, x[split - 1]));
}

FUNCTION float highest_of(const Vec* x, int split, Vec normal) {
  return max(dot(normal, x[split]), max(dot(normal, x[2]), dot(normal, x[3])));
}

FUNCTION Vec wider_of(const Vec* x, int split, Vec one, Vec other) {
  const float gap = lowest_of(x, split, one) - highest_of(x, split, one);
  return dot(other, other) > 0.5f && lowest_of(x, split, other) - highest_of(x, split, other) > gap ? other : one;
}

// A short way has few digits, and a plane across it may cut the features. So the planes that they span, and the
// one that the pair had, are tried too.
FUNCTION void set_plane(GLOBAL Pair* pair, const Vec* x, Vec way, const float* weights) {
  const int split = pair->split;
  const Vec first = split == 1 ? x[2] - x[1] : x[1] - x[0];
  const Vec second = x[3] - x[split];
  Vec normal = unit(way);
  if (dot(way, way) < 1e-4f * max(dot(first, first), dot(second, second))) {
    const Vec across = unit(cross(first, second));
    const Vec sides[3] = {first, second, x[3] - x[2]};
    normal = wider_of(x, split, wider_of(x, split, normal, stored(pair->normal)), copysign(1.0f, dot(across, way)) * across);
    for (int k = 0; k < 3; ++k) normal = wider_of(x, split, normal, unit(cross(cross(sides[k], unit(way)), sides[k])));
  }
  pair->normal[0] = normal.x;
  pair->normal[1] = normal.y;
  pair->normal[2] = normal.z;
  for (int k = 0; k < 4; ++k) pair->weights[k] = weights[k];
}

// From the first, which keeps their digits.
FUNCTION void gather(SCENE, int plane, const int* nodes, Vec* x) {
  for (int k = 0; k < 4; ++k) x[k] = get(m, p, plane, nodes[k]) - get(m, p, plane, nodes[0]);
}

FUNCTION void try_pair(SCENE, const int* nodes, int split) {
  const int is_one_body = *whole_at(m, p, body_plane, nodes[0]) == *whole_at(m, p, body_plane, nodes[3]);
  if (is_one_body && !p->meets_itself) return;
  Vec x[4];
  float weights[4];
  gather(m, p, position_plane, nodes, x);
  const Vec way = nearest_way(x, split, weights);
  const float margins = margin_among(m, p, nodes[0], nodes[0], nodes[split - 1]) + margin_among(m, p, nodes[split], nodes[2], nodes[3]);
  if (dot(way, way) > (p->thickest + margins) * (p->thickest + margins)) return;
  // Features that start closer than their thickness keep that distance. Neighbours in a fine mesh need some play.
  Vec rest[4];
  float rest_weights[4];
  gather(m, p, rest_plane, nodes, rest);
  const float thickness = min(*real_at(m, p, radius_plane, nodes[0]) + *real_at(m, p, radius_plane, nodes[3]),
                              (is_one_body ? 0.7f : 1.0f) * size_of(nearest_way(rest, split, rest_weights)));
  if (size_of(way) > thickness + margins) return;
  const int number = atomic_add(m->table + pair_counter, 1);
  if (number >= p->pair_room) return;
  GLOBAL Pair* pair = m->pairs + number;
  for (int k = 0; k < 4; ++k) pair->nodes[k] = nodes[k];
  for (int k = 0; k < 3; ++k) pair->normal[k] = 0;
  pair->thickness = thickness;
  pair->split = split;
  set_plane(pair, x, way, weights);
  m->awake[number] = 1;
}

// Tries the items of a bucket whose boxes meet the seeker's. Of two edges, the one with the lower x seeks.
FUNCTION void search_bucket(SCENE, int other, int item, int* nodes, Vec centre, Vec size) {
  const int is_edge = item >= 0;
  const int own_first = nodes[0];
  const int own_last = nodes[is_edge];
  for (; other >= 0; other = *next_after(m, p, other)) {
    GLOBAL const float* box = box_of(m, p, other);
    const int is_behind = is_edge & ((box[0] < centre.x) | ((box[0] == centre.x) & (other <= item)));
    if (is_behind | (fabs(box[0] - centre.x) > size.x + box[3]) | (fabs(box[1] - centre.y) > size.y + box[4]) |
        (fabs(box[2] - centre.z) > size.z + box[5]))
      continue;
    int adjoins = 0;
    for (int k = 1 + is_edge; k < 4; ++k) {
      nodes[k] = corners_of(m, p, other)[k - 1 - is_edge];
      adjoins |= (nodes[k] == own_first) | (nodes[k] == own_last);
    }
    if (!adjoins) try_pair(m, p, nodes, 1 + is_edge);
  }
}

// The particles look for faces, and after them the edges for edges.
FUNCTION void find_pairs(SCENE, int seeker) {
  const int is_edge = seeker >= p->count;
  const int item = is_edge ? p->faces + seeker - p->count : -1;
  if (is_edge ? box_of(m, p, item)[3] < 0 : !*whole_at(m, p, marked_plane, seeker)) return;
  int nodes[4] = {seeker, seeker, 0, 0};
  for (int k = 0; k < 2 && is_edge; ++k) nodes[k] = corners_of(m, p, item)[k];
  const Vec centre = is_edge ? stored(box_of(m, p, item)) : get(m, p, position_plane, seeker);
  const Vec own = p->thickest * VEC(1, 1, 1) + (is_edge ? stored(box_of(m, p, item) + 3) : margin_of(m, p, seeker) * VEC(1, 1, 1));
  const Vec range = own + as_float(m->table[widest_counter]) * VEC(1, 1, 1);
  const float size = cell_size(m, p);
  const int low[3] = {cell_of(is_edge ? centre.x : centre.x - range.x, size), cell_of(centre.y - range.y, size),
                      cell_of(centre.z - range.z, size)};
  const int high[3] = {cell_of(centre.x + range.x, size), cell_of(centre.y + range.y, size),
                       cell_of(centre.z + range.z, size)};
  for (int x = low[0]; x <= min(high[0], low[0] + 7); ++x) {
    for (int y = low[1]; y <= min(high[1], low[1] + 7); ++y) {
      for (int z = low[2]; z <= min(high[2], low[2] + 7); ++z)
        search_bucket(m, p, *bucket_at(m, p, is_edge, x, y, z), item, nodes, centre, own);
    }
  }
}
