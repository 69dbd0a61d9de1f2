"""Domains as immutable, numbered versions."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from sqlalchemy import Connection, and_, insert, select, update

from wraner.domains import checks
from wraner.domains.database import Database
from wraner.domains.model import Domain, Example, LabelledSpan
from wraner.domains.schema import contents, domains, parts, versions
from wraner.errors import InvalidError, NotFoundError
from wraner.llm.prompt import type_piece


class DomainSummary(NamedTuple):
    name: str
    version: int
    types: int
    examples: int
    created: datetime


class Store:
    def __init__(self, location: str) -> None:
        self.database = Database(location)

    def push(
        self,
        name: str,
        types: Mapping[str, str] | None = None,
        examples: Sequence[Example] | None = None,
        *,
        append: bool = False,
    ) -> Domain:
        """Make a new version. A part given replaces the old one, or with `append` adds to it."""
        checks.check_domain_name(name)
        if types is None and examples is None:
            raise InvalidError("a push needs types, examples or both")
        with self.database.transaction(write=True) as connection:
            last = _last_version(connection, name)
            old = _read(connection, name, last) if last else Domain(name, 0, {}, ())
            new = _next_version(old, types, examples, append)
            _write(connection, new)
        return new

    def latest_version(self, name: str) -> int:
        checks.check_domain_name(name)
        with self.database.transaction() as connection:
            if last := _last_version(connection, name):
                return last
        raise NotFoundError(f"no domain {name!r}; `wraner domain list` shows those there are")

    def get(self, name: str, version: int | None = None) -> Domain:
        latest = self.latest_version(name)
        if version is not None and not 1 <= version <= latest:
            raise NotFoundError(f"domain {name!r} has versions 1 to {latest}, not {version}")
        with self.database.transaction() as connection:
            return _read(connection, name, version or latest)

    def summaries(self) -> list[DomainSummary]:
        """The latest version of each domain, by name."""
        is_latest = and_(
            domains.c.name == versions.c.domain, domains.c.last_version == versions.c.number
        )
        query = (
            select(versions, parts.c.name, contents.c.size)
            .select_from(versions.join(domains, is_latest).join(parts).join(contents))
            .order_by(versions.c.domain)
        )
        sizes: dict[tuple[str, int, datetime], dict[str, int]] = {}
        with self.database.transaction() as connection:
            for name, number, created, part, size in connection.execute(query):
                sizes.setdefault((name, number, created.replace(tzinfo=UTC)), {})[part] = size
        return [
            DomainSummary(name, number, size["types"], size["examples"], created)
            for (name, number, created), size in sizes.items()
        ]


def _next_version(
    old: Domain, types: Mapping[str, str] | None, examples: Sequence[Example] | None, append: bool
) -> Domain:
    if examples is None:
        examples = old.examples
    elif append:
        # Appending one file twice adds nothing.
        known = set(old.examples)
        examples = [*old.examples, *(example for example in examples if example not in known)]
    checks.check_example_count(len(examples))
    if types is None:
        used = {type_piece(s.type): s.type for example in examples for s in example.entities}
        types = old.types or dict.fromkeys(used.values(), "")
    elif append:
        spelling = {type_piece(name): name for name in old.types}
        types = {**old.types, **{spelling.get(type_piece(n), n): d for n, d in types.items()}}
    types = checks.parse_types(list(types.items()))
    return Domain(
        old.name, old.version + 1, types, tuple(checks.with_defined_names(examples, types))
    )


def _last_version(connection: Connection, name: str) -> int:
    return connection.scalar(select(domains.c.last_version).where(domains.c.name == name)) or 0


def _read(connection: Connection, name: str, version: int) -> Domain:
    query = select(parts.c.name, contents.c.json).join_from(parts, contents)
    rows = connection.execute(query.where(parts.c.domain == name, parts.c.version == version))
    stored = {part: json.loads(content) for part, content in rows}
    examples = tuple(
        Example(record["text"], tuple(LabelledSpan(**span) for span in record["entities"]))
        for record in stored["examples"]
    )
    types = {type_name: fields["definition"] for type_name, fields in stored["types"].items()}
    return Domain(name, version, types, examples)


def _write(connection: Connection, domain: Domain) -> None:
    name, number = domain.name, domain.version
    if number == 1:
        connection.execute(insert(domains).values(name=name, last_version=number))
    else:
        connection.execute(update(domains).filter_by(name=name).values(last_version=number))
    now = datetime.now(UTC).replace(tzinfo=None)
    connection.execute(insert(versions).values(domain=name, number=number, created_utc=now))
    types = {type_name: {"definition": text} for type_name, text in domain.types.items()}
    examples = [example.to_json() for example in domain.examples]
    for part, value in (("types", types), ("examples", examples)):
        content = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
        digest = hashlib.sha256(content.encode()).hexdigest()
        if not connection.scalar(select(contents.c.digest).filter_by(digest=digest)):
            connection.execute(
                insert(contents).values(digest=digest, size=len(value), json=content)
            )
        connection.execute(
            insert(parts).values(domain=name, version=number, name=part, digest=digest)
        )
