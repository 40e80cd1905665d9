"""Mail and archives, the limits, and files that are not what they say."""

import contextvars
import gzip
import io
import random
import tarfile
from email.message import EmailMessage

import docx
import pytest
from parsers.parser_files import codes, compound, lines, pdf, read, saved, zipped

from openbook import _limits
from openbook._ingest.parsers import parse
from openbook._ingest.parsers.file import on_progress


def message(subject="Grüße", body="See the list."):
    mail = EmailMessage()
    mail["Subject"], mail["From"], mail["Date"] = subject, "Ada <ada@example.com>", "Mon, 06 May 2024 10:00:00 +0200"
    mail["Message-ID"] = f"<{len(subject)}@example.com>"
    mail.set_content(body)
    return mail


def texts(reading):
    return {document.member: document.text for document in reading.documents}


def test_a_message_gives_its_headers_body_and_attachments():
    mail = message()
    mail.add_alternative("<p>See the <s>old</s> list.</p>", subtype="html")
    for content in (b"one", b"two"):
        mail.add_attachment(content, "text", "plain", filename="lists/ü.txt")
    mail.add_attachment(b"%PDF-1.7 broken", "application", "pdf", filename="bad.pdf")
    mail.add_attachment(message("Earlier", "First word."))

    reading = parse("a.eml", mail.as_bytes())

    found = texts(reading)
    assert found.pop("") == "# Grüße\n\n- From: Ada <ada@example.com>\n- Date: 2024-05-06 10:00 +0200\n\nSee the list."
    assert found.pop("Earlier.eml").endswith("First word.")
    assert found == {"lists_ü.txt": "one", "lists_ü.txt (2)": "two"}
    assert (reading.documents[0].title, reading.documents[0].date) == ("Grüße", "2024-05-06")
    assert codes(reading.failures) == [("bad.pdf", "damaged")]


def test_a_message_with_raw_bytes_a_wrong_charset_and_a_bad_date_is_read():
    content = "Subject: Größe\nDate: soon\nContent-Type: text/plain; charset=us-ascii\n\nSchöne Grüße".encode()

    assert read("a.eml", content).text == "# Größe\n\nSchöne Grüße"


def test_deleting_a_message_from_a_mailbox_renames_no_other():
    first, second = (
        b"From ada Mon May  6 10:00:00 2024\n" + message(subject, ">From here on.").as_bytes()
        for subject in ("A", "BB")
    )

    both, one = texts(parse("a.mbox", first + b"\n" + second)), texts(parse("a.mbox", second))

    assert len(both) == 2
    assert one.items() < both.items()
    assert all(text.endswith("\nFrom here on.") for text in both.values())


def test_a_saved_web_page_is_a_page_and_not_a_message():
    content = (
        "MIME-Version: 1.0\nContent-Type: text/html\nContent-Transfer-Encoding: quoted-printable\n\n<h1>A=3DB</h1>"
    )

    assert read("a.mht", content).text == "# A=B"


def test_an_outlook_message():
    strings = {"__substg1.0_0037001F": "Lunch", "__substg1.0_1000001F": "At noon."}
    tags = b"".join(int(name[-8:], 16).to_bytes(4, "little") + bytes(12) for name in strings)
    streams = {name: words.encode("utf-16-le") for name, words in strings.items()}

    document = read("a.msg", compound({"__properties_version1.0": bytes(32) + tags, **streams}))

    assert (document.title, document.text) == ("Lunch", "# Lunch\n\nAt noon.")


def tarred(members, mode):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode=mode) as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return stream.getvalue()


@pytest.mark.parametrize("mode", ["zip", "w", "w:gz", "w:bz2", "w:xz"])
def test_each_member_of_an_archive_is_read_or_named(mode):
    members = {
        "./hr/a.md": b"A",
        "../../b.txt": b"B",
        "in.zip": zipped({"c.md": "C"}),
        "d.mp4": b"\0",
        "__MACOSX/._a.md": b"\0",
    }

    reading = parse("archive", zipped(members) if mode == "zip" else tarred(members, mode))

    assert texts(reading) == {"hr/a.md": "A", "b.txt": "B", "in.zip/c.md": "C"}
    assert codes(reading.failures) == [("d.mp4", "unsupported")]


def test_a_compressed_file_is_read_by_its_inner_ending():
    assert texts(parse("a.csv.GZ", gzip.compress(b"a,b\n1,2"))) == {"a.csv": "| a | b |\n| --- | --- |\n| 1 | 2 |"}


def test_an_archive_with_a_password_says_so():
    content = bytearray(zipped({"a.txt": "A"}))
    content[content.index(b"PK\x01\x02") + 8] |= 1

    assert codes(parse("a.zip", bytes(content)).failures) == [("", "password")]


def test_nesting_past_the_limit_costs_only_what_lies_too_deep():
    content = zipped({"deep.txt": "deep"})
    for _ in range(_limits.NESTING):
        content = zipped({"in.zip": content, "a.txt": "A"})

    reading = parse("a.zip", content)

    assert len(reading.documents) == _limits.NESTING
    assert codes(reading.failures) == [("in.zip/" * _limits.NESTING + "deep.txt", "too_deep")]


@pytest.mark.parametrize(
    ("limit", "value", "content"),
    [
        ("FILE_BYTES", 10, b"x" * 11),
        ("TEXT_CHARACTERS", 10, b"x" * 11),
        ("UNPACKED_BYTES", 1000, zipped({"a.txt": "x" * 1001})),
        ("UNPACKED_BYTES", 1000, tarred({".hidden": b"x" * 1001}, "w:gz")),
        ("UNPACKED_BYTES", 1000, zipped({f"{n}.zip": zipped({"a.txt": "x" * 400}) for n in range(3)})),
        ("MEMBERS", 2, zipped({f"{n}.txt": "x" for n in range(3)})),
        ("MEMBERS", 2, b"From a Mon May  6 10:00:00 2024\nSubject: x\n\nx\n" * 3),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_past_a_limit_is_refused_whole(monkeypatch, limit, value, content):
    monkeypatch.setattr(_limits, limit, value)

    reading = parse("file", content)

    assert (reading.documents, codes(reading.failures)) == ((), [("", "too_large")])


@pytest.mark.parametrize("kind", ["zip", "tar", "mbox"])
def test_too_many_members_are_refused_before_any_is_parsed(monkeypatch, kind):
    monkeypatch.setattr(_limits, "MEMBERS", 2)
    members = {f"{n}.txt": b"From a Mon May  6 10:00:00 2024\nSubject: x\n\nx\n" for n in range(3)}
    content = {"zip": zipped(members), "tar": tarred(members, "w:gz"), "mbox": b"".join(members.values())}[kind]
    opened, context = [], contextvars.copy_context()
    context.run(on_progress.set, opened.append)

    reading = context.run(parse, "file", content)

    assert (opened, codes(reading.failures)) == ([], [("", "too_large")])


@pytest.mark.parametrize("mode", ["w", "w:gz", "w:xz"])
def test_a_tar_that_is_cut_short_gives_its_first_members_and_says_so(mode):
    content = tarred({"a.txt": b"A", "b.bin": random.Random(0).randbytes(200_000)}, mode)

    reading = parse("archive", content[:-100_000])

    assert texts(reading) == {"a.txt": "A"}
    assert {problem.code for problem in reading.failures} == {"damaged"}


@pytest.mark.parametrize(
    ("name", "content", "code"),
    [
        ("a.md", b"", "empty"),
        ("a.txt", b" \r\n", "empty"),
        ("a.html", b"<script>app()</script>", "empty"),
        ("a.zip", zipped({}), "empty"),
        ("a.bin", random.Random(0).randbytes(4000), "unsupported"),
        ("a.pdf", random.Random(0).randbytes(4000), "damaged"),
        ("a.docx", zipped({"a": "b"})[:-30], "damaged"),
        ("a.json", b"[" * 100_000, "too_deep"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_with_nothing_to_read_is_named_with_the_reason(name, content, code):
    assert codes(parse(name, content).failures) == [("", code)]


def test_a_damaged_file_always_gives_text_or_a_reason():
    document = docx.Document()
    document.add_paragraph("Words.")
    chance = random.Random(0)
    for name, whole in {
        "a.docx": saved(document),
        "a.pdf": pdf(lines(["Words."])),
        "a.eml": message().as_bytes(),
    }.items():
        for _ in range(20):
            at = chance.randrange(len(whole))
            reading = parse(name, whole[:at] + chance.randbytes(9) + whole[at + chance.choice([9, len(whole)]) :])
            assert reading.documents or reading.failures


def test_mail_that_states_the_older_name_of_its_charset():
    assert read("a.eml", b"Content-Type: text/plain; charset=gb2312\n\n" + "朱镕基".encode("gbk")).text == "朱镕基"


def test_a_forwarded_message_in_base64_is_read():
    content = b"Content-Type: message/rfc822\nContent-Transfer-Encoding: base64\n\nU3ViamVjdDogaGkKCmJvZHkgdGV4dAo=\n"

    assert read("a.eml", content).text == "# hi\n\nbody text"


def test_a_mailbox_is_parted_at_a_sender_with_a_space():
    content = b'From - Mon Jan 1 00:00:00 2020\nSubject: a\n\nFrom "b c"@d Mon Jan 1 00:00:00 2020\nSubject: e\n\n'

    assert [document.title for document in parse("a.mbox", content).documents] == ["a", "e"]


def test_a_mailbox_with_the_line_ends_of_an_old_mac_is_parted():
    box = "".join(f"From ada@example.com Mon Jun  3 10:00:00 2024\rSubject: No {n}\r\rHello.\r\r" for n in (1, 2))
    assert [document.title for document in parse("in.mbox", box.encode()).documents] == ["No 1", "No 2"]
