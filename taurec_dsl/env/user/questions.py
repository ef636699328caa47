"""Which parts of a message ask something, as opposed to describing, acknowledging or thanking."""

import re
from typing import NamedTuple

from taurec_dsl.english.data import pattern
from taurec_dsl.english.words import ITEM

_EMPHASIS = re.compile(r"[*_`#]+")


class AskingPart(NamedTuple):
    text: str
    before: str = ""
    after: str = ""
    """The remarks on either side, which may show what it is about."""
    is_recap: bool = False
    is_entry: bool = False
    """It is an entry of a list that a question introduces."""


def has(name: str, text: str) -> bool:
    """Whether a text has one of the patterns for questions."""
    return pattern(f"questions.{name}").search(text) is not None


def _starts(name: str, text: str) -> bool:
    return pattern(f"questions.{name}").match(text) is not None


def _sentences(line: str) -> list[str]:
    plain = pattern("questions.abbreviation").sub(lambda found: found[1].replace(".", ""), line)
    return pattern("questions.sentence_break").split(plain)


def asking_parts(message: str) -> list[AskingPart]:
    """Each question or request, without the remarks around it."""
    message = pattern("questions.unknown_title").sub(ITEM, message.replace("’", "'"))
    parts: list[AskingPart] = []
    unasked: list[AskingPart] = []
    list_is_asked = False
    for raw in message.splitlines():
        bullet = pattern("questions.bullet").match(raw)
        line = " ".join(_EMPHASIS.sub(" ", raw[bullet.end() if bullet else 0 :]).split())
        if not line:
            continue
        sentences = _sentences(line)
        asked = _asked(sentences, labelled=bool(bullet) or raw.lstrip().startswith("*"))
        label = pattern("questions.label").match(raw, bullet.end() if bullet else 0)
        is_heading = (list_is_asked or unasked) and pattern("questions.heading").fullmatch(raw)
        if (
            (bullet or is_heading)
            and ITEM not in line
            and "?" not in line
            and (list_is_asked or not asked)
        ):
            (parts if list_is_asked else unasked).append(AskingPart(line, is_entry=True))
            continue
        if label and asked and ITEM not in line and not asked[0].is_recap:
            asked[0] = asked[0]._replace(text=f"{label[1]}, {asked[0].text}")
        if not bullet:
            if _starts("confirms", line):
                parts += [entry._replace(is_recap=True) for entry in unasked]
            elif any(has("points_at_list", part.text) for part in asked):
                parts += [entry for entry in unasked if not re.search(r"\d", entry.text)]
            unasked = []
            is_example = bool(asked) and _starts("examples", sentences[-1])
            list_is_asked = is_example or _introduces_questions(sentences[-1])
        parts += asked
    return parts


def _introduces_questions(sentence: str) -> bool:
    return (
        has("asks_for", sentence) or has("announces", sentence) or _starts("introduces", sentence)
    )


def _asked(sentences: list[str], labelled: bool) -> list[AskingPart]:
    parts: list[AskingPart] = []
    remark = None
    for sentence in sentences:
        if parts and remark is None and _starts("examples", sentence) and ITEM not in sentence:
            parts[-1] = parts[-1]._replace(text=f"{parts[-1].text}, {sentence}")
        elif _starts("confirms", sentence) or has("recap", sentence):
            recap = remark if _starts("confirms", sentence) else sentence
            parts += [AskingPart(recap, is_recap=True)] if recap and ITEM not in recap else []
            remark = None
        elif (
            (re.search("[?？]", sentence) and not has("rhetorical", sentence))
            or _starts("unpunctuated", sentence)
            or has("asks_for", sentence)
        ):
            if remark and has("points_at_list", sentence) and remark.startswith("I can "):
                parts.append(AskingPart(remark))
            said, question = _split(sentence, labelled)
            parts.append(AskingPart(question, said or remark or ""))
            remark = None
        else:
            if parts and remark is None and ITEM in sentence and _starts("hook", parts[-1].text):
                del parts[-1]
            elif parts and remark is None:
                parts[-1] = parts[-1]._replace(after=sentence)
            remark = sentence
    return parts


def _split(sentence: str, labelled: bool) -> tuple[str, str]:
    """What a sentence says before its question, and the question without any remarks."""
    pieces = pattern("questions.clause_break").split(
        pattern("questions.explains").sub("", sentence)
    )
    clauses, breaks = pieces[::2], [*pieces[1::2], ""]
    opens = [_starts("opener", clause) or has("asks_for", clause) for clause in clauses]
    # In "Short, long, or anything in between?" the first clauses are choices, not remarks.
    starts = (i for i, c in enumerate(clauses) if opens[i] and not (i and re.match(r"\s*or\b", c)))
    first = next(starts, None)
    if first is None:
        earlier = enumerate(clauses[:-1])
        done = (i for i, c in earlier if _starts("preamble", c) or has("acknowledged", c))
        first = max(done, default=-1) + 1
    leading = ["topic_first", *["conditional"] * has("bare_request", sentence)]
    kept = [clause for clause in clauses[:first] if any(_starts(name, clause) for name in leading)]
    is_heading = breaks[0] == ":" or (labelled and breaks[0] != ",")
    if first and is_heading and len(clauses[0].split()) <= 3 and ITEM not in clauses[0]:
        kept.append(clauses[0])
    describing = False
    for clause, opening in zip(clauses[first:], opens[first:], strict=True):
        if ITEM in clause and not has("example_item", clause):
            describing = not _starts("asks_beside_item", clause)
        elif opening:
            describing = False
        kept.append(
            ITEM * (ITEM in clause) if describing else pattern("questions.aside").sub("", clause)
        )
    question = ", ".join(clause.strip() for clause in kept if clause.strip())
    said = " ".join(clauses[:first]) if len(" ".join(clauses[:first]).split()) > 3 else ""
    return said, question + ":" * sentence.endswith(":")
