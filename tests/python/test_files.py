"""The files that bootstrap.sh writes, and that a user may edit afterwards."""

import os
import shutil
import stat

from prefix import FOLDER, PREFIX, InPrefix, module

files = module("files")
INSIDE, OUTSIDE = PREFIX / "work/train.py", FOLDER / "etc/ssh_config"


def copy(*pairs, is_program=False):
    mode = 0o755 if is_program else 0o644
    return files.Ledger(PREFIX).provide([files.File(path, text.encode(), mode) for path, text in pairs])


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


class Files(InPrefix):
    def test_one_that_is_missing_is_put_back_and_one_that_is_there_is_left(self):
        self.assertTrue(copy((OUTSIDE, "ours")))
        self.assertFalse(copy((OUTSIDE, "ours")))
        OUTSIDE.unlink()
        self.assertTrue(copy((OUTSIDE, "ours")))
        self.assertEqual(OUTSIDE.read_text(), "ours")

    def test_an_edit_stays(self):
        copy((INSIDE, "ours"))
        INSIDE.write_text("mine")
        self.assertFalse(copy((INSIDE, "ours")))
        self.assertEqual(INSIDE.read_text(), "mine")
        self.assert_said("was edited on this machine")

    def test_where_both_have_changed_one_no_file_is_written(self):
        copy((OUTSIDE, "1"), (INSIDE, "1"))
        INSIDE.write_text("mine")
        with self.assertRaisesRegex(SystemExit, "Move them away.*\n.*train.py$"):
            copy((OUTSIDE, "2"), (INSIDE, "2"))
        self.assertEqual((OUTSIDE.read_text(), INSIDE.read_text()), ("1", "mine"))
        INSIDE.write_text("2")
        copy((OUTSIDE, "2"), (INSIDE, "2"))
        copy((INSIDE, "3"))
        self.assertEqual((OUTSIDE.read_text(), INSIDE.read_text()), ("2", "3"))

    def test_going_back_to_an_earlier_text_is_an_edit_but_another_machines_older_copy_is_none(self):
        copy((OUTSIDE, "1"))
        other = FOLDER / "on-another-machine"
        shutil.copy2(OUTSIDE, other)
        copy((OUTSIDE, "2"))
        OUTSIDE.write_text("1")
        os.utime(OUTSIDE, (1, 1))
        self.assertFalse(copy((OUTSIDE, "2")))
        other.replace(OUTSIDE)
        self.assertTrue(copy((OUTSIDE, "2")))

    def test_a_mode_is_never_widened(self):
        self.addCleanup(os.umask, os.umask(0o077))
        copy((INSIDE, "1"))
        self.assertEqual(mode_of(INSIDE), 0o600)
        os.umask(0)
        copy((INSIDE, "2"))
        self.assertEqual(mode_of(INSIDE), 0o600)
        copy((OUTSIDE, "1"), is_program=True)
        self.assertEqual(mode_of(OUTSIDE), 0o755)
        OUTSIDE.chmod(0o600)
        copy((OUTSIDE, "2"), is_program=True)
        self.assertEqual(mode_of(OUTSIDE), 0o600)

    def test_the_distros_own_file_is_kept_aside_and_replaced_again_in_the_next_container(self):
        OUTSIDE.parent.mkdir()
        for _ in range(2):
            OUTSIDE.write_text("the distro's")
            copy((OUTSIDE, "ours"))
            self.assertEqual(OUTSIDE.read_text(), "ours")
        self.assertEqual((PREFIX / "replaced" / OUTSIDE.relative_to("/")).read_text(), "the distro's")
        self.assertEqual(mode_of(PREFIX / "replaced"), 0o700)
