"""Declaring a setting. Its checks, flag and documentation are derived from the declaration."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal, get_args, get_origin

from pictopics.base.checks import check_choice, check_positive, check_whole
from pictopics.base.errors import PictopicsError


@dataclass(frozen=True)
class Declaration:
    """One setting. `rule` says in words how the value is chosen if that depends on others."""

    default: Any
    help: str
    flags: tuple[str, ...]
    limits: tuple[int, int] | None
    rule: str
    name: str = ""
    types: tuple[type, ...] = ()
    choices: tuple[str, ...] = ()

    @property
    def type_text(self) -> str:
        choices = ["{" + ", ".join(map(repr, self.choices)) + "}"] if self.choices else []
        return " or ".join([kind.__name__ for kind in self.types] + choices)

    def check(self, value: object) -> None:
        name = f"`{self.name}`"
        if self.choices and (not self.types or value in self.choices):
            check_choice(name, value, self.choices)
        elif self.limits and int in self.types:
            check_whole(name, value, *self.limits)
        elif self.choices and isinstance(value, str):
            raise PictopicsError(f"{name} must be a number or {self.choices[0]}, not {value!r}.")
        elif float in self.types:
            low, high = self.limits or (1, 10**9)
            check_positive(name, value, or_zero=low == 0, high=high)


def declare(
    default: object,
    help: str,
    *flags: str,
    limits: tuple[int, int] | None = None,
    rule: str = "",
    by_preset: bool = True,
) -> Any:
    """A dataclass field for a setting. Without `flags`, its flag is made from its name.

    If a preset may change the setting, the field starts as None, which means "not given". A
    float without `limits` must be above zero.
    """
    declaration = Declaration(default, help, flags, limits, rule)
    return field(default=None if by_preset else default, metadata={"declaration": declaration})


def declarations_of(owner: type) -> dict[str, Declaration]:
    """The settings of a dataclass, completed with their names and types."""
    found = {}
    for each in fields(owner):
        declaration, options = each.metadata["declaration"], list(_alternatives(each.type))
        found[each.name] = replace(
            declaration,
            name=each.name,
            flags=declaration.flags or ("--" + each.name.replace("_", "-"),),
            types=tuple(option for option in options if isinstance(option, type)),
            choices=tuple(option for option in options if isinstance(option, str)),
        )
    return found


def _alternatives(annotation: Any) -> Iterator[Any]:
    """The classes and literal values that a union allows, apart from None."""
    if get_origin(annotation) is Literal:
        yield from get_args(annotation)
    elif isinstance(get_origin(annotation), type) and len(get_args(annotation)) == 1:
        yield get_origin(annotation)
    elif get_args(annotation):
        for part in get_args(annotation):
            yield from _alternatives(part)
    elif annotation is not type(None):
        yield annotation
