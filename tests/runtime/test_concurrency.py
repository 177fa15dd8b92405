from concurrent.futures import ThreadPoolExecutor

from hypothesis import given
from hypothesis import strategies as st

from seamlight.runtime.concurrency import InOrder, ahead


@given(st.integers(0, 20), st.integers(0, 5))
def test_results_come_in_order_and_work_stays_within_its_lead(count, lead):
    drawn, results = [], []
    with ThreadPoolExecutor(3) as pool:
        for result in ahead(pool, str, (drawn.append(number) or number for number in range(count)), lead):
            results.append(result)
            assert len(drawn) == min(count, len(results) + lead)
    assert results == [str(number) for number in range(count)]


def test_items_pass_in_order_however_their_threads_arrive_and_even_after_a_failure():
    batch, passed = InOrder(range(8)), []

    def step(item):
        with batch.turn(item):
            passed.append(item)
            if item == 3:
                raise ValueError

    with ThreadPoolExecutor(8) as pool:
        for item in reversed(range(8)):
            pool.submit(step, item)
    assert passed == [*range(8)]
