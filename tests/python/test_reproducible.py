import json
import os
import subprocess
import sys
import tempfile
import unittest
import venv
from pathlib import Path

TEMPLATES = Path(__file__).parents[2] / "templates"


class Reproducible(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def test_bytecode_is_tied_to_no_time_and_is_written_once(self):
        venv.create(self.folder / "env")
        (site,) = self.folder.glob("env/lib/python*/site-packages")
        (site / "good.py").write_text("x = 1")
        (site / "bad.py").write_text("print 1")
        command = [self.folder / "env/bin/python", "-B", TEMPLATES / "runtime/install/bytecode.py"]
        subprocess.run(command, check=True)
        (compiled,) = site.glob("__pycache__/*")
        first, written = compiled.read_bytes(), compiled.stat().st_ino
        subprocess.run(command, check=True)
        self.assertEqual(compiled.stat().st_ino, written)
        compiled.unlink()
        os.utime(site / "good.py", (1, 1))
        subprocess.run(command, check=True)
        self.assertEqual(compiled.read_bytes(), first)

    def test_a_listing_tells_contents_links_and_modes_apart(self):
        def listing():
            command = [sys.executable, TEMPLATES / "check/list_files.py", self.folder]
            return json.loads(subprocess.check_output(command))

        file, link = self.folder / "below/file", self.folder / os.fsdecode(b"\xff")
        file.parent.mkdir()
        file.write_text("a")
        link.symlink_to("nowhere")
        before = listing()
        self.assertEqual(len(before), 3)
        os.utime(file, (1, 1))
        self.assertEqual(listing(), before)
        for change in (lambda: file.write_text("b"), lambda: file.chmod(0o700), link.unlink):
            change()
            self.assertNotEqual(listing(), before)
            before = listing()

    def test_a_user_with_no_home_gets_caches_and_one_with_a_home_keeps_it(self):
        def cache(home):
            code = "import any_user, os; print(os.environ.get('TRITON_CACHE_DIR', ''))"
            variables = {"HOME": home, "TMPDIR": self.folder, "PYTHONPATH": TEMPLATES / "runtime/install"}
            return subprocess.check_output([sys.executable, "-B", "-c", code], env=variables, text=True).strip()

        self.assertIn(self.folder, Path(cache("/nowhere")).parents)
        self.assertEqual(cache(self.folder), "")
