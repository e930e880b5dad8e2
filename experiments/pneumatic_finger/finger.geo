// Half of a finger of five chambers, in mm. Its plane of symmetry is z = 0, and its walls are 1 mm thick.
SetFactory("OpenCASCADE");
DefineConstant[size = 2];
Box(1) = {0, 0, 0, 41, 4, 6};
Box(2) = {2, 2, 0, 36, 1, 1};  // The channel.
For k In {0:4}
  Box(10 + k) = {1 + 8 * k, 4, 0, 7, 8, 6};
  Box(20 + k) = {2 + 8 * k, 2, 0, 5, 8, 4};
EndFor
BooleanUnion(30) = { Volume{1}; Delete; }{ Volume{10:14}; Delete; };
BooleanDifference(31) = { Volume{30}; Delete; }{ Volume{2, 20:24}; Delete; };
Physical Volume("silicone") = {31};

inside() = Surface In BoundingBox {1.9, 1.9, -0.1, 39.1, 10.1, 4.1};
inside() -= Surface In BoundingBox {-1, -1, -0.1, 42, 13, 0.1};
Physical Surface("air") = inside();
Mesh.MeshSizeMin = size;
Mesh.MeshSizeMax = size;
Mesh.MeshSizeExtendFromBoundary = 0;
Mesh.MeshSizeFromPoints = 0;
