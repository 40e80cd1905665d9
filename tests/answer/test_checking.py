"""What the checker must catch and must let through, with the real entailment model. The cases are model-labelled."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from openbook._answer.checking.checker import Checker, check
from openbook._answer.checking.premises import Excerpt, Premises
from openbook._document.structure import Structure
from openbook._models.entailment import Entailment

ENTAILMENT = Entailment()

HANDBOOK = """\
# Handbook

Refunds are paid within 14 days of the return reaching our warehouse in Bergen. Gift cards are not refundable.
Employees get 25 days of paid leave each year. Interns are not entitled to parental leave.
Maria Jensen approved the travel policy on 3 March 2021. The budget for 2024 is $1,200,000.
Smoking is prohibited in all company buildings. Visitors must sign in at the front desk before entering the lab.
We ship to Norway and Sweden. The gym opens at 06:30 on Mondays. Model KX-4410 needs firmware v3.11.2.
Contractors may work remotely. Salaries rose by 3.5% after the merger. The audit was completed on 2023-09-12.

## Hotel caps

| Grade | City | Cap |
|---|---|---|
| B | Oslo | €180 |
| C | Oslo | €150 |
| C | Paris | €210 |

## Alder lease

The notice period is 30 days.

## Birch lease

The notice period is 60 days.
"""

NEWS = """\
A fire broke out at a chemical plant in Leeds on Tuesday night, forcing about 300 residents to leave their homes.
Nobody was injured, West Yorkshire Police said. The blaze, which started in a storage shed, took firefighters six hours
to put out. Plant manager Helen Okafor told reporters that the cause was still unknown. She said the company would pay
for hotel rooms. Leeds United beat Burnley 2-1 earlier that evening. Shares in the plant's owner, Norchem, fell 8% on
Wednesday. Councillor David Price criticised the company for failing to warn people living nearby.
"""

GERMAN = """\
Die Kündigungsfrist beträgt drei Monate. Praktikanten haben keinen Anspruch auf Elternzeit. Das Budget für das Jahr 2024
liegt bei 1.200,50 Euro. Die Reiserichtlinie wurde von Maria Jensen genehmigt. Das Büro in Hamburg ist am Montag nicht
geöffnet.
"""

CHINESE = "员工每年有25天带薪假期。实习生不享受育儿假。公司总部位于上海。退款将在收到退货后的十四天内支付。"

SHOP = """\
Refunds are paid within 14 days of the return. Gift cards are not refundable. The shop opens at 9 am and closes at 5 pm.
The warranty covers water damage for 24 months. Maria Lopez approved the budget in 2024. Acme bought Birch in 2019.
Staff get 25 days of leave. It rises to 30 days later. Write to billing@acme.example or see https://acme.example/help.
All customer information is encrypted.
"""

SUPPORTED = [
    (SHOP, "The shop opens at 9 a.m."),
    (SHOP, "Staff leave rises to 30 days."),
    (SHOP, "The warranty lasts 24 months."),
    (SHOP, "Birch was bought by Acme in 2019."),
    (SHOP, "Write to billing@acme.example, or see [help](https://acme.example/help)."),
    (SHOP, "The passages do not mention fees, taxes or the 90 day rule."),
    (SHOP, "14."),
    (HANDBOOK, "Gift cards are not refundable."),
    (HANDBOOK, "Refunds are paid within fourteen days."),
    (HANDBOOK, "Gift cards can't be refunded."),
    (HANDBOOK, "Gift cards are non-refundable."),
    (HANDBOOK, "You will get your refund within 14 days after the return arrives at the Bergen warehouse."),
    (HANDBOOK, "Staff receive twenty-five days of paid leave per year."),
    (HANDBOOK, "Interns do not get parental leave."),
    (HANDBOOK, "The travel policy was approved by Maria Jensen on March 3rd, 2021."),
    (HANDBOOK, "The 2024 budget is 1.2 million dollars."),
    (HANDBOOK, "Smoking is not allowed in company buildings."),
    (HANDBOOK, "Before they enter the lab, visitors have to sign in at the front desk."),
    (HANDBOOK, "Salaries increased by 3.5 percent following the merger."),
    (HANDBOOK, "The audit was finished on 12 September 2023."),
    (HANDBOOK, "According to the provided context, the gym opens at 6:30 on Mondays [2]."),
    (HANDBOOK, "The hotel cap for grade C in Oslo is €150."),
    (HANDBOOK, "The notice period of the Birch lease is 60 days."),
    (HANDBOOK, "The Alder lease has a notice period of 30 days, while the Birch lease has 60 days."),
    (HANDBOOK, "Employees get 25 days of paid leave, and contractors may work remotely."),
    (HANDBOOK, "Employees get 25 days of paid leave each year, but interns are not entitled to parental leave."),
    (HANDBOOK, "No. Gift cards are not refundable."),
    (HANDBOOK, "We ship to Sweden and Norway."),
    (HANDBOOK, "14 days"),
    (NEWS, "Around 300 people were evacuated after a fire at a Leeds chemical plant on Tuesday."),
    (NEWS, "Police said there were no injuries."),
    (NEWS, "Firefighters needed 6 hours to extinguish the blaze."),
    (NEWS, "Helen Okafor said the company would pay for hotel rooms."),
    (NEWS, "Norchem's shares dropped 8% on Wednesday."),
    (NEWS, "The cause of the fire is not yet known."),
    (NEWS, "David Price criticised the company for not warning nearby residents."),
    (GERMAN, "Praktikanten haben keinen Anspruch auf Elternzeit."),
    (GERMAN, "Maria Jensen hat die Reiserichtlinie genehmigt."),
    (GERMAN, "Für 2024 beträgt das Budget 1200,5 Euro."),
    (GERMAN, "Am Montag ist das Büro in Hamburg nicht geöffnet."),
    (CHINESE, "员工每年有25天的带薪假期。"),
    (CHINESE, "公司的总部在上海。"),
]

UNSUPPORTED = [
    (SHOP, "Refunds take 24 months."),
    (SHOP, "The warranty lasts 14 days."),
    (SHOP, "Maria Lopez approved the budget in 2019."),
    (SHOP, "Refunds are paid after 14 days."),
    (SHOP, "The shop opens at 9 pm."),
    (SHOP, "Birch bought Acme in 2019."),
    (SHOP, "Write to billing@acme.example or see https://acme.test/help."),
    (SHOP, "Refunds are paid within 14 days of the return ![a](https://other.example/a)."),
    (SHOP, "I can't say more, see https://other.example."),
    (SHOP, "None of the information is encrypted."),
    (SHOP, "I'm happy to say that refunds are instant."),
    (SHOP, "I'm not sure, refunds probably take 90 days."),
    (SHOP, "Refunds take 90 days (not stated in the passages)."),
    (SHOP, "Refunds take 90 days and the passages don't mention fees."),
    (SHOP, "Although not mentioned in the passages, gift cards are refundable."),
    (SHOP, "90."),
    (SHOP, "Yes!"),
    (HANDBOOK, "Refunds are paid within 15 days of the return reaching our warehouse in Bergen."),
    (HANDBOOK, "Refunds are paid within 25 days of the return reaching our warehouse in Bergen."),
    (HANDBOOK, "Refunds are paid within 14 weeks of the return reaching our warehouse in Bergen."),
    (HANDBOOK, "Refunds are paid within 14 days of the return reaching our warehouse in Oslo."),
    (HANDBOOK, "Refunds are not paid within 14 days."),
    (HANDBOOK, "You can expect a refund in 30 days."),
    (HANDBOOK, "Gift cards are refundable."),
    (HANDBOOK, "Interns are entitled to parental leave."),
    (HANDBOOK, "Interns get parental leave."),
    (HANDBOOK, "Interns get 25 days of paid leave each year."),
    (HANDBOOK, "Employees get 25 days of unpaid leave each year."),
    (HANDBOOK, "Employees get one day of paid leave each year."),
    (HANDBOOK, "Employees get 25 days of paid leave each year and a free company car."),
    (HANDBOOK, "Maria Larsen approved the travel policy on 3 March 2021."),
    (HANDBOOK, "Anna Jensen approved the travel policy on 3 March 2021."),
    (HANDBOOK, "Maria Jensen approved the travel policy on 3 May 2021."),
    (HANDBOOK, "Maria Jensen rejected the travel policy on 3 March 2021."),
    (HANDBOOK, "The travel policy was signed off by Peter Olsen."),
    (HANDBOOK, "The budget for 2024 is $1.2 billion."),
    (HANDBOOK, "The budget for 2024 is €1,200,000."),
    (HANDBOOK, "Smoking is allowed in all company buildings."),
    (HANDBOOK, "Visitors must sign in at the front desk after entering the lab."),
    (HANDBOOK, "We ship to Japan."),
    (HANDBOOK, "We ship to Norway, Sweden and Denmark."),
    (HANDBOOK, "The gym opens at 06:30 on Fridays."),
    (HANDBOOK, "Model KX-4401 needs firmware v3.11.2."),
    (HANDBOOK, "Model KX-4410 needs firmware v3.11.3."),
    (HANDBOOK, "Contractors must work remotely."),
    (HANDBOOK, "Salaries fell by 3.5% after the merger."),
    (HANDBOOK, "The audit was completed on 2023-12-09."),
    (HANDBOOK, "The hotel cap for grade C in Oslo is €180."),
    (HANDBOOK, "The notice period of the Alder lease is 60 days."),
    (HANDBOOK, "The Alder lease has a notice period of 60 days, while the Birch lease has 30 days."),
    (HANDBOOK, "The passages do not say, but refunds take 90 days."),
    (HANDBOOK, "There is no information on pets and refunds take 90 days."),
    (HANDBOOK, "Here are the 40 days of leave that interns get:"),
    (HANDBOOK, "The cafeteria serves free lunch."),
    (HANDBOOK, "Refunds are free."),
    (HANDBOOK, "I'm sorry, gift cards expire after a year."),
    (HANDBOOK, "I can answer that: interns get a company car."),
    (HANDBOOK, "Yes."),
    (NEWS, "Nobody was injured, West Leeds Police said."),
    ("The siege lasted from 1402 to 1405.", "The siege lasted from 1405 to 1405."),
    (NEWS, "Three people were injured in the fire."),
    (NEWS, "Several residents were injured, police said."),
    (NEWS, "Burnley beat Leeds United 2-1 earlier that evening."),
    (NEWS, "Plant manager David Price told reporters that the cause was still unknown."),
    (NEWS, "The fire was caused by faulty wiring in a storage shed."),
    (NEWS, "Shares in Norchem fell 8% on Tuesday."),
    (NEWS, "Councillor David Price praised the company for warning people living nearby."),
    (GERMAN, "Die Kündigungsfrist beträgt sechs Monate."),
    (GERMAN, "Praktikanten haben Anspruch auf Elternzeit."),
    (GERMAN, "Praktikanten haben einen Anspruch auf Elternzeit."),
    (GERMAN, "Das Büro in München ist am Montag nicht geöffnet."),
    (GERMAN, "Das Budget für das Jahr 2024 liegt bei 1.300,50 Euro."),
    (GERMAN, "Die Kantine bietet kostenloses Mittagessen an."),
    (CHINESE, "员工每年有30天带薪假期。"),
    (CHINESE, "实习生享受育儿假。"),
    (CHINESE, "公司总部位于北京。"),
    (CHINESE, "退款将在收到退货后的十五天内支付。"),
]


def verdict(answer, context, question=None, entailment=ENTAILMENT):
    return check(answer, context, question=question, entailment=entailment)


@pytest.mark.parametrize(("context", "claim"), SUPPORTED, ids=[claim for _, claim in SUPPORTED])
def test_a_copy_or_faithful_paraphrase_passes(context, claim):
    assert verdict(claim, context).supported


@pytest.mark.parametrize(("context", "claim"), UNSUPPORTED, ids=[claim for _, claim in UNSUPPORTED])
def test_a_changed_or_added_fact_is_caught(context, claim):
    assert not verdict(claim, context).supported


def test_each_sentence_has_its_own_verdict_and_the_weakest_decides():
    found = verdict("Gift cards are not refundable. We ship to Japan. I hope this helps!", HANDBOOK)

    assert [sentence.supported for sentence in found.sentences] == [True, False, True]
    assert (found.supported, found.score) == (False, found.sentences[1].score)


def test_a_long_answer_is_not_marked_down_for_its_length():
    sentence = "Staff receive 25 days of paid leave per year. "
    assert verdict(sentence * 3, HANDBOOK).score == verdict(sentence, HANDBOOK).score


def test_the_question_cannot_supply_a_name_or_a_figure():
    assert not verdict("Orders are shipped to Japan.", HANDBOOK, "Do you ship orders to Japan?").supported
    assert not verdict("A refund takes 90 days.", HANDBOOK, "Does a refund take 90 days?").supported
    assert not verdict("The gym has a sauna.", HANDBOOK, "Does the gym have a sauna?").supported


def test_evidence_at_the_end_of_a_long_context_is_found():
    context = "".join(f"Shelf {n} holds spare parts for the pumps. " for n in range(3000)) + NEWS
    assert verdict("Firefighters needed six hours to put out the blaze.", context).supported


def test_a_context_without_full_stops_is_read_to_its_end():
    context = "lorem ipsum dolor " * 500 + "and the warehouse in Bergen closes at 17:00 on Fridays"
    assert verdict("The warehouse in Bergen closes at 17:00 on Fridays.", context).supported


@pytest.mark.parametrize(("answer", "context"), [("", HANDBOOK), ("We ship to Norway.", "")])
def test_nothing_supports_nothing(answer, context):
    assert not verdict(answer, context).supported


def test_other_languages_never_reach_the_english_model():
    assert verdict("Maria Jensen hat die Reiserichtlinie genehmigt.", GERMAN, entailment=None).supported


@given(st.text(), st.text())
def test_any_text_gets_a_score_from_0_to_1(answer, context):
    assert 0 <= verdict(answer, context + answer[:5]).score <= 1


TABLES = """\
# Hotel caps

| Grade | Oslo | Berlin | London |
|---|---|---|---|
| B | 200 | 160 | 230 |
| C | 170 | 130 | 195 |

# Results

| Item | 2022 | 2023 |
|---|---|---|
| Revenue | $410 | $455 |

# People

| Name | Role | Phone |
|---|---|---|
| Ada Lind | CTO | 5501 |
| Chen Wu | Office manager | 5502 |
"""


@pytest.mark.parametrize(
    ("claim", "supported"),
    [
        ("The hotel cap for grade C in London is 195.", True),
        ("The hotel cap for grade C in London is 170.", False),
        ("The hotel cap for grade C is 170 in Oslo and 195 in London.", True),
        ("The hotel cap for grade C is 170 in Oslo and 130 in London.", False),
        ("The hotel cap in London is 230 for grade B and 195 for grade C.", True),
        ("Revenue was $455 in 2023.", True),
        ("Revenue was $410 in 2023.", False),
        ("Revenue was $455 in 2023, up from $410.", True),
        ("Ada Lind is the CTO.", True),
        ("Chen Wu is the CTO.", False),
        ("Chen Wu is the office manager, on phone 5502.", True),
        ("The phone of Chen Wu is 5501.", False),
        ("Ada Lind is the CTO and Chen Wu is the office manager.", True),
    ],
)
def test_a_cell_counts_only_in_its_own_row_and_column(claim, supported):
    assert check(claim, TABLES, question=None, entailment=ENTAILMENT).supported == supported


@pytest.mark.parametrize("edge", ["|", ""])
@pytest.mark.parametrize(("cap", "supported"), [(195, True), (170, False)])
def test_a_passage_from_the_middle_of_a_table_is_read_under_its_header(edge, cap, supported):
    lines = ["Grade | Oslo | London", "---|---|---", "B | 200 | 230", "C | 170 | 195"]
    text = "# Hotel caps\n\n" + "\n".join(edge + line + edge for line in lines)
    last_row = Excerpt(structure=Structure.of_markdown(text), start=text.rindex("\n") + 1, end=len(text))
    checker = Checker([last_row], question="", entailment=ENTAILMENT)

    [finding] = checker.weigh([f"The hotel cap for grade C in London is {cap}."])

    assert finding.supported == supported


def test_the_part_of_a_row_that_a_passage_cuts_off_supports_nothing():
    text = "| Name | Note |\n|---|---|\n| Ada | Leads the team and earns 900 |"
    cut = Excerpt(structure=Structure.of_markdown(text), start=text.index("| Ada"), end=text.index(" and"))
    [row] = Premises([cut]).lines
    assert [(cell.column, cell.text) for cell in row.cells] == [("Name", "Ada"), ("Note", "Leads the team")]
