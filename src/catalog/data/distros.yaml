# Linux distributions.
#   gcc, python  the versions that it packages, its own default first
#   image        its official image, with the digest for each architecture
#   nvidia_repo  the toolkits in NVIDIA's repository for it
#   packages     what to install; {python} and {gcc} stand for the versions. Triton compiles C
#                against Python.h at run time, so `runtime` has a C compiler and the headers.

debian-12:
  family: debian
  codename: bookworm
  glibc: 2.36
  gcc: [12, 11]
  python: [3.11]
  image: docker.io/library/debian:bookworm-20261123
  digest:
    x86_64: sha256:bcaa875e17c4f1b71b5713e1ae5ae9ae71d1c4613ddd356fce7a6f5c27b6a82e
    aarch64: sha256:4184f9eb21de4caff3f5437c44cabdd00732da98610ea65135159cba2d9d31dc
  nvidia_repo: {x86_64: ">=12.3", aarch64: ">=13.0"}
  packages: &apt_packages
    base: ["?essential", "?priority(required)", apt, usr-is-merged]
    runtime: [ca-certificates, "python{python}-venv", "python{python}-dev", "gcc-{gcc}", libc6-dev]
    compiler: ["g++-{gcc}"]
    libaio: [libaio1]
    libaio_headers: [libaio-dev]
  source: Debian's archive; docker-library/repo-info; CUDA Installation Guide for Linux
  unconfirmed: [nvidia_repo]

debian-13:
  like: debian-12
  codename: trixie
  glibc: 2.41
  gcc: [14, 13, 12]
  python: [3.13]
  image: docker.io/library/debian:13.8
  digest:
    x86_64: sha256:1c2fd3096624441883bc13fd646c376664b3ee8a990fde0f6246e567349512e9
    aarch64: sha256:5f7804931eafcc35b5b18ed000c1858c88a5773ff78e1316e6bb6d10d0615fa0
  nvidia_repo: {x86_64: ">=13.1", aarch64: ">=13.1"}
  packages:
    <<: *apt_packages
    base: ["?essential", "?priority(required)", apt]
    libaio: [libaio1t64]
