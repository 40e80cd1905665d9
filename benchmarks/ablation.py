"""What each part of the ranking is worth: score a book's golden set with one part taken away at a time.

    python benchmarks/ablation.py BOOK QUESTIONS.jsonl [--metric evidence_found] [--limit 200] [--rerank]

Models are run once for each text, so a variant costs little more than its first stage. Without --rerank, parts are
taken from the first stage alone, and only the last row reranks.

On the practice sets, history is worth about 0.07 on MTRAG, reranking 0.01 to 0.02, and chunks of 192 tokens in place
of 256 up to 0.02. Spelling help, acronyms and marking down repeats make no difference there. A bonus for headings,
neighbouring chunks, length or words within one window hurts as much as it helps, so the ranking has none.
"""

import argparse
import json
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from unittest.mock import patch

from openbook import Book
from openbook._models.embedders import LocalEmbedder
from openbook._models.rerankers import CrossEncoder
from openbook._question.understanding import understand
from openbook._search import ranking, searcher
from openbook._search.vocabulary import BookVocabulary


def variants():
    yield "Everything", []
    for kind in ranking.WEIGHTS:
        yield f"No {kind}", [patch.dict(ranking.WEIGHTS, {kind: 0.0})]
    yield "No history", [patch.object(searcher, "understand", lambda text, _, book, mend: understand(text, (), book))]
    yield "No spelling help or acronyms", [patch.object(BookVocabulary, "reworded", lambda _, text: text)]
    yield "Repeats not marked down", [patch.object(ranking, "thinned", lambda scores, _: scores)]


def remembering_models():
    embed, rerank = LocalEmbedder.embed, CrossEncoder.rerank
    vector = cache(lambda model, text, asked: embed(model, [text], query=asked)[0])
    score = cache(lambda model, question, text: rerank(model, question, [text])[0])
    return [
        patch.object(LocalEmbedder, "embed", lambda model, texts, query: [vector(model, one, query) for one in texts]),
        patch.object(CrossEncoder, "rerank", lambda model, asked, texts: [score(model, asked, one) for one in texts]),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("book")
    parser.add_argument("questions", type=Path)
    parser.add_argument("--metric", default="ndcg@10", help="any retrieval metric of `openbook eval`")
    parser.add_argument("--limit", type=int, help="use about this many questions, evenly spread")
    parser.add_argument("--rerank", action="store_true", help="rerank in every variant")
    arguments = parser.parse_args()
    with arguments.questions.open(encoding="utf-8") as lines:
        questions = [one for one in map(json.loads, lines) if one.get("evidence")]
    questions = questions[:: max(1, len(questions) // (arguments.limit or len(questions)))]
    unreranked = patch.object(ranking, "reranked", lambda _, first, *rest, **options: first)
    rows = [(name, patches if arguments.rerank else [*patches, unreranked]) for name, patches in variants()]
    rows.append(("No reranker", [unreranked]) if arguments.rerank else ("With the reranker", []))
    remembering = remembering_models()

    print(f"| {len(questions)} questions | {arguments.metric} |\n|---|---|")
    with Book(arguments.book) as book:
        for name, patches in rows:
            with ExitStack() as stack:
                for one in (*remembering, *patches):
                    stack.enter_context(one)
                score = book.eval(questions, generation=False).retrieval[arguments.metric]
            print(f"| {name} | {score:.3f} |", flush=True)


if __name__ == "__main__":
    main()
