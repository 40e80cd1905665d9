"""A reply to "hi", "thanks" or "What can you do?". It says what the book covers, and claims nothing."""

from openbook._text.amounts import counted
from openbook._text.markup import shortened
from openbook._types import ListedDocument, Listing

EXAMPLES = 5
TITLE_CHARACTERS = 50


def examples(listing: Listing) -> list[ListedDocument]:
    """Spread over the listing, so that they don't all come from its first folder."""
    documents, count = listing.documents, min(EXAMPLES, len(listing.documents))
    return [documents[len(documents) * place // count] for place in range(count)]


def introduction(listing: Listing) -> list[str]:
    if not listing.total:
        return ["I answer questions from documents, but there are none here that you can read yet."]
    titles = (shortened(one.title or one.document.rpartition("/")[2], TITLE_CHARACTERS) for one in examples(listing))
    listed = ", ".join(f"“{title}”" for title in dict.fromkeys(titles))
    joint = ":" if listing.total <= EXAMPLES else ", such as"
    return [
        f"I answer questions from {counted(listing.total, 'document')}{joint} {listed}.",
        "Ask in your own words, and I will show you the passage that answers.",
    ]
