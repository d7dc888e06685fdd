import os
from unittest import mock

import toy
from builder import machine
from builder.ninja import Task, graph_text, seconds_left

GIB = 1 << 30


class Jobs(toy.InTree):
    def jobs(self, membership, files):
        self.write({"membership": membership, **files})
        places = {"MEMBERSHIP": self.root / "tree/membership", "CGROUPS": self.root / "tree"}
        self.enter(mock.patch.multiple(machine, **places))
        self.enter(mock.patch.dict(os.environ, MAX_JOBS=""))
        self.enter(mock.patch("os.sched_getaffinity", return_value=range(64)))
        self.enter(mock.patch("os.sysconf", return_value=1 << 20))
        return machine.job_count(GIB)

    def test_with_no_limit_every_core_works(self):
        self.assertEqual(self.jobs("0::/\n", {"cpu.max": "max 100000", "memory.max": "max"}), 64)

    def test_a_containers_quota(self):
        self.assertEqual(self.jobs("0::/\n", {"cpu.max": "250000 100000"}), 3)

    def test_the_memory_of_a_job_above_ours(self):
        self.assertEqual(self.jobs("0::/slurm/job/step\n", {"slurm/job/memory.max": str(5 * GIB)}), 4)

    def test_version_1(self):
        quota = {"cpu/job/cpu.cfs_quota_us": "800000", "cpu/job/cpu.cfs_period_us": "100000"}
        self.assertEqual(self.jobs("3:cpu,cpuacct:/job\n2:memory:/job\n", quota), 8)
        self.assertEqual(self.jobs("2:memory:/job\n", {"memory/memory.limit_in_bytes": "1"}), 1)


class Graph(toy.InTree):
    def test_paths_and_commands_stay_text(self):
        graph = graph_text([Task("", "op.so", ("g++", "-Wl,-rpath,$ORIGIN"), 1, ("a b.o",))])
        self.assertIn("build op.so: run a$ b.o\n", graph)
        self.assertIn("'-Wl,-rpath,$$ORIGIN'", graph)

    def test_the_forecast_follows_the_machines_pace_and_the_longest_task(self):
        tasks = [Task("", str(number), (), 100) for number in range(100)]
        half_at_half_pace = {str(number): 200 for number in range(50)}
        self.assertAlmostEqual(seconds_left(tasks, half_at_half_pace, 5000, 2), 5000, delta=100)
        self.assertEqual(seconds_left([Task("", "long", (), 600), *tasks[:2]], {}, 50, 16), 550)
