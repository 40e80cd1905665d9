import pytest

from openbook._document.standing import standing

BODY = "\n\nHotels are paid up to 150 euros a night."


def state(text="", document="a.md", title=None, **metadata):
    return standing(document, title, text + BODY, metadata).on("2026-06-01")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *((text, "draft") for text in (
            "Version 3, DRAFT, not approved", "Version 3 (draft)", "Draft v3", "**DRAFT**", "DRAFT: the cap rises.",
            "Status: Proposed", "- **Status:** for review", "Version 3 | Owner: Anna | Draft", "> Draft - do not use",
            "Version 3. Draft. Not approved.", "This document is a draft and may change.", "Draft for review",
            "This policy has not yet been approved.", "Version 3 - draft, awaiting board approval",
            "| Field | Value |\n|---|---|\n| Status | Draft |",
            "Version | Status | Owner\n---|---|---\n3 | Draft | Anna",
            "Travel policy, Version 3, DRAFT, not approved.", "Version 3, proposed", "# Travel\n\n## DRAFT",
        )),
        *((text, "retired") for text in (
            "SUPERSEDED", "Superseded by version 3.", "Status: withdrawn", "This policy was withdrawn on 1 May 2025.",
        )),
        *((text, "upcoming") for text in (
            "Effective 1 January 2029", "Effective from 2029.", "Version 3, effective 01/02/2029", "Gültig ab 1.1.2029",
            "This policy comes into force on 1 January 2029.", "Approved 1 May 2026. Effective date: 2029-01-01",
            "| Effective date | 1 January 2029 |\n|---|---|",
        )),
        *((text, "in force") for text in (
            "In force since 2025.", "Effective 1 May 2025. Next review: 1 May 2029", "Supersedes version 1.",
            "The new tax takes effect on 1 January 2029.", "Superseded from 1 January 2029.",
            "Send the draft for review before Friday.", "Draft, sent and paid are the states of an invoice.",
            "Draft: a text that is not approved.", "States: DRAFT, SENT, PAID", "# States\n\n## Draft\n\nNot sent.",
            "- Draft\n- Sent", "Set `status: draft` to hide a page.", "```\nstatus: draft\n```",
            "| Version | Status | Date |\n|---|---|---|\n| 1 | Draft | 2023 |\n| 2 | Approved | 2024 |",
            "Claims that are not approved are returned.", "Version 2, approved. Replaces the draft of May.",
        )),
    ],
)  # fmt: skip
def test_only_what_a_text_says_of_itself_counts(text, expected):
    assert state(text) == expected


@pytest.mark.parametrize(
    "marked",
    [
        {"title": "Travel policy (draft)"},
        {"title": "DRAFT Travel"},
        {"title": "Proposed travel policy"},
        {"document": "hr/travel-v3-draft.md"},
        {"document": "hr/Travel_for_review.docx"},
        {"document": "hr/drafts/travel.md"},
        {"Status": "In review"},
        {"draft": True},
    ],
)
def test_a_title_a_name_or_a_field_marks_a_draft(marked):
    assert state(**marked) == "draft"


@pytest.mark.parametrize(
    "unmarked",
    [
        {"title": "How to draft a contract", "document": "how-to-draft.md"},
        {"title": "Draft beer policy", "document": "draft-beer.md", "text": "Draft beer is served from five."},
        {"title": "Saving drafts", "document": "drafts.md"},
        {"title": "Expired passwords policy", "document": "expired-passwords.md"},
        {"title": "Retired staff handbook", "document": "retired-staff.md"},
        {"document": "roadmap-2030.md"},
        {"document": "travel-draft.md", "status": "approved"},
        {"draft": False},
    ],
)
def test_a_topic_marks_nothing(unmarked):
    assert state(**unmarked) == "in force"
