"""How text is cut up for searching. The host and every substore must cut it the same way."""

import re
import unicodedata
from itertools import pairwise

import Stemmer

VERSION = f"5 {Stemmer.version()}"  # an index of terms is stale once this changes

_ENGLISH = """a about above after again all also am an and any are aren as at be because been
    before being both but by can could couldn d did didn do does doesn doing don during each for
    from had hadn has hasn have haven having he her here hers herself him himself his how i if in
    into is isn it its itself just ll m many may me might more most much must my myself no nor not
    of off on once only or other our ours out over own please re s same shall she should shouldn so
    some such t than that the their theirs them themselves then there these they this those through
    to too until up us ve very was wasn we were weren what when where which while who whom whose why
    will with would wouldn you your yours yourself"""
_PORTUGUESE = """ao aos aquela aquele aquilo com como da das de dela dele deles dos e ela elas ele
    eles em entre essa essas esse esses esta estamos estao estas estava este estes estou eu foi
    foram ha isso isto ja lhe mais mas meu meus minha minhas muito na nao nas nem nos nossa nosso
    num numa o onde os ou para pela pelas pelo pelos por porque pra quais qual quando quanto que
    quem sao se sem ser seu seus sobre sua suas tambem tem temos tinha um uma umas uns voce voces"""
_PARTICLES = "的了是在和吗呢吧啊我你他她它们这那哪什么怎のはがをにでともか"
STOP_WORDS = frozenset([*_ENGLISH.split(), *_PORTUGUESE.split(), *_PARTICLES])

_IRREGULAR = """become:became begin:began:begun break:broke:broken bring:brought build:built
    buy:bought catch:caught child:children choose:chose:chosen come:came draw:drew:drawn
    drive:drove:driven eat:eaten fall:fell:fallen feel:felt find:found fly:flew:flown
    forget:forgot:forgotten freeze:froze:frozen get:got:gotten give:gave:given go:went:gone:goes
    grow:grew:grown hang:hung hear:heard hide:hid:hidden hold:held index:indices keep:kept
    know:knew:known lead:led lose:lost make:made mean:meant meet:met pay:paid rebuild:rebuilt
    rewrite:rewrote:rewritten run:ran say:said see:saw:seen sell:sold send:sent show:shown
    sing:sang:sung sleep:slept speak:spoke:spoken spend:spent take:took:taken teach:taught tell:told
    think:thought throw:threw:thrown understand:understood win:won write:wrote:written"""
_BASE_FORMS = {form: row.split(":")[0] for row in _IRREGULAR.split() for form in row.split(":")}

# Thai, kana, Chinese characters and Hangul: where a word ends cannot be seen.
_UNSPACED = "\u0e01-\u0e4e\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003134f"
_ACCENTS = dict.fromkeys(range(0x300, 0x370))
_BREAKS = bytes(b if b > 127 or chr(b).isalnum() or b in b"_./\\-#" else 32 for b in range(256))
_LETTERS = r"\w\u0900-\u0963\u0966-\u0dff\u0e31-\u0e4e"  # \w lacks Indic and Thai vowel signs
_PIECE = re.compile(rf"[{_LETTERS}./\\#-]+")
_NAME = re.compile(rf"[^\W_][{_LETTERS}]*(?<!_)")
_SEAM = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z0-9])(?=[A-Z][a-z]{2})")
_HASH = re.compile(r"(?=[a-f]*\d)[0-9a-f]{8,}")
_PORTUGUESE_VERB = re.compile(r"(?:[aei](?:mo|ndo|ram)|[ai]d[oa]|[eio]u|[ai]r|ei)$")

_english_stem = Stemmer.Stemmer("english", 0).stemWord


def words(text: str) -> list[str]:
    """Return its words in order, without case or accents.

    An identifier gives its parts and then itself. A script without spaces gives each character
    and each pair of them.
    """
    return [*_words_of(chunk) for chunk in _chunks(text)]


def stem(word: str) -> str:
    """Return what the forms of one of `words` share, be it English or Portuguese."""
    if "_" in word:
        return word
    if word[-3:] in ("ais", "eis", "ois"):  # local, locais
        word = word[:-2] + "l"
    root: str = _english_stem(_BASE_FORMS.get(word, word))
    if len(root) < 4 or root[-1] not in "aimoru":
        return root
    ending = root[-2:]
    if ending == "ao":  # versão, versões
        return root[:-2] + "o"
    if ending in ("em", "om", "um"):  # ordem, ordens
        return root[:-1] + "n"
    verb = _PORTUGUESE_VERB.search(root, max(4, len(root) - 4))
    return root[: verb.start()] if verb else root


def terms(text: str) -> list[str]:
    """Return the stems of its words. These are what a substore is asked for."""
    return spaced_terms(text).split()


def spaced_terms(text: str) -> str:
    """Return its `terms` with spaces between them, for a full-text index."""
    return " ".join(map(_known.__getitem__, _chunks(text)))


def is_unspaced(word: str) -> bool:
    """Say whether it is in a script without spaces, and so may be only a piece of a word."""
    return not word.isascii() and re.match(f"[{_UNSPACED}]", word) is not None


class _KnownChunks(dict[bytes, str]):
    """Most chunks have been seen before, and then cost no Python at all."""

    def __missing__(self, chunk: bytes) -> str:
        found = " ".join(map(stem, _words_of(chunk)))
        if len(self) > 60_000:
            self.clear()
        if len(chunk) < 80:
            self[chunk] = found
        return found


_known = _KnownChunks()


def _chunks(text: str) -> list[bytes]:
    return text.encode(errors="replace").translate(_BREAKS).split()


def _words_of(data: bytes) -> list[str]:
    word = data.rstrip(b".")
    if word.isalpha() and word[1:].islower():  # the commonest case, by the shortest way
        return [word.lower().decode()]
    if (chunk := data.decode()).isascii():
        return _names_and_parts(chunk)
    plain = unicodedata.normalize("NFC", unicodedata.normalize("NFKD", chunk).translate(_ACCENTS))
    found = []
    for piece in _PIECE.findall(plain):
        # That pattern takes milliseconds to compile, so Latin text does without it.
        runs = re.split(f"([{_UNSPACED}]+)", piece) if max(piece) >= _UNSPACED[0] else [piece]
        for n, run in enumerate(runs):
            found += _characters_and_pairs(run) if n % 2 else _names_and_parts(run)
    return found


def _characters_and_pairs(run: str) -> list[str]:
    return [*run, *(a + b for a, b in pairwise(run) if a not in _PARTICLES and b not in _PARTICLES)]


def _names_and_parts(chunk: str) -> list[str]:
    found: list[str] = []
    names = _NAME.findall(chunk)
    for name in names:
        whole = name.casefold()
        parts = whole if name[1:].islower() else _SEAM.sub("_", name).casefold()
        if "_" in parts:
            found += filter(None, parts.split("_"))
        elif len(whole) > 7 and _HASH.fullmatch(whole):
            found.append(whole[:7])  # as git shortens it
        # With an underscore it is not stemmed, which keeps getUser apart from getUsers.
        found += [whole] if parts == whole else [whole, f"_{whole}"]
    found += [(a + b).casefold() for a, b in pairwise(names)]  # a path is rarer than its parts
    return found + re.findall(r"#[0-9]+", chunk) if "#" in chunk else found
