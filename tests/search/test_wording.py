import pytest
from search.search_support import OFFICE, documents, found, searched_for, stages

from openbook import Book


@pytest.mark.parametrize(
    ("typed", "meant", "name"),
    [
        ("parentel leeve", "parental leave", "parental"),
        ("When is the cantene open?", "When is the canteen open?", "canteen"),
        ("Is there a vegetarain dish?", "Is there a vegetarian dish?", "canteen"),
        ("Laptpos", "Laptops", "laptops"),
    ],
)
def test_a_slip_is_mended_and_the_result_says_so(office, typed, meant, name):
    result = office.search(typed)

    assert found(result)[0] == name
    assert searched_for(result) == [f'Searched for "{meant}".']
    assert stages(office, typed)["fuse"].details["query"] == meant


@pytest.mark.parametrize(
    "query",
    [
        "May guests stay with a horse?",  # An everyday word, one edit from "house".
        "Does Parentel offer leave?",  # A name.
        "When is the kantene open?",  # Two edits away.
        "leave parentel_days",
        "leave `parentel`",
        "leave parentel2",
        "leave PARENTEL",
        "leave parentel.md",
        "Annual leave is 26 days",
        "gym parentel",  # No chunk holds both, so nothing shows that "parental" was meant.
    ],
)
def test_identifiers_numbers_names_and_real_words_stay_as_typed(office, query):
    assert not searched_for(office.search(query, rerank=False))


def test_spelling_help_tells_nothing_of_hidden_text(book):
    book.add(documents(OFFICE))
    book.add(documents({"plan": "The zorblatt merger closes in May. Its parentel clause is secret."}), allow=["board"])
    staff, board = book.view(["staff"]), book.view(["board"])

    assert searched_for(board.search("zorblat merger")) == ['Searched for "zorblatt merger".']
    assert not searched_for(staff.search("zorblat"))
    # Were a word left alone because hidden text holds it, the missing correction would give that away.
    assert searched_for(staff.search("parentel leave")) == ['Searched for "parental leave".']


@pytest.mark.parametrize(
    "definition",
    [
        "We use a Data Processing Agreement (DPA).",
        "We use a **data processing agreement** (the “DPA”).",
        "DPA (data processing agreement) is our term.",
        "- **DPA**: Data processing agreement",
        "DPA stands for data processing agreement.",
        "| Term | Meaning |\n|---|---|\n| DPA | Data Processing Agreement |",
    ],
)
def test_a_defined_acronym_finds_pages_that_spell_it_out(book, definition):
    signing = "Only the general counsel signs a data processing agreement."
    book.add(documents({"terms": definition, "signing": signing, "visitors": "Every visitor signs at the desk."}))

    result = book.search("Who signs a DPA?")

    assert found(result)[0] == "signing"
    assert [message.lower() for message in searched_for(result)] == [
        'searched for "who signs a dpa (data processing agreement)?".'
    ]


def test_an_everyday_abbreviation_is_spelled_out_unless_the_view_uses_it(book):
    book.add(documents({"remote": "You may work from home on Fridays.", "gym": OFFICE["gym"]}))
    book.add(documents({"plant": "The WFH valve is checked weekly."}), allow=["plant"])

    result = book.view(["staff"]).search("wfh days")

    assert searched_for(result) == ['Searched for "wfh (work from home) days".']
    assert found(result)[0] == "remote"
    assert not searched_for(book.view(["plant"]).search("wfh days"))


def test_an_acronym_is_left_alone_unless_the_view_has_one_meaning_for_it(book):
    book.add(documents({"use": "A DPA (see below) is needed."}))
    book.add(documents({"legal": "The Data Processing Agreement (DPA) is signed."}), allow=["legal"])
    book.add(documents({"sales": "The Deal Price Approval (DPA) is signed."}), allow=["sales"])

    assert not searched_for(book.view(["staff"]).search("DPA"))
    assert searched_for(book.view(["sales"]).search("DPA")) == ['Searched for "DPA (Deal Price Approval)".']
    assert not searched_for(book.view(["sales"]).search("What is a deal price approval, or DPA?"))
    assert not searched_for(book.view(["sales"]).search("Who is the data protection authority (DPA)?"))
    assert not searched_for(book.search("DPA"))


@pytest.fixture(scope="module")
def look_alikes(tmp_path_factory):
    texts = {
        "salt": "The dose of sodium nitrate is 5 mg.",
        "solvent": "Methanol is stored in cabinet four.",
        "person": "The audit is led by Erik Hansen.",
        "owner": "The budget belongs to Anna Smith.",
        "pressure": "Hypertension is treated with rest.",
    }
    with Book(tmp_path_factory.mktemp("alike") / "book") as book:
        book.add(documents(OFFICE | texts), vectors=False)  # So that only words can find them.
        book.add(documents({"secret": "Hexanol is kept in the vault."}), allow=["board"], vectors=False)
        yield book


@pytest.mark.parametrize(
    ("question", "name"),
    [
        ("What is the dose of sodium nitrite?", "salt"),
        ("Where is methanal stored?", "solvent"),
        ("methanal", "solvent"),
        ("Who is Hanson?", "person"),
        ("does hanson lead the audit", "person"),
        ("is it smyth's budget, or does the budget belong to smyth", "owner"),
        ("What is hypotension?", "pressure"),
    ],
)
def test_a_look_alike_is_found_but_the_question_is_not_rewritten(look_alikes, question, name):
    result = look_alikes.search(question)

    assert found(result)[0] == name
    assert not searched_for(result)


def test_a_hidden_look_alike_is_not_found(look_alikes):
    assert found(look_alikes.view(["board"]).search("hexanal")) == ["secret"]
    assert found(look_alikes.view(["staff"]).search("hexanal")) == []
