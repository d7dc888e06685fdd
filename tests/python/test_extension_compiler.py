import unittest

from builder.extension_compiler import adjusted


def targets(own, wanted):
    words = adjusted(["-c", "a.cu", *own.split()], 17, wanted.split())
    return " ".join(word.rpartition("sm_")[2] for word in words[2:])


class ExtensionCompiler(unittest.TestCase):
    def test_the_recipes_gpus_replace_the_sources_in_every_spelling(self):
        for own in (
            "",
            "-gencode arch=compute_75,code=sm_75",
            "-gencode=arch=compute_75,code=compute_75",
            "-arch=native --threads 4",
        ):
            self.assertEqual(targets(own, "8.0 12.0"), "80 120")

    def test_a_special_target_stays(self):
        self.assertEqual(targets("-arch sm_90a -gencode arch=compute_80,code=sm_80", "8.6 9.0"), "86 90a")
        self.assertEqual(targets("-arch sm_90a", "8.6 9.0"), "90a")

    def test_the_standard_is_raised_and_never_lowered(self):
        self.assertEqual(
            adjusted(["-std=c++17", "--std=gnu++14", "-std=c++23"], 20, []),
            ["-std=c++20", "--std=gnu++20", "-std=c++23"],
        )

    def test_a_question_to_nvcc_is_left_alone(self):
        self.assertEqual(adjusted(["-V"], 20, ["8.0"]), ["-V"])
