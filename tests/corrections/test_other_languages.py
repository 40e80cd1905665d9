"""Outside English a close rewording gets the correction, and what only looks like one does not."""

import pytest
from support import codes

from openbook import Book, Document, OpenbookError
from openbook._answer.correcting.multilingual import Multilingual
from openbook._models.entailment import Entailment

PAGES = {
    "de": "# Reisen\n\nDie Hotelpauschale in Oslo ist auf 150 Euro begrenzt, und in Bergen sind es 120 Euro. Wer auf "
    "eine Reise geht, muss sich vor der Abfahrt bei der Teamleitung melden und die Belege danach einreichen.",
    "zh": "# 加班\n\n周六加班的补贴是每天两百元。周日加班的补贴是每天三百元。员工需要在月底之前向主管提交加班申请。",
}
ASKED = {
    "de": (
        "Wie hoch ist die Hotelpauschale in Oslo?",
        "wie hoch ist in oslo die hotelpauschale",
        "Wie hoch ist in Bergen die Hotelpauschale?",
    ),
    "zh": ("周六加班的补贴是多少？", "周六加班补贴有多少", "周日加班补贴有多少"),
}


@pytest.mark.parametrize("language", PAGES)
def test_a_rewording_gets_it_with_a_caution_and_without_the_models_the_documents_answer(
    tmp_path, language, monkeypatch
):
    def unreachable(*_):
        raise OpenbookError("The hub can't be reached.", code="model_unavailable")

    corrected, reworded, other = ASKED[language]
    with Book(tmp_path / "book") as book:
        book.add([Document(id="page.md", text=PAGES[language])])
        book.correct(corrected, "190")

        answer = book.ask(reworded)
        assert answer.text == "190 [1]"
        assert "Check that you asked the same thing" in answer.warnings[0].message
        assert "corrected" not in codes(book.ask(other).warnings)

        monkeypatch.setattr(Multilingual, "_cosine", unreachable)
        assert {one.document for one in book.ask(reworded).citations} == {"page.md"}
        assert book.ask(corrected).text == "190 [1]"


@pytest.mark.parametrize(
    ("language", "asked", "known"),
    [
        ("de", "Wer genehmigt Ausgaben bis 500 Euro?", "Wer genehmigt Ausgaben über 500 Euro?"),
        ("de", "Darf ich vor der Reise einen Antrag stellen?", "Muss ich vor der Reise einen Antrag stellen?"),
        ("de", "Was kostet der Flug von Rom nach Oslo?", "Was kostet der Flug von Oslo nach Rom?"),
        ("de", "Welche Kosten werden nicht erstattet?", "Welche Kosten werden erstattet?"),
        ("de", "Was bedeutet Fehler KX-4411?", "Was bedeutet der Fehler KX-4410?"),
        ("de", "Ist die Pause unbezahlt?", "Ist die Pause bezahlt?"),
        ("de", "Wo haben die beiden Firmen den Vertrag unterzeichnet?", "Wann unterzeichneten die Firmen den Vertrag?"),
        ("zh", "出差后需要提交申请吗？", "出差前需要提交申请吗？"),
        ("zh", "什么会导致系统故障？", "系统故障会导致什么？"),
        ("zh", "员工哪年申请加入工会？", "员工哪年加入工会？"),
        ("fi", "Voinko ostaa lipun matkan jälkeen?", "Voinko ostaa lipun ennen matkaa?"),
    ],
)
def test_what_embedders_pass_over_is_still_another_question(language, asked, known):
    assert Multilingual(Entailment()).likeness(asked, known, language) is None
