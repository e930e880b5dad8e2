from pathlib import Path

import nbclient
import nbformat
import pytest


@pytest.mark.parametrize("name", ["friction_angle", "own_solver"])
def test_a_notebook_runs(name):
    notebook = nbformat.read(Path(__file__).parent.parent / "notebooks" / f"{name}.ipynb", 4)
    nbclient.NotebookClient(notebook, timeout=120).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("<table>" in output.get("data", {}).get("text/html", "") for output in outputs)
