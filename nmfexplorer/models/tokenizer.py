"""A large byte-pair tokenizer that is ready in a moment.

The library takes seconds to read and compile 256,000 tokens and twice as many merges. But only
tokens that occur in a text can take part in encoding it, so it is given just those. The merges
need not be read at all, since SentencePiece's follow from the order of its tokens.
"""

import json
from collections.abc import Collection
from pathlib import Path

_SPACE = "▁"  # as the tokens write it


class ExcerptTokenizer:
    """Gives the ids that a `tokenizer.json` made from SentencePiece would. Any thread may call it.

    A damaged file raises KeyError, TypeError or ValueError.
    """

    def __init__(self, file: Path) -> None:
        content = file.read_bytes()
        before_merges = content[: content.rindex(b'"merges":')]
        self._settings = json.loads(before_merges + b'"merges": []}}')
        self._ids: dict[str, int] = self._settings["model"].pop("vocab")
        self._longest = max(map(len, self._ids))
        self._added = {each["content"] for each in self._settings["added_tokens"]}
        # The library insists on a token for each byte, and a tab's is the character itself.
        self._always = {*self._added, "\t", *(f"<0x{byte:02X}>" for byte in range(256))}

    def __call__(self, text: str) -> list[int]:
        """Return the ids of a text, in which special tokens count as plain text."""
        from tokenizers import Tokenizer

        spelt, lengths = text.replace(" ", _SPACE), range(1, self._longest + 1)
        pieces = {spelt[start : start + n] for start in range(len(spelt)) for n in lengths}
        tokens = sorted(each for each in pieces | self._always if each in self._ids)
        # Numbered afresh, since the library's tables are as long as the largest id.
        places = {token: place for place, token in enumerate(tokens)}
        added = [each | {"id": places[each["content"]]} for each in self._settings["added_tokens"]]
        model = self._settings["model"] | {"vocab": places, "merges": self.merges(places)}
        excerpt = json.dumps(self._settings | {"added_tokens": added, "model": model})
        tokenizer = Tokenizer.from_str(excerpt).compile()
        encoded = tokenizer.encode(
            text, add_special_tokens=False, encode_special_tokens=True, padding=None
        )
        return [self._ids[tokens[place]] for place in encoded.ids]

    def merges(self, tokens: Collection[str]) -> list[tuple[str, str]]:
        """Return each way to join two of these tokens into a third, in order of precedence."""

        def precedence(pair: tuple[str, str]) -> tuple[int, int, int]:
            left, right = pair
            rank = 0 if left + right in self._added else self._ids[left + right]
            return rank, -len(left), -len(right)

        splits = ((token[:n], token[n:]) for token in tokens for n in range(1, len(token)))
        pairs = [(left, right) for left, right in splits if left in tokens and right in tokens]
        return sorted(pairs, key=precedence)
