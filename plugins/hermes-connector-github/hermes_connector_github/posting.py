"""Posts something once: when the answer is lost, and when the process that sent it is killed."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import islice, takewhile

from hermes_hookspecs import HermesError

from .api import Clock, OutcomeUnknown
from .github import GitHub
from .own import Own, Words
from .records import Draft, Issue, Post, Unexpected, seconds_of

_NEWEST = 30  # of issues or pull requests, to learn the highest id from
_SETTLING_SECONDS = (1, 3, 8)  # GitHub ends a request after ten, so by then it has arrived or not


class Posting:
    def __init__(self, forge: GitHub, own: Own, clock: Clock) -> None:
        self._forge = forge
        self._own = own
        self._clock = clock
        self._unsure: dict[Words, int] = {}  # for a write of unknown outcome, the last id before it

    def post[P: Post](self, draft: Draft[P]) -> P:
        """If the answer is lost, look for a new post with the same words."""
        if (after := self._unsure.get(draft.words)) is None:
            after = _last_id(self._recent(draft))
        elif late := self._twin(draft, self._newer(draft, after)):  # the model repeats a call
            del self._unsure[draft.words]
            return late
        self._own.sending(draft.words, after)
        self._unsure.pop(draft.words, None)
        try:
            return self._forge.send(draft)
        except (OutcomeUnknown, Unexpected) as error:
            with suppress(HermesError):
                if post := self._twin(draft, self._newer(draft, after)):
                    return post
            self._unsure[draft.words] = after
            raise error if isinstance(error, OutcomeUnknown) else OutcomeUnknown(error) from None

    def find[P: Post](self, draft: Draft[P], since: str) -> P | None:
        """Return what a call that began then has posted. Raise if that is not certain.

        Only ids are compared, and times from the clock of the machine that made the call.
        """
        if (after := self._own.sent(draft.words, since)) is None:
            recent = self._recent(draft)
            # Without a note nothing was sent, unless a power cut took the ledger's last writes.
            if self._twin(draft, [each for each in recent if each.seconds > seconds_of(since)]):
                raise HermesError("the same words are there, and no note says that it sent them")
            self._own.sending(draft.words, _last_id(recent), since)
            return None
        for pause in (0, *_SETTLING_SECONDS):
            self._clock.sleep(pause)
            if post := self._twin(draft, newer := self._newer(draft, after)):
                return post
        for post in newer:
            if self._own.could_be(post.author) and not self._own.explains(post, draft.path):
                raise HermesError(f"{post.url or 'a newer post'} may be it, in other words")
        return None

    def _twin[P: Post](self, draft: Draft[P], posts: list[P]) -> P | None:
        twins = (each for each in posts if each.words(draft.path) == draft.words)
        own = (each for each in twins if self._own.could_be(each.author))
        return min(own, key=lambda post: post.id, default=None)

    def _recent[P: Post](self, draft: Draft[P]) -> list[P]:
        is_newest_first = issubclass(draft.kind, Issue)
        return list(islice(self._forge.beside(draft), _NEWEST if is_newest_first else None))

    def _newer[P: Post](self, draft: Draft[P], after: int) -> list[P]:
        posts = self._forge.beside(draft)
        if issubclass(draft.kind, Issue):
            return list(takewhile(lambda post: post.id > after, posts))
        return [post for post in posts if post.id > after]


def _last_id(posts: Sequence[Post]) -> int:
    return max((post.id for post in posts), default=0)
