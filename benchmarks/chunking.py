"""What chunking, search terms and copy signatures cost, beside embedding the same chunks.

    python benchmarks/chunking.py FOLDER    # of .md files

Times are CPU seconds, so the share holds on any number of cores.
"""

import argparse
import resource
import time
from pathlib import Path

from openbook._ingest.chunking import cut
from openbook._ingest.parsed import Parsed
from openbook._models.embedders import load_embedder
from openbook._settings import Settings
from openbook._text.language import detect_language
from openbook._text.minhash import signature
from openbook._text.terms import terms

EMBEDDED_SAMPLE = 150  # Chunks. Embedding time is proportional to tokens, so a sample gives the rate.


def timed(work):
    began = time.process_time()
    result = work()
    return result, time.process_time() - began


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--large", action="store_true", help="also cut a table of 100,000 rows and a line of 20 MB")
    arguments = parser.parse_args()
    texts = [path.read_text(encoding="utf-8") for path in sorted(arguments.folder.rglob("*.md"))]
    settings, language = Settings(), detect_language(texts[0])
    encoder = load_embedder(settings.embedder)
    encoder.tokenizer.count("loaded")
    signature("loaded")

    def chunks_of(text):
        return cut(
            Parsed(text=text),
            method="structural",
            size=settings.chunking_size,
            overlap=settings.chunking_overlap,
            tokenizer=encoder.tokenizer,
            language=language,
            embed=encoder.embed,
        )

    chunks, chunking = timed(lambda: [(text, chunk) for text in texts for chunk in chunks_of(text)])
    embedded = [chunk.lead + text[chunk.start : chunk.end] for text, chunk in chunks]
    tokens = sum(chunk.tokens for _, chunk in chunks)
    print(f"{len(texts)} documents, {len(chunks)} chunks, {tokens} tokens to embed")
    print(f"leads and overlap add {tokens / sum(map(encoder.tokenizer.count, texts)) - 1:.1%}")
    for state in ("new words", "known words"):
        _, seconds = timed(lambda: sum(len(terms(text, language)) for text in embedded))
        print(f"terms, {state}: {len(chunks) / seconds:,.0f} chunks/s")
    _, seconds = timed(lambda: list(map(signature, texts)))
    print(f"signatures: {len(texts) / seconds:,.0f} documents/s")

    if arguments.large:
        rows = "".join(f"| {n} | Customer {n % 977} | {n * 1.37:.2f} | approved |\n" for n in range(100_000))
        table = "| Id | Name | Amount | State |\n|---|---|---|---|\n" + rows
        for name, text in (("100,000 rows", table), ("a line of 20 MB", "The rent is due each month. " * 715_000)):
            found, seconds = timed(lambda text=text: chunks_of(text))
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
            print(f"{name}: {len(found)} chunks in {seconds:.1f} s; peak of the process {peak} MB (on Linux)")

    step = max(len(chunks) // EMBEDDED_SAMPLE, 1)
    encoder.embed(["loaded"])
    _, seconds = timed(lambda: encoder.embed(embedded[::step]))
    embedding = seconds * tokens / sum(chunk.tokens for _, chunk in chunks[::step])
    print(f"chunking: {tokens / chunking:,.0f} tokens/s, {chunking / embedding:.1%} of embedding")


if __name__ == "__main__":
    main()
