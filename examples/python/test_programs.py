"""Testing from Python. Run it with `python3 -m unittest` or pytest, with bspctl in PATH."""

import tempfile
import unittest
from pathlib import Path

import lockstep.testing

_HERE = Path(__file__).parent

_FORGETFUL = """
import lockstep

total = 0

def run(peer):
    global total
    for step in peer.supersteps():
        total += step
        if step == 3:
            break
    peer.print(total)

lockstep.main(run)
"""


class _Programs(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def test_words_are_counted(self) -> None:
        text = self.folder / "words.txt"
        text.write_text("to be\nor not\nto be\n")
        for result in lockstep.testing.check(_HERE / "wordcount.py", tasks=[1, 2], inputs=[text]):
            self.assertEqual(sorted(result.output.splitlines()), ["be\t2", "not\t1", "or\t1", "to\t2"])

    def test_a_module_variable_is_exposed(self) -> None:
        script = self.folder / "forgetful.py"
        script.write_text(_FORGETFUL)
        with self.assertRaisesRegex(AssertionError, r'is "3.n" instead of "6.n"'):
            lockstep.testing.check(script)
