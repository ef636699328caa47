"""The lines of one statement: its spaces, and where it is wrapped."""

import textwrap

from taurec_dsl.syntax.builder import dedent
from taurec_dsl.syntax.statements import Comment, Group, Node, Statement, last_code

WIDTH = 100
INDENT = "  "
_CLOSERS = {"(": ")", "[": "]"}


def lay_out(statement: Statement, indent: str) -> str:
    page = _Page(indent)
    nodes = [node for clause in statement.clauses for node in clause]
    code = nodes[: last_code(nodes) + 1]
    if not _has_comment(code) and len(indent) + _first_width(_flat(code)) <= WIDTH:
        page.write(nodes, wrap=False)
    elif code[0] == "history" and "," in code:
        _write_history(nodes[1:], page, indent)
    else:
        # A header's further lines must not look like the block's first.
        deeper = indent + INDENT * (2 if code[-1] == "{" else 1)
        for clause in statement.clauses:
            page.write(clause, comment_indent=deeper)
            page.new_line(deeper)
    return page.text()


def _write_history(nodes: list[Node], page: "_Page", indent: str) -> None:
    """Rated entries cannot go in a list, but a persona may have many `history` lines."""
    entries: list[list[Node]] = [[]]
    for node in nodes:
        if node == ",":
            entries.append([])
        else:
            entries[-1].append(node)
    line: list[Node] = ["history", *entries[0]]
    for entry in entries[1:]:
        longer = [*line, ",", *entry]
        if _has_comment(line) or len(indent) + len(_flat(longer)) > WIDTH:
            page.write(line)
            page.new_line(indent)
            longer = ["history", *entry]
        line = longer
    page.write(line)


def _has_comment(nodes: list[Node]) -> bool:
    return any(
        not isinstance(node, str) and (isinstance(node, Comment) or _has_comment(node.nodes))
        for node in nodes
    )


def _first_width(text: str) -> int:
    """Without spaces after a long string's opening quotes, which `_reindent` drops."""
    return len(text.partition("\n")[0].rstrip())


def _gap(before: Node | None, node: Node) -> str:
    if before is None or before == ".." or node in (",", ":", ".."):
        return ""
    return "" if isinstance(node, Group) and node.call else " "


def _flat(nodes: list[Node], before: Node | None = None) -> str:
    """On one line, without comments."""
    text = ""
    for node in nodes:
        if isinstance(node, str):
            text += _gap(before, node) + node
        elif isinstance(node, Group):
            inner = _flat(node.nodes)
            whole = inner if node.bare else node.opener + inner + _CLOSERS[node.opener]
            text += _gap(before, node) + whole
        else:
            continue
        before = node
    return text


def _can_wrap(node: Node) -> bool:
    return isinstance(node, Group) and (
        len(node.nodes) > 1 or any(map(_can_wrap, node.nodes)) or _has_comment(node.nodes)
    )


def _tail_width(nodes: list[Node], index: int) -> int:
    """How much must follow the node on its line."""
    end = index + 1
    while end < len(nodes) and not isinstance(nodes[end], Comment) and not _can_wrap(nodes[end]):
        end += 1
    opening = len(" [") if end < len(nodes) and isinstance(nodes[end], Group) else 0
    return _first_width(_flat(nodes[index + 1 : end], nodes[index])) + opening


def _reindent(token: str, indent: str) -> str:
    """A long string that starts on a line of its own moves with its statement."""
    first, _, rest = token[3:-3].partition("\n")
    if first.strip():
        return token
    body = textwrap.indent(textwrap.dedent(rest).rstrip(), indent + INDENT)
    inner = f"\n{body}\n{indent}"
    return f'"""{inner}"""' if dedent(inner) == dedent(token[3:-3]) else token


def _parts(group: Group) -> list[list[Node]]:
    """The entries of a list, each with its comma, or the sides of a predicate's loosest word."""
    nodes = list(group.nodes)
    is_series = group.call or group.opener == "["
    if is_series and (last := last_code(nodes)) >= 0:
        nodes.insert(last + 1, ",")
    word = "or" if "or" in nodes else "and"
    parts: list[list[Node]] = [[]]
    for node in nodes:
        if not is_series and node == word:
            parts.append([])
        parts[-1].append(node)
        if node == "," or isinstance(node, Comment):
            parts.append([])
    return [part for part in parts if part]


class _Page:
    def __init__(self, indent: str) -> None:
        self._lines: list[str] = []
        self._indent = indent
        self._line = ""
        self._before: Node | None = None

    def text(self) -> str:
        self.new_line("")
        return "\n".join(self._lines)

    def new_line(self, indent: str) -> None:
        if self._line:
            self._lines.append(self._indent + self._line)
        self._indent, self._line, self._before = indent, "", None

    @property
    def _column(self) -> int:
        last_break = self._line.rfind("\n")
        return len(self._line) + (len(self._indent) if last_break < 0 else -last_break - 1)

    def write(self, nodes: list[Node], wrap: bool = True, comment_indent: str = "") -> None:
        for index, node in enumerate(nodes):
            if isinstance(node, Comment):
                self._comment(node, comment_indent or self._indent)
            elif isinstance(node, str):
                is_long = node.startswith('"""') and "\n" in node
                self._put(node, _reindent(node, self._indent) if is_long else node)
            elif wrap and self._must_wrap(node, _tail_width(nodes, index)):
                self._wrap(node)
            else:
                self._put(node, _flat([node]))

    def _put(self, node: Node, text: str) -> None:
        self._line += _gap(self._before, node) + text
        self._before = node

    def _comment(self, comment: Comment, indent: str) -> None:
        if comment.own_line:
            self.new_line(indent)
        self._line += f"  {comment.text}" if self._line else comment.text
        self.new_line(indent)

    def _must_wrap(self, group: Group, tail: int) -> bool:
        if _has_comment(group.nodes):
            return True
        end = self._column + _first_width(_flat([group], self._before))
        would_help = len(self._indent) + 1 + tail <= WIDTH
        return _can_wrap(group) and end + (tail if would_help else 0) > WIDTH

    def _wrap(self, group: Group) -> None:
        outer = self._indent
        inner = outer + INDENT
        self._put(group, group.opener)
        fill = False
        for part in _parts(group):
            if not isinstance(part[0], Comment):
                fits = self._column + 1 + _first_width(_flat(part)) <= WIDTH
                is_plain = group.opener == "[" and isinstance(part[0], str)
                if not (fill and fits and is_plain):
                    self.new_line(inner)
                fill = is_plain
            self.write(part, comment_indent=inner)
        self.new_line(outer)
        self._put(group, _CLOSERS[group.opener])
