"""Write reference.json: what the publishers' own libraries give for the texts below, on PyTorch in float32.

Run it with a Python that has sentence-transformers. The tests need only the file that it writes.
"""

import json
from pathlib import Path

LONG = " ".join(
    [
        "The depot in Bergen opens at six and closes at ten on weekdays.",
        "Drivers sign the log before they leave, and hand in their keys when they return.",
        "A parcel that weighs more than 31 kg needs two people and a trolley.",
        "Damaged goods go to the cage by door four, with a photograph and the order number.",
        "The night shift counts the stock of batteries, because they may not travel by air.",
        "Visitors wear a yellow vest and stay behind the painted line.",
        "In winter the yard is salted before the first lorry arrives.",
        "Questions about pay go to the office on the second floor, which is closed on Fridays.",
        "Lost badges cost 200 kroner, and a new one takes three days to make.",
        "The fire drill is held twice a year, in April and in October.",
    ]
)
TEXTS = [
    "How long do refunds take?",
    "We pay refunds within 14 days of receiving the returned parcel.",
    "Set retry_max_ms to 4000 when the KX-4410 gateway drops packets.",
    "Die Kündigungsfrist beträgt drei Monate zum Quartalsende.",
    "退款将在收到包裹后十四天内支付。",
    LONG,
]
QUESTIONS = [
    (TEXTS[0], TEXTS[1]),
    (TEXTS[0], TEXTS[2]),
    ("What does a lost badge cost?", LONG),
    ("When is the fire drill?", LONG),
    ("Who owns the depot?", LONG),
]
CLAIMS = [
    (TEXTS[1], "Refunds are paid in two weeks or less."),
    (TEXTS[1], "We never pay refunds."),
    (TEXTS[1], "Most parcels are returned by post."),
    (LONG, "Visitors wear a yellow vest."),
]
EMBEDDERS = {
    "sentence-transformers/all-MiniLM-L6-v2": "",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": "",
    "ibm-granite/granite-embedding-97m-multilingual-r2": "",
    "ibm-granite/granite-embedding-30m-english": "",
    "intfloat/e5-small-v2": "passage: ",  # From its model card.
}


def rounded(array):
    return array.astype(float).round(4).tolist()


def yes_against_no(tokenizer, model):
    yes, no = ([tokenizer.encode(form)[0] for form in (word, word.title())] for word in ("yes", "no"))
    for question, passage in QUESTIONS:
        prompt = f"Passage: {passage} Question: {question} Does the passage contain the answer to the question?"
        inputs = tokenizer(prompt, return_tensors="pt")
        logits = model(**inputs, decoder_input_ids=inputs.input_ids.new_zeros(1, 1)).logits[0, 0]
        yield float(logits[yes].logsumexp(0) - logits[no].logsumexp(0))


def main():
    import torch
    from sentence_transformers import SentenceTransformer
    from transformers import AutoModelForSeq2SeqLM, AutoModelForSequenceClassification, AutoTokenizer

    torch.set_grad_enabled(False)
    reference = {}
    for name, prompt in EMBEDDERS.items():
        model = SentenceTransformer(name, model_kwargs={"dtype": torch.float32})
        reference[name] = rounded(model.encode([prompt + text for text in TEXTS], batch_size=1))
    for name, pairs in (
        ("cross-encoder/ms-marco-MiniLM-L6-v2", QUESTIONS),
        ("cross-encoder/nli-MiniLM2-L6-H768", CLAIMS),
    ):
        tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModelForSequenceClassification.from_pretrained(name)
        reference[name] = [rounded(model(**tokenizer(*pair, return_tensors="pt")).logits[0].numpy()) for pair in pairs]

    reference["google/flan-t5-base"] = [
        round(log_odds, 4)
        for log_odds in yes_against_no(
            AutoTokenizer.from_pretrained("google/flan-t5-base"),
            AutoModelForSeq2SeqLM.from_pretrained("google/flan-t5-base"),
        )
    ]

    lines = (f"{json.dumps(name)}:{json.dumps(value, separators=(',', ':'))}" for name, value in reference.items())
    Path(__file__).with_name("reference.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
