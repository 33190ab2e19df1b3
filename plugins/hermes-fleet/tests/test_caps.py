from hypothesis import given, seed, settings
from hypothesis import strategies as st

from hermes_fleet.caps import Amount, Books, Caps, Reservation

amounts = st.builds(Amount, st.integers(1, 300).map(lambda cents: cents / 100), st.integers(1, 300))
steps = st.tuples(st.sampled_from("abcde"), amounts, st.floats(0, 1))


@seed(7)
@settings(max_examples=60, deadline=None, database=None)
@given(amounts, amounts, st.lists(steps, max_size=40))
def test_no_order_of_reserving_and_settling_passes_a_cap(fleet, employee, steps):
    books, caps = Books("2030-01-01"), Caps(fleet, employee, {})
    for job, wanted, share in steps:
        name = "ada" if job < "c" else "bob"
        if mine := books.reserved.get(job):
            books.settle(job, Amount(mine.amount.usd * share, int(mine.amount.tokens * share)))
        elif isinstance(offer := books.offer(name, wanted, caps), Amount):
            assert (offer.within(wanted), min(offer.usd, offer.tokens) > 0) == (offer, True)
            books.reserved[job] = Reservation(name, offer)
        assert books.total + books.held() - fleet == Amount()
        assert books.spent.get(name, Amount()) + books.held(name) - employee == Amount()


def test_midnight_clears_the_spend_and_keeps_the_reservations():
    reserved = {"job": Reservation("ada", Amount(1, 10))}
    books = Books("2030-01-02", Amount(2, 20), {"ada": Amount(2, 20)}, reserved)
    assert books.on("2030-01-03") == Books("2030-01-03", reserved=reserved)
    assert books.on("2030-01-01") == books


def test_an_attempt_that_was_taken_over_cannot_free_its_successors_room():
    books = Books(reserved={"job": Reservation("ada", Amount(1, 10), Amount(0.5, 5), "second")})
    books.settle("job", Amount(0.6, 6), "first")
    assert books.held() == Amount(1, 10)
    books.settle("job", Amount(0.7, 7), "second")
    assert (books.held(), books.total) == (Amount(), Amount(0.2, 2))


def test_a_job_without_a_real_limit_leaves_room_for_others():
    caps = Caps(Amount(25, 50_000_000), Amount(10, 20_000_000), {})
    assert Books().offer("ada", Amount(5, 10**9), caps) == Amount(5, 5_000_000)


def test_a_cap_that_no_day_would_satisfy_is_named():
    caps = Caps(Amount(25, 900), Amount(10, 20_000_000), {})
    refusal = Books().offer("ada", Amount(1, 5000), caps, too_little=Amount(0, 900))
    assert refusal == "the daily cap of the fleet (900 tokens) is too small for its next request"
