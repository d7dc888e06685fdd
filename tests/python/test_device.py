import unittest
from unittest import mock

from optest import device, machine


def torch_for(build, sees_device=True, result_on=None):
    """A stand-in with that one accelerator built in. It leaves results where they were asked for, or `result_on`."""
    torch = mock.MagicMock(__version__="2.9.0")
    torch.version = mock.Mock(**{name: "1" if build == name else None for name in ("cuda", "hip", "xpu")})
    torch.backends.mps.is_built.return_value = build == "mps"
    for backend in (torch.cuda, torch.xpu, torch.backends.mps):
        backend.is_available.return_value = sees_device
        backend.device_count.return_value = 1

    def arange(_, device):
        tensor = mock.MagicMock()
        gradient = tensor.reshape().requires_grad_().grad
        gradient.device.type, gradient.tolist.return_value = result_on or device, [[4.0] * 8] * 8
        return tensor

    torch.arange = arange
    return torch


BUILDS = {"cuda": "cuda", "rocm": "hip", "xpu": "xpu", "mps": "mps"}


class Device(unittest.TestCase):
    def test_only_its_own_build_passes(self):
        for accelerator, own in BUILDS.items():
            for build in (*BUILDS.values(), "cpu"):
                found = device.trouble(torch_for(build), accelerator)
                self.assertEqual(found and found[0], None if build == own else "desktop-torch-for-other-device")

    def test_a_device_that_is_not_found_fails(self):
        for accelerator, own in BUILDS.items():
            name, _ = device.trouble(torch_for(own, sees_device=False), accelerator)
            self.assertEqual(name, f"no-{accelerator}-device")

    def test_a_fall_back_to_the_cpu_fails(self):
        _, details = device.trouble(torch_for("mps", result_on="cpu"), "mps")
        self.assertIn("the result is on the cpu", details["error"])

    def find(self, torch, files):
        modules, variables = mock.patch.dict("sys.modules", torch=torch), mock.patch.dict("os.environ", clear=True)
        names = mock.patch("optest.machine.seen", lambda observation, **_: observation)
        with modules, variables, names, mock.patch("os.path.exists", files.__contains__):
            return machine.find_gpus("rocm", {"gpu_archs": ["gfx942"]})

    def test_on_linux_a_driver_that_torch_cant_use_fails_and_no_driver_does_not(self):
        self.assertEqual(
            self.find(torch_for("hip", sees_device=False), ["/dev/kfd"]).findings, ["rocm-driver-unusable"]
        )
        self.assertEqual(self.find(torch_for("hip", sees_device=False), ["/dev/nvidiactl"]).findings, [])
        found = self.find(torch_for("hip"), ["/dev/kfd"])
        self.assertEqual((found.findings, found.device), ([], "cuda"))
