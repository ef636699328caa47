"""Which parts of a message ask something, as opposed to describing, recapping or thanking."""

import re
from typing import NamedTuple

from taurec_dsl.english.words import ITEM


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)


_BULLET = re.compile(r"\s*(?:#+\s*)?(?:[-*•+–·]\s|\**\(?(?:\d{1,2}|[a-z])[.)]\s|[^\w\s*\"(#]+\s)")
_EMPHASIS = re.compile(r"[*_`#]+")
_MARKED_NAME = r"(?:\*{1,2}|[\"“_])[A-Z][^\s*\"”_]{0,40} [^*\"”_\n]{1,80}(?:\*{1,2}|[\"”_])"
_UNKNOWN_TITLE = re.compile(rf"(?<=[Hh]ow about ){_MARKED_NAME}|{_MARKED_NAME}(?=, an? )")
_ABBREVIATION = _pattern(r"\b(e\.g|i\.e|vs|etc|approx|mr|mrs|dr|st)\.(?!\s*$)")
_SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s+|(?<=[.!?][\"”')])\s+|(?<=[?？。])(?=\w)")
_CLAUSE_BREAK = re.compile(r"(\s?[—–]\s?|\s-+\s|[,;:](?!\d)|[()])")
_FILLER = r"\W*(?:\d\W+)?(?:(?:and|or|but|so|also|then|now|first|finally|lastly|just|plus)\W+)*"
_AUXILIARY = r"(?:do|does|did|are|is|was|were|would|will|should|shall|can|could|may|must|have|has)"
_REQUEST = (
    r"(?:tell (?:me|us)|let (?:me|us) know|give me|remind me|walk me through"
    r"|(?:please|kindly|could you|can you|free to|you could|you can) (?:also |just )?"
    r"(?:share|specify|provide|indicate|confirm|list|describe|mention|state|clarify|name|say|add)"
    r"|(?:like|love|need|want|help|helps|helpful|useful|good)(?: me)? to (?:know|hear|ask|confirm)"
    r"|(?:i'm|i am) (?:also |just )?(?:curious|wondering)|i (?:wonder|was wondering)"
    r"|i(?:'ll| will| still| just| also)? need (?:your|a few|some|the following))\b"
)
_ASKS_FOR = _pattern(
    rf"\b{_REQUEST}|^{_FILLER}(?:share|specify|describe|name|list|pick|choose) (?:a|an|any|your)\b"
)
_INVERTED = rf"{_AUXILIARY}(?:n't)? (?:you|your|there|it|i|we|that|this|any\w*|he|she|they|an?)\b"
_OPENER = _pattern(
    rf"{_FILLER}(?:(?:roughly|about|around|on|in|for|from|at) )?"
    r"(?:(?:what|which(?! (?:is|has|means|was)\b)|who|whose|how|where|when|why|any\w*|want)\b"
    rf"|{_INVERTED}|{_AUXILIARY} (?!\d|rated|about|only|just|available|on\b))"
)
_UNPUNCTUATED = _pattern(
    rf"{_FILLER}(?:(?:what|which|how|where|who)\b(?: \w+){{0,4}} {_INVERTED}"
    rf"|what(?:'s| is| are) your|(?:do|are|would|have) you\b|any(?:thing else| other)\b)"
)
_TOPIC_FIRST = _pattern(
    rf"{_FILLER}(?:as for|as to|as far as|in terms of|regarding|speaking of|when it comes to"
    rf"|if (?:you have|there|you're after)|(?:for|on|about) (?:the )?\w+(?: \w+)?\s*$|\w+[- ]wise)"
)
_PREAMBLE = _pattern(
    rf"{_FILLER}(?:since|because|given|as you|now that|you (?:said|mentioned|told|asked)|i've"
    r"|i (?:have|found|see|know)|it's|it (?:is|has)|that's|with your|besides|apart from)\b"
)
_ACKNOWLEDGED = _pattern(r"\b(?:got it|noted|understood|it is|(?:great|good) choice|thanks)\W*$")
_ASIDE = _pattern(
    r"\b(?:so (?:that )?(?:i|we)(?: can| could|'ll)|and (?:i|we)(?:'ll| will| can)|since you"
    r"|given (?:that )?you|besides|apart from|aside from|other than|in addition to|beyond)\b.*"
    r"|\b(?:like|want) (?:me )?to (?:know|hear|tell you|learn|read) (?:more|about)\b.*"
    r"|\bmore (?:details|information|info) (?:on|about) (?:it|this|the|its)\b.*"
)
_EXAMPLES = _pattern(r"\s*\(|\W*(?:for (?:example|instance)|eg|such as|like|maybe|perhaps|think)\b")
_ANNOUNCES = _pattern(
    r"\b(?:questions?|follow-ups?|to (?:ask|check|know)|things i need"
    r"|need (?:\w+ ){0,3}(?:info|information|details))\b"
)
_RECAP = _pattern(r"\byou(?: want|'d like|'re looking| said)\b.{0,200}, (?:right|correct)\?")
_POINTS_AT_LIST = _pattern(
    r"\b(?:(?:any|which|some|each) of (?:these|those|the)|the following|which matters?)\b"
)
_POINTS_BACK = _pattern(
    r"\b(?:mind|(?:ok|okay|fine|comfortable) with|use|have|need) (?:that|those|these|them|either)\b"
    r"(?! one)|\b(?:that|those|this) (?:be )?(?:a problem|an issue|a concern|matter|bother|too)\b"
    r"|\b(?:is|would) that (?:be )?(?:ok|okay|alright|all right|acceptable|fine)\b"
)
_ASKS_BESIDE_ITEM = _pattern(
    rf"{_FILLER}(?:what|which|who|how|why)\b(?! about| do| would)|.*\btoo \w"
)


class Question(NamedTuple):
    text: str
    antecedent: str = ""
    """The remark that it points back to, as "Do you mind that?" does."""


def asking_parts(message: str) -> list[Question]:
    """Each question or request, without the remarks around it."""
    message = _UNKNOWN_TITLE.sub(ITEM, message.replace("’", "'"))
    parts: list[Question] = []
    unasked_list: list[Question] = []
    list_is_asked = False
    for raw in message.splitlines():
        bullet = _BULLET.match(raw)
        line = " ".join(_EMPHASIS.sub(" ", raw[bullet.end() if bullet else 0 :]).split())
        if not line:
            continue
        sentences = _SENTENCE_BREAK.split(_ABBREVIATION.sub(lambda m: m[1].replace(".", ""), line))
        asked = _asked(sentences, labelled=bool(bullet) or raw.lstrip().startswith("*"))
        if bullet and not asked and ITEM not in line:
            (parts if list_is_asked else unasked_list).append(Question(line))
        elif not bullet:
            if any(_POINTS_AT_LIST.search(part.text) for part in asked):
                parts += [entry for entry in unasked_list if not re.search(r"\d", entry.text)]
            unasked_list = []
            list_is_asked = _introduces_questions(sentences[-1])
        parts += asked
    return parts


def _introduces_questions(sentence: str) -> bool:
    if _ASKS_FOR.search(sentence) or _ANNOUNCES.search(sentence):
        return True
    return bool(_OPENER.match(sentence)) and (
        sentence.endswith(":") or bool(_POINTS_AT_LIST.search(sentence))
    )


def _asked(sentences: list[str], labelled: bool) -> list[Question]:
    parts: list[Question] = []
    remark = None
    for sentence in sentences:
        if parts and remark is None and _EXAMPLES.match(sentence) and ITEM not in sentence:
            parts[-1] = Question(f"{parts[-1].text}, {sentence}")
        elif (
            re.search("[?？]", sentence)
            or _UNPUNCTUATED.match(sentence)
            or _ASKS_FOR.search(sentence)
        ):
            if remark and _POINTS_AT_LIST.search(sentence) and remark.startswith("I can "):
                parts.append(Question(remark))
            antecedent = remark if remark and _POINTS_BACK.search(sentence) else ""
            parts.append(Question(_without_remarks(sentence, labelled), antecedent))
            remark = None
        else:
            remark = sentence
    return parts


def _without_remarks(sentence: str, labelled: bool) -> str:
    if _RECAP.search(sentence):
        return ""
    pieces = _CLAUSE_BREAK.split(sentence)
    clauses, breaks = pieces[::2], [*pieces[1::2], ""]
    opens = [bool(_OPENER.match(clause) or _ASKS_FOR.search(clause)) for clause in clauses]
    # In "Short, long, or anything in between?" the first clauses are choices, not remarks.
    starts = (i for i, c in enumerate(clauses) if opens[i] and not (i and re.match(r"\s*or\b", c)))
    first = next(starts, None)
    if first is None:
        done = (
            i for i, c in enumerate(clauses[:-1]) if _PREAMBLE.match(c) or _ACKNOWLEDGED.search(c)
        )
        first = max(done, default=-1) + 1
    kept = [clause for clause in clauses[:first] if _TOPIC_FIRST.match(clause)]
    is_heading = breaks[0] == ":" or (labelled and breaks[0] != ",")
    if first and is_heading and len(clauses[0].split()) <= 3 and ITEM not in clauses[0]:
        kept.append(clauses[0])
    describing = False
    for clause, opening in zip(clauses[first:], opens[first:], strict=True):
        if ITEM in clause:
            describing = not _ASKS_BESIDE_ITEM.match(clause)
        elif opening:
            describing = False
        if not describing:
            kept.append(_ASIDE.sub("", clause))
    return ", ".join(clause.strip() for clause in kept if clause.strip())
