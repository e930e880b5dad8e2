// A quarter of the punch (part 1) or of its base (part 2), in mm. `size` is the edge length at the contact.
SetFactory("OpenCASCADE");
DefineConstant[part = 1, size = 10];
If (part == 1)
  Point(1) = {0, 0, 0}; Point(2) = {40, 0, 0}; Point(3) = {50, 10, 0}; Point(4) = {50, 100, 0};
  Point(5) = {0, 100, 0}; Point(6) = {40, 10, 0};
  Line(1) = {1, 2}; Circle(2) = {2, 6, 3}; Line(3) = {3, 4}; Line(4) = {4, 5}; Line(5) = {5, 1};
  Curve Loop(1) = {1:5};
  Plane Surface(1) = {1};
Else
  Rectangle(1) = {0, -200, 0, 100, 200};
EndIf
Extrude {{0, 1, 0}, {0, 0, 0}, -Pi / 2} { Surface{1}; }
Physical Volume("solid") = {1};

// Finest around the rim of the flat, where the pressure peaks.
Field[1] = MathEval;
Field[1].F = Sprintf("%g * (0.5 + Sqrt((Sqrt(x^2 + z^2) - 40)^2 + y^2) / 35)", size);
Background Field = 1;
Mesh.MeshSizeExtendFromBoundary = 0;
Mesh.MeshSizeFromPoints = 0;
