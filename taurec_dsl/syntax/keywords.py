"""The words that start a line, for error recovery and for completion."""

DECLARATION_WORDS = ("domain", "define", "tool", "policy", "persona", "task", "include")
_PERSONA_WORDS = ("about", "likes", "services", "history", "user_id", "fact")
STATEMENT_WORDS: dict[str, tuple[str, ...]] = {
    "task": (
        *("volunteer", "on_ask", "hidden", "persona", "policies", "expect"),
        *("turns", "patience", "label", *_PERSONA_WORDS, "allow"),
    ),
    "persona": (*_PERSONA_WORDS, "allow"),
    "policy": ("says", "when", "require", "must", "allow"),
    "tool": ("says", "tells", "allow"),
    "domain": (
        *("catalog", "noun", "key", "title", "search", "summary"),
        *("services", "tools", "field", "allow"),
    ),
}
ALL_STATEMENT_WORDS = frozenset(word for words in STATEMENT_WORDS.values() for word in words)
