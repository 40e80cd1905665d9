import uuid

import psycopg
from permissions.leaks import VIEWS, Leaks, run


def test_no_sequence_of_ordinary_steps_opens_a_text_in_a_folder():
    run(Leaks, sequences=12, steps=15)


def test_no_sequence_of_ordinary_steps_opens_a_text_in_postgresql(postgres_server):
    def on_a_new_database():
        name = f"test_{uuid.uuid4().hex}"
        with psycopg.connect(f"{postgres_server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return Leaks(f"{postgres_server}/{name}")

    run(on_a_new_database, sequences=5, steps=15)


def test_a_removed_file_that_names_its_readers_stays_closed_after_a_restore():
    steps = Leaks()
    steps.first_add(allow=["everyone"], exclude=None, ruled=None)
    steps.backup()
    steps.edit_or_delete_and_add_again(number=1, allow=["everyone"], widen=None, delete=False)
    steps.remove(number=1, erase=False)
    steps.no_view_reads_a_hidden_text()

    steps.restore()

    assert "docs/team/a.md" not in [one.document for one in steps.book.view([]).list().documents]
    steps.no_view_reads_a_hidden_text()
    steps.teardown()


def test_a_removed_file_that_a_restore_brings_back_opens_only_to_the_readers_named_for_it():
    steps = Leaks()
    steps.first_add(allow=["everyone"], exclude=None, ruled=None)
    steps.backup()
    steps.remove(number=1, erase=False)
    steps.restore()

    def readers():
        listed = {names: [one.document for one in steps.book.view(names).list().documents] for names in VIEWS}
        steps.no_view_reads_a_hidden_text()
        return {names for names, documents in listed.items() if "docs/team/a.md" in documents}

    steps.allow("team/", ["everyone"])
    assert readers() == set()
    steps.allow("team/a.md", ["hr"])
    assert readers() == {("hr",), ("staff", "hr")}
    steps.teardown()
