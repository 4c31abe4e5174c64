"""Choose among genes, channels or parameters by patterns such as "hip_*"."""

from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase

from evo.errors import InputError, unknown


def matching(patterns: Iterable[str], names: Collection[str], kind: str, where: str) -> list[str]:
    """The names that the patterns match, pattern by pattern, each once.

    A pattern that matches nothing is refused as an unknown `kind`, at the key `where`.
    """
    found: list[str] = []
    for pattern in patterns:
        matched = [pattern] if pattern in names else [n for n in names if fnmatchcase(n, pattern)]
        if not matched:
            raise InputError(f"{where}: {unknown(kind, pattern, names)}")
        found += matched
    return list(dict.fromkeys(found))
