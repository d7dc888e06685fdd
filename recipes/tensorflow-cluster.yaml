# An old TensorFlow, with CUDA 11.2 and cuDNN 8.1 from conda-forge. It locks and installs on a login node, with no root.
name: tensorflow-cluster
tensorflow: "2.8"
gpus: [v100, a100]
