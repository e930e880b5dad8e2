// A slice of a cylinder of radius 1 around a hub. Its rim has edges of `size` from 0.15 rad before its lowest point to
// 1.15 rad after it.
SetFactory("OpenCASCADE");
DefineConstant[size = 0.03];
Disk(1) = {0, 0, 0, 1};
Rotate {{0, 0, 1}, {0, 0, 0}, -Pi / 2} { Surface{1}; }  // For a vertex at its lowest point.
Disk(2) = {0, 0, 0, 0.2};
BooleanDifference(3) = { Surface{1}; Delete; }{ Surface{2}; Delete; };
Extrude {0, 0, 0.05} { Surface{3}; Layers{1}; }
Physical Volume("rubber") = {1};

Field[1] = MathEval;
Field[1].F = Sprintf("%g + 0.4 * (1 - Sqrt(x^2 + y^2) + Max(Cos(0.65) - x * Sin(0.5) + y * Cos(0.5), 0))", size);
Background Field = 1;
Mesh.MeshSizeMax = 0.4;
Mesh.MeshSizeExtendFromBoundary = 0;
Mesh.MeshSizeFromPoints = 0;
