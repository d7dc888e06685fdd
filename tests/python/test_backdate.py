"""nvcc records the date of each header, so those get one date before anything is compiled."""

from prefix import PREFIX, InPrefix, module


class Backdating(InPrefix):
    def test_headers_get_one_date_and_other_files_keep_theirs(self):
        header, other = PREFIX / "env/torch/include/ATen/half.h", PREFIX / "env/torch/nn.py"
        header.parent.mkdir(parents=True)
        header.touch()
        other.touch()
        module("compiling").backdate(PREFIX, within="/include/")
        self.assertEqual(header.stat().st_mtime, 315532800)
        self.assertNotEqual(other.stat().st_mtime, 315532800)
