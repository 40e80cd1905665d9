import pytest
from reader.reader_books import ask, book_of

BOOKS = {
    "de": {
        "versand.md": "# Versand\n\nDer Versand nach Norwegen kostet 9 Euro. Die Lieferung dauert drei Werktage. "
        "Sie können die Ware innerhalb von 30 Tagen zurückgeben.\n",
        "urlaub.md": "# Urlaub\n\nAngestellte erhalten 25 Tage Urlaub im Jahr. Praktikanten erhalten zehn Tage Urlaub. "
        "Der Antrag muss zwei Wochen vorher bei der Leitung sein.\n",
    },
    "fr": {
        "livraison.md": "# Livraison\n\nLa livraison en Norvège coûte 9 euros. Le colis arrive dans les trois jours. "
        "Vous pouvez retourner un article pendant 30 jours.\n",
        "bureau.md": "# Bureau\n\nLa salle de sport est ouverte de 6 h à 22 h. Les chiens ne sont pas admis.\n",
    },
    "zh": {
        "运费.md": "# 配送\n\n寄往挪威的运费是9欧元。包裹会在三个工作日内送达。顾客可以在30天内退货。\n",
        "假期.md": "# 假期\n\n正式员工每年有25天带薪年假。实习生每年有10天年假。请假需要提前两周申请。\n",
    },
}


@pytest.fixture(scope="module")
def books(tmp_path_factory):
    opened = {language: book_of(files, tmp_path_factory.mktemp(language)) for language, files in BOOKS.items()}
    yield opened
    for book in opened.values():
        book.close()


@pytest.mark.parametrize(
    ("language", "turns", "sentence"),
    [
        ("de", ["Wie viel kostet der Versand nach Norwegen?"], "Der Versand nach Norwegen kostet 9 Euro."),
        ("de", ["Wie lange dauert die Lieferung?"], "Die Lieferung dauert drei Werktage."),
        (
            "de",
            ["Und Praktikanten?", "Wie viel Urlaub erhalten Angestellte?"],
            "Praktikanten erhalten zehn Tage Urlaub.",
        ),
        ("fr", ["Quand la salle de sport est-elle ouverte ?"], "La salle de sport est ouverte de 6 h à 22 h."),
        ("zh", ["寄往挪威的运费是多少？"], "寄往挪威的运费是9欧元。"),
        ("zh", ["实习生呢？", "正式员工每年有多少天年假？"], "实习生每年有10天年假。"),
    ],
)
def test_the_sentence_that_answers_is_quoted(books, language, turns, sentence):
    assert ask(books[language], *turns).text == f"{sentence} [1]"


@pytest.mark.parametrize(
    ("language", "question"),
    [
        ("de", "Wie viel kostet der Versand nach Japan?"),
        ("de", "Wann öffnet die Kantine?"),
        ("de", "Gibt es eine betriebliche Altersvorsorge für Angestellte?"),
        ("fr", "Combien coûte la livraison au Japon ?"),
        ("fr", "Qui a gagné la coupe du monde ?"),
        ("zh", "寄往日本的运费是多少？"),
        ("zh", "食堂几点开门？"),
    ],
)
def test_near_misses_and_other_subjects_are_refused(books, language, question):
    assert ask(books[language], question).refusal
