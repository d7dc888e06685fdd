"""Fine-tunes all of SmolLM2-135M-Instruct for a few steps under ZeRO-2 on the CPU, and fails unless it learns."""

from datasets import Dataset
from trl import SFTConfig, SFTTrainer

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
DEEPSPEED = {
    "train_micro_batch_size_per_gpu": "auto",
    "gradient_accumulation_steps": "auto",
    "gradient_clipping": "auto",
    "optimizer": {"type": "AdamW", "params": {"lr": "auto"}},
    "zero_optimization": {"stage": 2, "offload_optimizer": {"device": "cpu"}},
}


def chats(numbers):
    return Dataset.from_list(
        [
            {
                "prompt": [{"role": "user", "content": f"Where is job {number} running?"}],
                "completion": [{"role": "assistant", "content": f"Job {number} is on the rented pod, said the clerk."}],
            }
            for number in numbers
        ]
    )


trainer = SFTTrainer(
    model=MODEL,
    train_dataset=chats(range(100, 132)),
    args=SFTConfig(
        output_dir="/tmp/out",
        deepspeed=DEEPSPEED,
        max_steps=8,
        per_device_train_batch_size=4,
        learning_rate=1e-4,
        logging_steps=1,
        save_strategy="no",
        bf16=False,
        disable_tqdm=True,
    ),
)
trainer.train()
# No chat is seen twice, so each step's loss is on text that is new to the model.
losses = [entry["loss"] for entry in trainer.state.log_history if "loss" in entry]
engine = trainer.model_wrapped
assert losses[-1] < losses[0] / 2, losses
optimizer = type(engine.basic_optimizer).__name__
print(f"ZeRO-{int(engine.zero_optimization_stage())} with {optimizer}: loss", *(f"{loss:.2f}" for loss in losses))
