"""Agents and users played by a language model. Needs the extra `llm`."""
