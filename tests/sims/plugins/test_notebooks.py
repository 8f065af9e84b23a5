import subprocess
import sys
from pathlib import Path

CELL = """\
class Broken(Guesser):
    def guess(self, rng):
        return 1 // int(self.heads)

sims.run(Coin(), Broken(), 3, compiled=False)
"""
NOTEBOOK = f"""
from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance()
shell.run_cell("import sims; from tests.sims.toys import *", store_history=True)
shell.run_cell({CELL!r}, store_history=True)
"""


def test_an_error_names_the_cell_and_its_line(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    root = Path(__file__).parents[3]
    printed = subprocess.check_output([sys.executable, "-c", NOTEBOOK], cwd=root, text=True)
    *lines, message = printed.splitlines()
    assert len(lines) == 6  # the toy problem's line comes between these two
    assert lines[:2] + lines[4:] == [
        "Cell In[2], line 5",
        "    sims.run(Coin(), Broken(), 3, compiled=False)",
        "Cell In[2], line 3",
        "    return 1 // int(self.heads)",
    ]
    assert "Cell In[2], line 3: ZeroDivisionError" in message
