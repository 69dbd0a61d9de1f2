"""Domains as immutable, numbered versions."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import Any, NamedTuple

from sqlalchemy import Connection, and_, insert, select, update

from wraner.domains import checks
from wraner.domains.catalogues import check_entry_count, extended
from wraner.domains.changes import with_changes
from wraner.domains.database import Database
from wraner.domains.model import Catalogue, Domain, Entry, Example, LabelledSpan, Pins, described
from wraner.domains.schema import contents, domains, parts, versions
from wraner.errors import InvalidError, NotFoundError

# A catalogue's part is called this, followed by its type.
_CATALOGUE = "catalogue:"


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
        types: Mapping[str, Any] | None = None,
        examples: Sequence[Example] | None = None,
        *,
        catalogues: Mapping[str, Sequence[Entry] | None] | None = None,
        pins: Pins | Mapping[str, Any] | None = None,
        append: bool = False,
    ) -> Domain:
        """Make a new version. A part given replaces the old one, or with `append` adds to it.

        A catalogue of None is removed. A map of `pins` changes those it names, and None unpins.
        """
        checks.check_domain_name(name)
        if types is None and examples is None and not catalogues and not pins:
            raise InvalidError("a push needs types, examples, a catalogue or a pin")
        given = catalogues or {}
        with self.database.transaction(write=True) as connection:
            last = _last_version(connection, name)
            old = self._read(connection, name, last) if last else Domain(name, 0, {}, ())
            listed = [type_name for type_name, entries in given.items() if entries]
            new = with_changes(old, types, examples, listed, pins or {}, append)
            held = self._next_catalogues(connection, old, new.types, given, append)
            new = replace(new, catalogues=held)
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
            return self._read(connection, name, version or latest)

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

    def _read(self, connection: Connection, name: str, version: int) -> Domain:
        query = select(parts.c.name, contents.c.digest, contents.c.size).join_from(parts, contents)
        query = query.where(parts.c.domain == name, parts.c.version == version)
        stored, catalogues = {}, {}
        for part, digest, size in connection.execute(query.order_by(parts.c.name)).all():
            if part.startswith(_CATALOGUE):
                catalogues[part.removeprefix(_CATALOGUE)] = self._catalogue(digest, size)
            else:
                stored[part] = json.loads(_content(connection, digest))
        examples = tuple(
            Example(record["text"], tuple(LabelledSpan(**span) for span in record["entities"]))
            for record in stored["examples"]
        )
        types = checks.parse_types(list(stored["types"].items()))
        pins = Pins(**stored.get("pins", {}))
        return Domain(name, version, types, examples, types.rules, pins, catalogues)

    def _next_catalogues(
        self,
        connection: Connection,
        old: Domain,
        types: Mapping[str, str],
        given: Mapping[str, Sequence[Entry] | None],
        append: bool,
    ) -> dict[str, Catalogue]:
        held = dict(old.catalogues)
        for removed in (name for name, entries in given.items() if entries is None):
            if not held:
                raise InvalidError(f"{old.name!r} has no catalogue of {removed!r:.80} to remove")
            del held[_spelling([removed], dict.fromkeys(held, ""), "to remove")[removed]]
        names = _spelling(list(held), types, "that is kept (remove it, or keep its type)")
        held = {names[name]: catalogue for name, catalogue in held.items()}
        added = {name: entries for name, entries in given.items() if entries is not None}
        names = _spelling(list(added), types, "that is pushed")
        if len(set(names.values())) < len(names):
            raise InvalidError("two catalogues are given for one type")
        changed = {}
        for name, entries in added.items():
            if (before := held.pop(names[name], None)) and append:
                entries = extended(_entries(_content(connection, before.digest)), entries)
            changed[names[name]] = entries
        check_entry_count(sum(c.size for c in held.values()) + sum(map(len, changed.values())))
        for name, entries in changed.items():
            if entries:
                held[name] = self._catalogue(_keep(connection, entries), len(entries))
        return dict(sorted(held.items()))

    def _catalogue(self, digest: str, size: int) -> Catalogue:
        return Catalogue(digest, size, partial(self._load, digest))

    def _load(self, digest: str) -> list[Entry]:
        with self.database.transaction() as connection:
            content = _content(connection, digest)
        return _entries(content)


def _spelling(used: Sequence[str], types: Mapping[str, str], which: str) -> dict[str, str]:
    try:
        return checks.defined_names(used, types)
    except InvalidError as error:
        raise InvalidError(f"a catalogue {which}: {error}") from None


def _last_version(connection: Connection, name: str) -> int:
    return connection.scalar(select(domains.c.last_version).where(domains.c.name == name)) or 0


def _content(connection: Connection, digest: str) -> str:
    return str(connection.scalar(select(contents.c.json).filter_by(digest=digest)))


def _entries(content: str) -> list[Entry]:
    return [Entry(name, tuple(aliases), key) for name, aliases, key in json.loads(content)]


def _keep(connection: Connection, value: Sequence[object] | Mapping[str, object]) -> str:
    """Store the value unless it is there, and return its digest."""
    content = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    digest = hashlib.sha256(content.encode()).hexdigest()
    if not connection.scalar(select(contents.c.digest).filter_by(digest=digest)):
        connection.execute(insert(contents).values(digest=digest, size=len(value), json=content))
    return digest


def _write(connection: Connection, domain: Domain) -> None:
    name, number = domain.name, domain.version
    if number == 1:
        connection.execute(insert(domains).values(name=name, last_version=number))
    else:
        connection.execute(update(domains).filter_by(name=name).values(last_version=number))
    now = datetime.now(UTC).replace(tzinfo=None)
    connection.execute(insert(versions).values(domain=name, number=number, created_utc=now))
    digests = {
        "types": _keep(connection, described(domain.types, domain.rules)),
        "examples": _keep(connection, [example.to_json() for example in domain.examples]),
        "pins": _keep(connection, domain.pins._asdict()),
    } | {_CATALOGUE + type_name: held.digest for type_name, held in domain.catalogues.items()}
    for part, digest in digests.items():
        connection.execute(
            insert(parts).values(domain=name, version=number, name=part, digest=digest)
        )
