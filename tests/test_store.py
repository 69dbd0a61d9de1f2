import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from hypothesis import given

from tests.support import labelled, texts
from wraner import InvalidError, NotFoundError, WranerError
from wraner.domains.model import Example
from wraner.domains.schema import metadata
from wraner.domains.store import Store

TYPES = {"colour": "A colour.", "order number": ""}
BLUE, RED = labelled("a [blue](colour) mat"), labelled("[red](colour) 😡\0")


def test_the_migrations_build_the_schema(store):
    with store.database.transaction() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_a_push_keeps_what_it_does_not_give_and_changes_no_older_version(store):
    first = store.push("shop", TYPES, [BLUE])
    second = store.push("shop", examples=[RED])
    third = store.push("shop", {"colour": "A hue."})
    assert (second.version, second.types, second.examples) == (2, TYPES, (RED,))
    assert (third.version, third.types, third.examples) == (3, {"colour": "A hue."}, (RED,))
    reopened = Store(f"sqlite:///{store.database.path}")
    assert [reopened.get("shop", version) for version in (1, 2, None)] == [first, second, third]
    assert [summary[:4] for summary in reopened.summaries()] == [("shop", 3, 1, 1)]


def test_append_adds_to_each_part(store):
    store.push("shop", TYPES, [BLUE])
    domain = store.push("shop", {"Colour": "A hue.", "city": ""}, [BLUE, RED], append=True)
    assert domain.types == {"colour": "A hue.", "order number": "", "city": ""}
    assert domain.examples == (BLUE, RED)


def test_types_may_come_from_the_examples_and_be_spelt_another_way(store):
    assert store.push("a", examples=[BLUE]).types == {"colour": ""}
    [example] = store.push("b", TYPES, [labelled("[7](ORDER_NUMBER)")]).examples
    assert example == labelled("[7](order number)")


def test_a_refused_push_changes_nothing(store):
    first = store.push("shop", TYPES, [BLUE])
    with pytest.raises(InvalidError, match=r"unknown type 'color'.*nearest is 'colour'"):
        store.push("shop", examples=[labelled("[red](color)")])
    with pytest.raises(InvalidError, match="unknown type 'colour'"):
        store.push("shop", {"city": ""})
    assert store.get("shop") == first


def test_pushes_at_once_get_their_own_numbers_and_lose_nothing(tmp_path):
    def push(number):
        own = Store(str(tmp_path / "new.db"))
        return own.push("shop", TYPES, [Example(str(number))], append=True).version

    assert sorted(ThreadPoolExecutor(8).map(push, range(16))) == list(range(1, 17))
    assert len(Store(str(tmp_path / "new.db")).get("shop").examples) == 16


def test_any_text_comes_back_as_it_went_in(store):
    @given(texts)
    def check(text):
        store.push("shop", TYPES, [Example(text)])
        assert store.get("shop").examples == (Example(text),)

    check()


@pytest.mark.parametrize("name", ["", "../x", "a b", "x" * 65, "\ud800"])
def test_a_bad_name_is_refused(store, name):
    with pytest.raises(InvalidError, match="domain name"):
        store.push(name, TYPES)


def test_what_is_not_there_is_named(store):
    store.push("shop", TYPES)
    with pytest.raises(NotFoundError, match="'shoo'"):
        store.get("shoo")
    with pytest.raises(NotFoundError, match="versions 1 to 1"):
        store.get("shop", 2)


def test_a_file_that_is_not_our_store_is_left_alone(store, tmp_path):
    with sqlite3.connect(store.database.path) as connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(InvalidError, match="newer wraner"):
        Store(str(store.database.path))
    (tmp_path / "notes").write_text("my notes " * 99)
    with pytest.raises(WranerError, match="not a database"):
        Store(str(tmp_path / "notes"))
    assert (tmp_path / "notes").read_text() == "my notes " * 99


def test_only_its_owner_may_read_a_new_store(store):
    assert store.database.path.stat().st_mode & 0o077 == 0
