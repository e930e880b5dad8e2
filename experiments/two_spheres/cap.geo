// Half of a hemisphere of radius 1, with its pole at the origin. Edges are `size` long within `patch` of it.
SetFactory("OpenCASCADE");
DefineConstant[patch = 0.002, size = 0.001, growth = 0.5];
Sphere(1) = {0, 0, 0, 1, -Pi / 2, 0, Pi};
Rotate {{1, 0, 0}, {0, 0, 0}, -Pi / 2} { Volume{1}; }
Translate {0, 1, 0} { Volume{1}; }
Physical Volume("solid") = {1};

Field[1] = MathEval;
Field[1].F = Sprintf("%g + %g * Max(Sqrt(x^2 + y^2 + z^2) - %g, 0)", size, growth, patch);
Background Field = 1;
Mesh.MeshSizeExtendFromBoundary = 0;
Mesh.MeshSizeFromPoints = 0;
