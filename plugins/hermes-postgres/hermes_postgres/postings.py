"""Which of one agent's records hold which terms: a bitmap for each term, in blocks.

Postgres's own text search ranks by reading every record that matches. A term's whole bitmap is at
most 125 kB for a million records, and Python's integers add up such bitmaps in moments.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice

from hermes_hookspecs.support.words import terms

BLOCK = 4096  # records. An append rewrites one block of each of its terms
TERM_LENGTH = 200  # an index has no room for just any key
_STEPS = 4  # weights are whole numbers, in quarters

type Piece = tuple[int, int, str, bytes]  # a block, its first byte, a term and its bits


def pieces(texts: Iterable[tuple[int, str]]) -> Iterator[Piece]:
    """Index texts, each with its record's number."""
    blocks: dict[int, dict[str, int]] = defaultdict(lambda: defaultdict(int))
    for number, text in texts:
        bitmaps, bit = blocks[number // BLOCK], 1 << number % BLOCK
        for term in set(terms(text)):
            bitmaps[term[:TERM_LENGTH]] |= bit
    for block, bitmaps in blocks.items():
        for term, bitmap in bitmaps.items():
            whole = bitmap.to_bytes((bitmap.bit_length() + 7) // 8, "little")
            bits = whole.lstrip(b"\0")
            yield block, block * BLOCK // 8 + len(whole) - len(bits), term, bits


def bitmap_of(starts: list[int], bits: list[bytes]) -> int:
    whole = bytearray(max(starts) + BLOCK // 8)
    for start, piece in zip(starts, bits, strict=True):
        whole[start : start + len(piece)] = piece
    return int.from_bytes(whole, "little")


def best(bitmaps: Mapping[str, int], size: int, limit: int) -> dict[int, int]:
    """Return the numbers and scores of the records with the most, and the rarest, of the terms."""
    digits: dict[int, int] = defaultdict(int)  # of all scores at once: a bitmap for each place
    holders = 0
    for bitmap in bitmaps.values():
        holders |= bitmap
        weight = round(_STEPS * math.log(1 + size / bitmap.bit_count()))
        for lowest in range(weight.bit_length()):
            place, carry = lowest, bitmap if weight >> lowest & 1 else 0
            while carry:
                digits[place], carry = digits[place] ^ carry, digits[place] & carry
                place += 1
    return dict(islice(_descending(digits, max(digits, default=0), holders, 0), limit))


def _descending(
    digits: dict[int, int], place: int, among: int, score: int
) -> Iterator[tuple[int, int]]:
    """Yield by score, and among equals the latest first."""
    if among and place >= 0:
        higher = among & digits[place]
        yield from _descending(digits, place - 1, higher, score + (1 << place))
        yield from _descending(digits, place - 1, among ^ higher, score)
        return
    while among:
        number = among.bit_length() - 1
        yield number, score
        among ^= 1 << number
