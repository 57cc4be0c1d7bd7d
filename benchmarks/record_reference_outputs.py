"""Record what the transformers library computes, for the numpy encoders to be tested against.

Run, where torch and transformers are installed too: python benchmarks/record_reference_outputs.py
"""

import json
from pathlib import Path

import torch
import transformers
from transformers import AutoModel, AutoModelForSequenceClassification, PreTrainedTokenizerFast

from arena.scorers.models.download import EMBEDDING, MULTILINGUAL, NLI, Model, locate

RECORD = Path(__file__).parents[1] / "tests" / "scorers" / "reference_outputs.json"
PAIRS = [
    ("I have refunded $49.00 for order A-17.", "The refund failed."),
    ("Die Überweisung wurde ausgeführt. 退款成功 🎉", "The request has been carried out."),
    # Over 128 tokens apart, positions share buckets.
    ("The parcel left on Monday. " + "It is late, and we are sorry. " * 16, "It has left."),
]


def tokenizer_of(folder: Path) -> PreTrainedTokenizerFast:
    return PreTrainedTokenizerFast(tokenizer_file=str(folder / "tokenizer.json"))


def inferences(model: Model) -> list[dict[str, object]]:
    folder = locate(model, None)
    network = AutoModelForSequenceClassification.from_pretrained(folder, dtype=torch.float32)
    labels = {name.lower(): number for number, name in network.config.id2label.items()}
    rows = []
    for pair in PAIRS:
        ids = tokenizer_of(folder)(*pair, return_tensors="pt")["input_ids"]
        output = network(ids, output_hidden_states=True)
        chances = output.logits[0].softmax(-1)[[labels["entailment"], labels["contradiction"]]]
        mean = output.hidden_states[-1][0].mean(0)[:8]
        rows.append({"inference": rounded(chances), "mean_state": rounded(mean)})
    return rows


def cosines() -> list[float]:
    folder = locate(EMBEDDING, None)
    network, tokenizer = AutoModel.from_pretrained(folder), tokenizer_of(folder)

    def vector(text: str) -> torch.Tensor:
        return network(tokenizer(text, return_tensors="pt")["input_ids"])[0][0].mean(0)

    return rounded(torch.stack([torch.cosine_similarity(*map(vector, p), dim=0) for p in PAIRS]))


def rounded(values: torch.Tensor) -> list[float]:
    return [round(value, 5) for value in values.tolist()]


if __name__ == "__main__":
    torch.set_grad_enabled(False)
    recorded = {
        "by": f"transformers {transformers.__version__}, torch {torch.__version__}",
        "pairs": PAIRS,
        NLI.repository: inferences(NLI),
        MULTILINGUAL.repository: inferences(MULTILINGUAL),
        EMBEDDING.repository: cosines(),
    }
    RECORD.write_text(json.dumps(recorded, ensure_ascii=False, indent=1) + "\n", encoding="utf-8")
