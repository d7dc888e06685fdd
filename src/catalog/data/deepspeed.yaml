# DeepSpeed releases. Their limits on other software are in limits.yaml.
#   accepts_mismatch  nvcc may differ from torch's CUDA, within a major version, if both are in this range
#   requires          what it needs at run time beyond its published metadata

0.12.0:
  accepts_mismatch: "<=12.1"
  # The op builders import distutils, which Python has not had since 3.12.
  requires: [setuptools]
  source: op_builder/builder.py and setup.py in each sdist
0.12.1: {like: 0.12.0, accepts_mismatch: "<=12.3"}
0.12.2: {like: 0.12.1}
0.12.3: {like: 0.12.2}
0.12.4: {like: 0.12.3}
0.12.5: {like: 0.12.4}
0.12.6: {like: 0.12.5}
0.13.0: {like: 0.12.6}
0.13.1: {like: 0.13.0}
0.13.2: {like: 0.13.1}
0.13.3: {like: 0.13.2}
0.13.4: {like: 0.13.3}
0.13.5: {like: 0.13.4}
0.14.0: {like: 0.13.5}
0.14.1: {like: 0.14.0}
0.14.2: {like: 0.14.1}
0.14.3: {like: 0.14.2, accepts_mismatch: "<=12.5"}
0.14.4: {like: 0.14.3}
0.14.5: {like: 0.14.4}
# From here on, setup.py adds nvidia-ml-py only when it sees CUDA.
0.15.0: {like: 0.14.5, requires: [setuptools, nvidia-ml-py]}
0.15.1: {like: 0.15.0}
0.15.2: {like: 0.15.1}
0.15.3: {like: 0.15.2, accepts_mismatch: "<=12.6"}
0.15.4: {like: 0.15.3}
0.16.0: {like: 0.15.4}
0.16.1: {like: 0.16.0}
0.16.2: {like: 0.16.1}
0.16.3: {like: 0.16.2}
0.16.4: {like: 0.16.3, accepts_mismatch: "<=12.8"}
0.16.5: {like: 0.16.4}
0.16.6: {like: 0.16.5}
0.16.7: {like: 0.16.6}
0.16.8: {like: 0.16.7}
0.16.9: {like: 0.16.8}
0.17.0: {like: 0.16.9}
0.17.1: {like: 0.17.0}
0.17.2: {like: 0.17.1, accepts_mismatch: "<=12.9"}
0.17.3: {like: 0.17.2}
0.17.4: {like: 0.17.3}
0.17.5: {like: 0.17.4}
0.17.6: {like: 0.17.5}
0.18.0: {like: 0.17.6}
0.18.1: {like: 0.18.0}
0.18.2: {like: 0.18.1}
0.18.3: {like: 0.18.2}
0.18.4: {like: 0.18.3}
0.18.5: {like: 0.18.4}
0.18.6: {like: 0.18.5}
0.18.7: {like: 0.18.6}
0.18.8: {like: 0.18.7}
0.18.9: {like: 0.18.8}
0.19.0: {like: 0.18.9}
0.19.1: {like: 0.19.0}
0.19.2: {like: 0.19.1}
0.19.3: {like: 0.19.2}
0.19.4: {like: 0.19.3}
0.19.5: {like: 0.19.4}
0.19.6: {like: 0.19.5}
0.19.7: {like: 0.19.6}
0.19.8: {like: 0.19.7}
0.19.9: {like: 0.19.8}
0.20.2: {like: 0.19.9, accepts_mismatch: ">=11"}
0.20.3: {like: 0.20.2}
