"""Draws the demo's three runs side by side. Usage: pvpython picture.py results/demo picture.png"""

import sys
from pathlib import Path
from typing import Any

from paraview import simple as pv

# The folder, the caption and the times to show, in seconds.
PANELS = [
    ("stick", "sticks: 15°, friction 0.4", [0.7]),
    ("slide", "slides down: 25°, friction 0.3", [0.04, 0.5, 0.7]),
    ("topple", "falls over: 35°, friction 0.9", [0.034, 0.268, 0.434]),
]
INK = [0.1, 0.1, 0.15]


def frame_at(folder: Path, time: float, part: str) -> Any:
    frame = pv.ForceTime(Input=pv.PVDReader(FileName=str(folder / "frames.pvd")), ForcedTime=time)
    return pv.MergeBlocks(Input=pv.ExtractBlock(Input=frame, Selectors=[f"//{part}"]))


def draw(view: Any, folder: Path, caption: str, times: list[float]) -> Any:
    pv.Show(frame_at(folder, 0.7, "obstacles"), view, DiffuseColor=[0.8, 0.8, 0.8], Ambient=0.25)
    for time in times:
        block = pv.Show(frame_at(folder, time, "bodies"), view, Representation="Surface With Edges")
        pv.ColorBy(block, ("CELLS", "von_mises"))
        block.EdgeColor = INK
        block.Opacity = 1 if time == times[-1] else 0.25
    pv.Show(pv.Text(Text=caption), view, Color=INK, FontSize=24, WindowLocation="Upper Center")
    centre = [0, 0.02, 0] if len(times) == 1 else [0.2, -0.05, 0]
    view.CameraFocalPoint = centre
    view.CameraPosition = [centre[0] + 0.5, centre[1] + 0.35, 1.8]
    view.CameraParallelProjection = True
    view.CameraParallelScale = 0.36
    return block


def main() -> None:
    pv._DisableFirstRenderCameraReset()
    layout = pv.CreateLayout()
    layout.SplitHorizontal(0, 0.28)
    layout.SplitHorizontal(2, 0.5)
    for cell, (name, caption, times) in zip([1, 5, 6], PANELS, strict=True):
        view = pv.CreateRenderView(OrientationAxesVisibility=False, UseColorPaletteForBackground=False)
        view.Background = [1, 1, 1]
        layout.AssignView(cell, view)
        block = draw(view, Path(sys.argv[1]) / name, caption, times)
        if name == "stick":
            block.SetScalarBarVisibility(view, True)
            bar = pv.GetScalarBar(block.LookupTable, view)
            bar.Title, bar.ComponentTitle = "von Mises stress (Pa)", ""
            bar.TitleColor = bar.LabelColor = INK
            bar.Orientation, bar.WindowLocation, bar.ScalarBarLength = "Horizontal", "Lower Center", 0.7
            bar.AddRangeLabels = False
    pv.GetColorTransferFunction("von_mises").RescaleTransferFunction(0, 4000)
    layout.SetSize(1500, 480)
    pv.SaveScreenshot(sys.argv[2], layout)


if __name__ == "__main__":
    main()
