# torch releases.
#   python, glibc  what the wheels need
#   gcc            the oldest that compiles an extension
#   pypi           the build that PyPI serves; the others are on PyTorch's own index
#   builds         the GPU code in each build
#   pins           packages that only work with this torch at these versions

2.10.0:
  python: ">=3.10,<=3.14"
  glibc: 2.28
  gcc: 9
  pypi: {x86_64: cu128, aarch64: cpu}
  builds:
    x86_64:
      cu126: &maxwell_to_hopper [5.0, 6.0, 7.0, 7.5, 8.0, 8.6, 9.0]
      cu128: [7.0, 7.5, 8.0, 8.6, 9.0, 10.0, 12.0]
      cu129: [7.0, 7.5, 8.0, 8.6, 9.0, 10.0, 12.0+PTX]
      cu130: [7.5, 8.0, 8.6, 9.0, 10.0, 12.0+PTX]
    aarch64:
      cu126: [8.0, 9.0]
      cu128: &arm_12 [8.0, 9.0, 10.0, 12.0]
      cu129: [8.0, 9.0, 10.0, 12.0+PTX]
      cu130: [8.0, 9.0, 10.0, 11.0, 12.0+PTX]
  pins: [triton==3.6.0, torchvision==0.25.0, torchaudio==2.10.0]
  source: the wheels' metadata; pytorch/test-infra generate_binary_build_matrix.py; pytorch .ci/manywheel/build_cuda.sh

2.11.0:
  like: 2.10.0
  pypi: {x86_64: cu130, aarch64: cu130}
  builds:
    x86_64:
      cu126: *maxwell_to_hopper
      cu128: &turing_on [7.5, 8.0, 8.6, 9.0, 10.0, 12.0]
      cu129: [7.5, 8.0, 8.6, 9.0, 10.0, 12.0+PTX]
      cu130: *turing_on
    aarch64:
      cu126: [8.0, 9.0]
      cu128: *arm_12
      cu129: [8.0, 9.0, 10.0, 12.0+PTX]
      cu130: &arm_13 [8.0, 9.0, 10.0, 11.0, 12.0]
  pins: [triton==3.6.0, torchvision==0.26.0, torchaudio==2.11.0]

2.12.0:
  like: 2.11.0
  gcc: 11
  builds: &three_builds
    x86_64: {cu126: *maxwell_to_hopper, cu130: *turing_on, cu132: *turing_on}
    aarch64: {cu126: [8.0, 9.0], cu130: *arm_13, cu132: *arm_13}
  pins: [triton==3.7.0, torchvision==0.27.0, torchaudio>=2.11]
  unconfirmed: [gcc]

2.12.1:
  like: 2.12.0
  builds:
    x86_64: {cu126: *maxwell_to_hopper, cu129: *turing_on, cu130: *turing_on, cu132: *turing_on}
    aarch64: {cu126: [8.0, 9.0], cu129: *arm_12, cu130: *arm_13, cu132: *arm_13}
  pins: [triton==3.7.1, torchvision==0.27.1, torchaudio>=2.11]

2.13.0: {like: 2.12.1, pins: [triton==3.7.1, torchvision==0.28.0, torchaudio>=2.11]}
2.14.0: {like: 2.13.0, builds: *three_builds, pins: [triton==3.8.*, torchvision==0.29.*, torchaudio>=2.11]}
2.14.1: {like: 2.14.0, unconfirmed: [gcc, aarch64 builds]}

2.15.0:
  like: 2.14.0
  python: ">=3.11,<=3.15"
  pypi: {x86_64: cu132, aarch64: cu132}
  builds:
    x86_64: {cu132: *turing_on, cu134: *turing_on}
    aarch64: {cu132: *arm_13, cu134: *arm_13}
  pins: [triton==3.9.*, torchvision==0.29.*, torchaudio>=2.11]
  unconfirmed: [gcc, cu134's GPU code]

2.16.0:
  like: 2.15.0
  builds:
    x86_64: {cu132: *turing_on}
    aarch64: {cu132: *arm_13}
  pins: [triton==3.9.*, torchaudio>=2.11]
  source: the x86_64 wheel on PyPI (metadata, version.py and its list of archs)
  unconfirmed: [gcc, aarch64's GPU code, builds beyond PyPI's]
