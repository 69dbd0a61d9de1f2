"""What makes a catalogue valid, whichever file or program its entries come from."""

from collections.abc import Iterable, Mapping, Sequence, Sized

from wraner import limits
from wraner.domains.model import Entry
from wraner.domains.rules import strings
from wraner.errors import InvalidError
from wraner.formats.files import lower_keys


def parse_catalogue(entries: Iterable[object]) -> list[Entry]:
    """Each entry is a name, or a map with ``name`` and perhaps ``aliases`` and ``id``."""
    if isinstance(entries, str | bytes | Mapping) or not isinstance(entries, Iterable):
        raise InvalidError("a catalogue is a list of names, or of maps with name, aliases and id")
    if isinstance(entries, Sized):
        check_entry_count(len(entries))
    parsed = []
    for at, given in enumerate(entries):
        check_entry_count(at + 1)
        try:
            fields = lower_keys(given._asdict() if isinstance(given, Entry) else given)
            if unknown := fields.keys() - Entry._fields:
                raise InvalidError(f"only name, aliases and id are read, not {sorted(unknown)}")
            name = fields.get("name", "") if fields else given
            parsed.append(parse_entry(name, fields.get("aliases"), fields.get("id")))
        except InvalidError as error:
            raise InvalidError(f"catalogue entry {at}: {error}") from None
    return distinct(parsed)


def parse_entry(name: object, aliases: object = None, key: object = None) -> Entry:
    title = " ".join(limits.check_text(name, "the name", limits.ENTRY_CHARS).split())
    if not title:
        raise InvalidError("the entry has no name")
    others = strings(aliases, "an alias", limits.ALIASES, limits.ENTRY_CHARS) if aliases else ()
    if key is None:
        return Entry(title, others)
    text = limits.check_text(str(key) if type(key) is int else key, "the id", limits.ENTRY_CHARS)
    return Entry(title, others, text.strip() or None)


def distinct(entries: Iterable[Entry]) -> list[Entry]:
    """Rows with one id are one entry, whose later names become aliases."""
    held: dict[tuple[str | None, str], Entry] = {}
    chars = 0
    for entry in entries:
        chars += len(entry.name) + sum(map(len, entry.aliases)) + len(entry.id or "")
        if chars > limits.CATALOGUE_CHARS:
            raise InvalidError(f"a catalogue has at most {limits.CATALOGUE_CHARS:,} characters")
        if (first := held.setdefault(_key(entry), entry)) != entry:
            names = (*first.aliases, entry.name, *entry.aliases)
            what = f"a name for the entry {first.id or first.name!r}"
            others = [name for name in names if name != first.name]
            aliases = strings(others, what, limits.ALIASES, limits.ENTRY_CHARS)
            held[_key(entry)] = first._replace(aliases=aliases)
    return list(held.values())


def extended(old: Sequence[Entry], added: Sequence[Entry]) -> list[Entry]:
    """An added entry takes the place of the one with its id, or, if it has none, its name."""
    return distinct({_key(entry): entry for entry in (*old, *added)}.values())


def check_entry_count(count: int) -> None:
    if count > limits.CATALOGUE_ENTRIES:
        raise InvalidError(
            f"there are more than {limits.CATALOGUE_ENTRIES:,} catalogue entries, "
            "the limit for a domain"
        )


def _key(entry: Entry) -> tuple[str | None, str]:
    return entry.id, "" if entry.id else entry.name
