gpus: [h100]
deepspeed: {ops: [fused_adam]}
packages: ["-e ./forge"]
overrides: ["fsspec==2025.10.0"]
conda_packages: [aria2]
secrets: [HF_TOKEN]
