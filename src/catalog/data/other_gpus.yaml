# GPUs that are not NVIDIA's. Case, punctuation and the makers' brand words don't count in a name.
#   accelerator  from accelerators.yaml
#   gfx          AMD's name for its instruction set, which serves as a name too
#   instances    as in gpus.yaml

AMD Instinct MI100: {accelerator: rocm, gfx: gfx908, source: &amd "ROCm's documentation, GPU hardware specifications"}
AMD Instinct MI210: {accelerator: rocm, gfx: gfx90a, source: *amd}
AMD Instinct MI250: {like: AMD Instinct MI210}
AMD Instinct MI250X: {like: AMD Instinct MI210}
AMD Instinct MI300A: {accelerator: rocm, gfx: gfx942, source: *amd}
AMD Instinct MI300X: {like: AMD Instinct MI300A, aliases: [mi300], instances: [Standard_ND*_MI300X_v5]}
AMD Instinct MI325X: {like: AMD Instinct MI300A}
AMD Instinct MI350X: {accelerator: rocm, gfx: gfx950, source: *amd}
AMD Instinct MI355X: {like: AMD Instinct MI350X}
AMD Radeon RX 6800 XT: {accelerator: rocm, gfx: gfx1030, aliases: [6800xt], source: *amd}
AMD Radeon RX 6900 XT: {like: AMD Radeon RX 6800 XT, aliases: [6900xt]}
AMD Radeon RX 7900 XTX: {accelerator: rocm, gfx: gfx1100, aliases: [7900xtx], source: *amd}
AMD Radeon RX 7900 XT: {like: AMD Radeon RX 7900 XTX, aliases: [7900xt]}
AMD Radeon PRO W7900: {like: AMD Radeon RX 7900 XTX, aliases: [w7900]}
AMD Radeon RX 7800 XT: {accelerator: rocm, gfx: gfx1101, aliases: [7800xt], source: *amd}
AMD Radeon RX 7600: {accelerator: rocm, gfx: gfx1102, source: *amd}
AMD Radeon 8060S: {accelerator: rocm, gfx: gfx1151, aliases: [strix-halo], source: *amd}
AMD Radeon RX 9060 XT: {accelerator: rocm, gfx: gfx1200, aliases: [9060xt], source: *amd}
AMD Radeon RX 9070 XT: {accelerator: rocm, gfx: gfx1201, aliases: [9070xt, rx-9070], source: *amd}
AMD Radeon AI PRO R9700: {like: AMD Radeon RX 9070 XT, aliases: [r9700]}

Intel Data Center GPU Max 1550: {accelerator: xpu, aliases: [max-1550, pvc], source: &intel PyTorch's "Getting Started on Intel GPU"}
Intel Data Center GPU Max 1100: {accelerator: xpu, aliases: [max-1100], source: *intel}
Intel Arc A750: {accelerator: xpu, aliases: [a750], source: *intel}
Intel Arc A770: {accelerator: xpu, aliases: [a770], source: *intel}
Intel Arc B570: {accelerator: xpu, aliases: [b570], source: *intel}
Intel Arc B580: {accelerator: xpu, aliases: [b580], source: *intel}
Intel Arc Pro B60: {accelerator: xpu, aliases: [b60], source: *intel}

Apple M1: {accelerator: mps, aliases: [m1-pro, m1-max, m1-ultra, apple-silicon], source: &apple PyTorch's notes on the MPS backend}
Apple M2: {accelerator: mps, aliases: [m2-pro, m2-max, m2-ultra], source: *apple}
Apple M3: {accelerator: mps, aliases: [m3-pro, m3-max, m3-ultra], source: *apple}
Apple M4: {accelerator: mps, aliases: [m4-pro, m4-max], source: *apple}
Apple M5: {accelerator: mps, aliases: [m5-pro, m5-max], source: *apple}
