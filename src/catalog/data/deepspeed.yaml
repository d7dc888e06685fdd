# DeepSpeed releases. Their limits on other software are in limits.yaml.
#   accepts_mismatch  nvcc may differ from torch's CUDA, within a major version, if both are in this range
#   requires          what it needs at run time beyond its published metadata

0.19.5:
  accepts_mismatch: "<=12.9"
  # setup.py adds nvidia-ml-py only when it sees CUDA, and the op builders import distutils.
  requires: [nvidia-ml-py, setuptools]
  source: op_builder/builder.py and setup.py in each sdist
0.19.6: {like: 0.19.5}
0.19.7: {like: 0.19.5}
0.19.8: {like: 0.19.5}
0.19.9: {like: 0.19.5}
0.20.2: {like: 0.19.5, accepts_mismatch: ">=11"}
0.20.3: {like: 0.20.2}
