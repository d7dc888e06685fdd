# TensorFlow in place of torch and DeepSpeed, with the CUDA that its own extra brings.
name: tensorflow
tensorflow: latest
base: bootstrap
