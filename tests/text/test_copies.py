import random
import subprocess
import sys
from itertools import permutations

import pytest

from openbook._document.choosing import edition_for
from openbook._document.copies import are_copies
from openbook._document.dates import stated_date
from openbook._document.editions import Edition, newest_first
from openbook._text.minhash import signature


def edition(document, text, modified=None):
    title = text.splitlines()[0][2:] if text.startswith("# ") else None
    return Edition(document, title, text, stated_date(text), modified)


def policy(line="", cap=150, title="Travel policy", owner="Maria Lund", extra=""):
    return (
        f"# {title}\n\n{line}\n\nBook all trips through the travel desk at least two weeks ahead. "
        f"Hotels are reimbursed up to {cap} euros a night. Meals are covered when you are away overnight. "
        f"Send your receipts within thirty days of your return. Questions go to {owner}. {extra}"
    )


def lease(tenant="the company", premises="the ground floor", notice=3, line=""):
    return (
        f"# Lease agreement\n\n{line}\n\nThe landlord lets {premises} to {tenant} for use as an office. "
        f"Rent is due on the first day of each month. Either party may end the lease with {notice} months' notice. "
        "The tenant keeps the premises in good repair and insures their contents."
    )


def invoice(number, day="1 March 2024"):
    return f"Invoice no. {number}\n\nDate: {day}\n\nConsulting for the month, payable in 30 days by bank transfer."


def operation(name):
    return (
        f"# {name}\n\nActs on the given cluster.\n\n## Errors\n\nThe request is refused if the caller lacks rights, "
        "if the cluster does not exist, or if too many requests were sent. See the common errors for all operations."
    )


def report(company, year=2023):
    return (
        f"# Annual report\n\nIn {year} the revenue of {company} grew by {len(company)} percent. The board thanks staff "
        "for their work, and proposes an unchanged dividend. The auditors have raised no concerns about the accounts."
    )


OLD, NEW = policy("Effective 1 March 2023"), policy("Effective 1 March 2024", 180)
NOTICE = "Effective {}. The meal allowance is {} euros a day. Keep your receipts."
GERMAN = "# Reiserichtlinie\n\nStand: {}\n\nHotels werden bis {} Euro pro Nacht erstattet. Belege sind nötig."
CHINESE = "# 差旅政策\n\n生效日期：{}年3月1日\n\n酒店每晚最多报销{}元。请在返回后三十天内提交发票。"

COPIES = [
    ("hr/travel-policy.md", OLD, "hr/travel-policy-final-v2.md", NEW),
    ("hr/travel-policy.md", OLD, "shared/misc/Copy of travel-policy.docx", NEW),
    ("hr/travel-policy.md", policy(), "hr/travel-policy (1).md", policy(cap=180)),
    ("hr/travel-policy.md", policy(), "finance/travel-policy.md", policy(cap=180)),
    ("2023/travel.md", OLD, "2024/travel.md", NEW),
    (
        "d/TravelPolicy_2023.pdf",
        policy(title="Travel policy 2023"),
        "d/travel_policy_2024.md",
        policy(title="Travel Policy 2024", cap=9),
    ),
    ("hr/travel-policy.md", OLD, "inbox/scan0042.pdf", NEW),
    ("hr/travel-policy.md", OLD, "hr/expenses.md", NEW),
    ("hr/travel-policy.md", OLD, "hr/travel-rules.md", NEW),
    ("d/a.md", OLD, "d/b.md", NEW),
    ("d/policy-1.md", OLD, "d/policy-2.md", NEW),
    ("d/alder-lease.md", lease("Alder Ltd"), "inbox/scan7.pdf", lease("Alder Ltd", notice=6)),
    ("hr/travel-policy.md", OLD, "hr/travel-policy-anna.md", NEW),
    ("hr/policy-1.md", policy("Version 1"), "hr/policy-2.md", policy("Version 2", 180)),
    ("hr/travel.md", OLD, "hr/travel-new.md", policy("Effective 1 March 2024", owner="Tom Berg")),
    ("hr/travel.md", OLD, "wiki/trips.md", policy("Effective 1 March 2024", owner="Tom Berg")),
    (
        "hr/travel.md",
        OLD,
        "hr/travel-v2.md",
        policy(extra="Taxis need a manager's approval. Trains are preferred to flights."),
    ),
    ("hr/travel.md", OLD, "hr/travel-v2.md", policy("Effective 1 May 2024", title="Travel and expenses policy")),
    ("hr/travel.md", OLD, "mail/whatever.md", OLD.replace("\n", "\r\n")),
    ("d/meals.txt", NOTICE.format("1 March 2023", 40), "d/meals-final.txt", NOTICE.format("15 June 2024", 55)),
    ("d/meals.txt", NOTICE.format("1 March 2023", 40), "d/per-diem.txt", NOTICE.format("15 June 2024", 55)),
    ("d/alder-lease.md", lease("Alder Ltd"), "d/alder-lease-signed.md", lease("Alder Ltd", notice=6)),
    ("d/report-draft.md", report("Alder"), "d/report-final.md", report("Alder").replace("5", "6")),
    ("d/reise.md", GERMAN.format("1. März 2023", 90), "d/Kopie von reise.md", GERMAN.format("1. Mai 2024", 120)),
    ("d/差旅政策.md", CHINESE.format(2023, 500), "d/差旅政策-v2.md", CHINESE.format(2024, 650)),
]

NOT_COPIES = [
    ("d/alder-lease.md", lease(), "d/birch-lease.md", lease(notice=6)),
    ("d/alder-lease.md", lease(), "d/birch-lease.md", lease()),
    ("d/alder.md", lease(line="Effective 1 May 2022"), "d/birch.md", lease(notice=6, line="Effective 1 May 2024")),
    ("d/lease-12.md", lease(), "d/lease-14.md", lease(notice=6)),
    ("d/lease-a.md", lease(), "d/lease-b.md", lease(notice=6)),
    ("d/alder/lease.md", lease(), "d/birch/lease.md", lease(notice=6)),
    ("d/lease.md", lease("Alder Ltd"), "d/Copy of lease.md", lease("Birch Ltd")),
    ("d/lease.md", lease(premises="12 Mill Road"), "d/lease (1).md", lease(premises="14 Mill Road")),
    ("d/lease-2023.md", lease(premises="Unit 4"), "d/lease-2024.md", lease(premises="Unit 7")),
    ("d/scan1.pdf", invoice(1041), "d/scan2.pdf", invoice(1042)),
    ("d/invoice.pdf", invoice("A-17"), "d/invoice (1).pdf", invoice("A-18", "1 April 2024")),
    (
        "t.jsonl/17",
        "The printer on floor 2 is out of toner again.",
        "t.jsonl/18",
        "The printer on floor 3 is out of toner again.",
    ),
    (
        "t.jsonl/2023",
        "The printer on floor 2 is out of toner again.",
        "t.jsonl/2024",
        "The printer on floor 3 is out of toner again.",
    ),
    (
        "t.jsonl/r2023",
        "The printer on floor 2 is out of toner again.",
        "t.jsonl/r2024",
        "The printer on floor 3 is out of toner again.",
    ),
    (
        "d/x.md",
        "Fault KX-4410 means that the pump has stopped.",
        "e/x.md",
        "Fault KX-4411 means that the pump has stopped.",
    ),
    ("a/report.md", report("Alder"), "b/report.md", report("Birchwood")),
    ("d/alder-2022.md", report("Alder", 2022), "d/alder-2023.md", report("Alder", 2023)),
    (
        "d/minutes-2024-03-01.md",
        policy(title="Team meeting"),
        "d/minutes-2024-03-08.md",
        policy(title="Team meeting", cap=1),
    ),
    ("api/API_StartCluster.md", operation("StartCluster"), "api/API_StopCluster.md", operation("StopCluster")),
    ("api/get.md", operation("GetCluster"), "api/get-all.md", operation("GetClusterList")),
    ("d/travel-uk.md", OLD, "d/travel-de.md", policy("Effective 1 March 2023", 180)),
    ("d/travel-uk.md", OLD + "For the UK.", "d/travel-norway.md", NEW + "For Norway."),
    ("d/lease.md", lease(line="Effective 1 May 2022"), "d/birch-lease.md", lease(line="Effective 1 May 2024")),
    ("d/travel.md", policy(), "d/travel-contractors.md", policy(cap=90)),
    ("uk/travel.md", policy(title="Travel policy, Britain"), "no/travel.md", policy(title="Travel policy, Norway")),
    ("d/travel.md", OLD, "d/travel-v2.md", lease()),
    ("d/empty.md", "", "d/empty-v2.md", ""),
]


@pytest.mark.parametrize(("name", "text", "other_name", "other_text"), COPIES, ids=[f"{c[0]} {c[2]}" for c in COPIES])
def test_editions_of_one_document_are_proposed_and_confirmed(name, text, other_name, other_text):
    one, other = edition(name, text), edition(other_name, other_text)
    assert set(signature(text)) & set(signature(other_text))
    assert are_copies(one, other)
    assert are_copies(other, one)


@pytest.mark.parametrize(
    ("name", "text", "other_name", "other_text"), NOT_COPIES, ids=[f"{c[0]} {c[2]}" for c in NOT_COPIES]
)
def test_children_of_a_template_are_not_copies(name, text, other_name, other_text):
    one, other = edition(name, text), edition(other_name, other_text)
    assert not are_copies(one, other)
    assert not are_copies(other, one)


def test_keys_are_shared_after_a_tenth_is_rewritten_and_not_by_strangers():
    chance = random.Random(1)
    vocabulary = ["".join(chance.choices("abcdefghij", k=6)) for _ in range(3000)]
    texts = [chance.choices(vocabulary, k=200) for _ in range(200)]
    keys = [set(signature(" ".join(words))) for words in texts]
    edited = [set(signature(" ".join(words[:90] + chance.choices(vocabulary, k=20) + words[110:]))) for words in texts]
    assert all(before & after for before, after in zip(keys, edited, strict=True))
    assert len(set().union(*keys)) == sum(map(len, keys))


def test_keys_fit_a_signed_column_and_are_the_same_in_another_process():
    code = f"from openbook._text.minhash import signature; print(signature({OLD!r}))"
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert printed.strip() == str(signature(OLD))
    assert all(type(key) is int and 0 <= key < 2**63 for key in signature(OLD))
    assert signature("12, 34 ...") == ()


@pytest.mark.parametrize(
    "newest_to_oldest",
    [
        [("a.md", NEW), ("a-final-v9.md", OLD)],
        [("a.md", policy("Version 1.10")), ("a-2030.md", policy("Version 1.9"))],
        [("a.md", policy("Version 3")), ("b.md", policy("Version 2, effective 1 May 2024"))],
        [("a.md", policy("Version 2, effective 1 May 2024")), ("b.md", policy("Version 1, effective 1 May 2024"))],
        [("a.md", policy(title="Travel 2024")), ("b.md", policy("2023 edition"))],
        [("a.md", policy("Effective 01/02/2024")), ("b.md", policy("Effective 01/02/2023"))],
        [("a-2024-03.md", policy()), ("a-2024-01-15.md", policy()), ("2023/a.md", policy())],
        [("a-2024.md", policy()), ("b.md", OLD)],
        [("a_v10.md", policy()), ("a_v2.md", policy()), ("a.md", policy())],
        [("a.md", policy()), ("old/a.md", policy())],
    ],
)
def test_what_a_copy_says_outranks_its_file_time(newest_to_oldest):
    editions = [
        edition(name, text, f"2025-01-0{place + 1}T00:00:00Z") for place, (name, text) in enumerate(newest_to_oldest)
    ]
    for shuffled in permutations(editions):
        assert newest_first(shuffled) == editions


def test_file_time_decides_between_copies_that_say_nothing():
    editions = [edition("a.md", policy(), "2024-01-01T00:00:00Z"), edition("b.md", policy(), "2024-01-02T00:00:00Z")]
    assert newest_first(editions) == editions[::-1]


@pytest.mark.parametrize(
    ("question", "document"),
    [
        ("What is the hotel cap?", "hr/travel-final.md"),
        ("What does the travel policy say?", "hr/travel-final.md"),
        ("What was the hotel cap in 2023?", "hr/Copy of travel.md"),
        ("2023年的酒店上限是多少？", "hr/Copy of travel.md"),
        ("What was it in 2022?", "hr/travel.md"),
        ("What was it in January 2023?", "hr/travel.md"),
        ("What was it on 29 February 2024?", "hr/Copy of travel.md"),
        ("What was it before 2023?", "hr/travel.md"),
        ("What is it in 2031?", "hr/travel-final.md"),
        ("Can I spend 2023 euros, or $2022, on form T-2021?", "hr/travel-final.md"),
        ("I joined in 2022. What is the current cap?", "hr/travel-final.md"),
        ("What does version 2 say?", "hr/Copy of travel.md"),
        ("And in v1.0?", "hr/travel.md"),
        ("What does travel.md say?", "hr/travel.md"),
        ("What does Copy of travel.md say?", "hr/Copy of travel.md"),
        ("What did the previous version say?", "hr/Copy of travel.md"),
    ],
)
def test_a_question_gets_the_copy_that_it_is_about(question, document):
    editions = [
        edition("hr/travel.md", policy("Version 1, effective 1 June 2021")),
        edition("hr/travel-final.md", policy("Version 3, effective 1 March 2024")),
        edition("hr/Copy of travel.md", policy("Version 2, effective 1 March 2023")),
    ]
    assert edition_for(question, editions, "2026-06-01").edition.document == document
