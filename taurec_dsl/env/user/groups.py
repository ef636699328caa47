"""Wishes of several parts, joined by "and" or "or"."""

import re

from taurec_dsl.english.prose import join_words
from taurec_dsl.env.user.descriptions import Description
from taurec_dsl.env.user.wording import Group, Wish, values_of


def described(wish: Wish, depth: int = 0) -> str:
    if not isinstance(wish, Group):
        return str(wish)
    parts = [described(member, depth + 1) for member in wish.members]
    parts[1:] = (re.sub("^with ", "that has ", part) for part in parts[1:])
    text = " and ".join(parts) if wish.needs_all else " or ".join(parts)
    # Commas can set off only one level.
    return f"({text})" if depth else text


def group(needs_all: bool, wishes: list[Wish | bool]) -> Wish | bool:
    members: list[Wish] = []
    for wish in wishes:
        if isinstance(wish, bool):
            if wish != needs_all:
                return wish
        elif isinstance(wish, Group) and wish.needs_all == needs_all:
            members += wish.members
        else:
            members.append(wish)
    if len(members) <= 1:
        return members[0] if members else needs_all
    # "Both x and y or z" could be read in two ways.
    alike = [m for m in members if isinstance(m, Description) and m.wanted and m.values]
    is_simple = len(alike) == len(members) and not any(" and " in m.said for m in alike)
    if not needs_all and is_simple and len({(m.form, m.is_adjective) for m in alike}) == 1:
        said = join_words((member.said for member in alike), "or")
        return alike[0]._replace(said=said, values=values_of(Group(False, tuple(alike))))
    return Group(needs_all, tuple(members))
