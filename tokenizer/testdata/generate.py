"""Write the BPE goldens with the tokenizers library: python generate.py SMOLLM2_TOKENIZER_JSON"""

import json
import random
import sys
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer, models, trainers

HERE = Path(__file__).parent
TEXTS = [
    "",
    "turn off the bedroom lights and set the thermostat to 19",
    'Tool: Set a timer.\n{"name":"set_timer","arguments":{"minutes":integer,"label":string?}}\n',
    '[{"name":"f","arguments":{"a":-1.5e10,"b":[true,null],"c":"x\\"y"}},{"name":"g","arguments":{}}]',
    "I'm sure it's what they'd say; we'll see, you've said DON'T, 'tis 're 'x ''s \n's",
    "a  b   c \n d\n\n\ne\t\tf \r\n  ",
    "x 1  2   34\n5 \n6 7.5kg 2026-01-02T03:04:05Z",
    "<|im_start|>system\n<|im_end|><|endoftext|> <repo_name>",
    "x\u00b2 \u00bd \u2163 \u0663\u0664 \u4e09 \uff11\uff12 \u2460",
    "caf\u00e9 cafe\u0301 Stra\u00dfe \u0130stanbul \u01c5 \u02b0 \u00aa",
    "\u041f\u0440\u0438\u0432\u0435\u0442 \u4f60\u597d\u3002\u3053\u3093\u306b\u3061\u306f \ud55c\uae00",
    "\u0645\u0631\u062d\u0628\u0627 \u0928\u092e\u0938\u094d\u0924\u0947 \u0e2a\u0e27\u0e31\u0e2a",
    "\U0001f600 \U0001f469\u200d\U0001f469\u200d\U0001f467 \U0001f1fa\U0001f1f8 \u2764\ufe0f",
    "a\u00a0b \u00a0 c\u2003\u2003d\u3000e\u0085f\u2028g\u200bh\u180ei\ufeffj\x1c\x1fk\x0b\x0cl",
    "-\x04- =\x06=\x13\x14 \x16\x1d\x00\x7f \U00040000\U00080000\U0010ffff\ufffd",
    "a" * 300,
    " " * 100 + "x",
    "=-" * 80,
    "antidisestablishmentarianism" * 6,
]
PARTS = [*" \n\t'", "  ", " ", " ", "'s", "'ll", "'re", "the", "ing", "Light", "0", "42", "...", '":"', "_"]


def mixed(rng: random.Random) -> str:
    letters = "".join(TEXTS[4:15])
    return "".join(rng.choice(PARTS if rng.random() < 0.6 else letters) for _ in range(rng.randint(1, 24)))


def main() -> None:
    smol = Tokenizer.from_file(sys.argv[1])
    rng = random.Random(0)
    texts = TEXTS + [mixed(rng) for _ in range(300)]

    # A small vocabulary of the same kind, which lacks many bytes, for tests without a download.
    small = Tokenizer(models.BPE())
    small.pre_tokenizer = smol.pre_tokenizer
    new_trainer: Any = trainers.BpeTrainer  # it has no annotations
    trainer = new_trainer(vocab_size=400, special_tokens=["<|im_start|>", "<|im_end|>"], show_progress=False)
    small.train_from_iterator([text for text in texts if text.isascii()] + TEXTS[:11], trainer)
    small.save(str(HERE / "small.json"), pretty=False)

    smol.encode_special_tokens = small.encode_special_tokens = True  # markers stay text
    with (HERE / "bpe.jsonl").open("w") as out:
        for text in texts:
            words = [len(word) for word, _ in smol.pre_tokenizer.pre_tokenize_str(text)]
            case = {"text": text, "words": words, "smol": smol.encode(text).ids, "small": small.encode(text).ids}
            print(json.dumps(case, separators=(",", ":")), file=out)


if __name__ == "__main__":
    main()
