import subprocess
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from spacy_rst.nn.threads import _Crew, run, spread


def on_a_new_thread(function):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function).result()


@pytest.fixture
def three_threads():
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    yield
    torch.set_num_threads(before)


def test_workers_have_one_thread_each_and_the_host_keeps_its_own(three_threads):
    meeting = threading.Barrier(2, timeout=30)

    def work(_):
        meeting.wait()  # Only two threads at once get past this.
        return torch.get_num_threads()

    assert on_a_new_thread(lambda: run(lambda: spread(work, [0, 1]), 2)) == [1, 1]
    assert torch.get_num_threads() == on_a_new_thread(torch.get_num_threads) == 3


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_nested_work_keeps_its_order_and_the_grad_mode(three_threads, threads):
    def row(n):
        return spread(lambda m: (n, m, torch.is_inference_mode_enabled()), range(n))

    with torch.inference_mode():
        found = run(lambda: spread(row, range(9)), threads)
    assert found == [[(n, m, True) for m in range(n)] for n in range(9)]


def test_an_error_reaches_the_caller_and_the_next_call_works():
    with pytest.raises(ZeroDivisionError):
        run(lambda: spread(lambda n: 1 / n, [3, 2, 1, 0]), 2)
    assert run(lambda: spread(abs, [-1, -2]), 2) == [1, 2]


def test_a_thread_can_go_on_after_the_main_one_has_ended():
    code = """if True:
        import threading
        from spacy_rst.nn.threads import run, spread

        def later():
            threading.main_thread().join()
            print(run(lambda: spread(abs, [-1, -2]), 2))

        run(int, 2)
        threading.Thread(target=later).start()
    """
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=120)
    assert (done.stdout, done.returncode) == ("[1, 2]\n", 0)


def test_busy_threads_keep_no_finished_work_alive():
    def work():
        rows = torch.ones(3)
        alive = weakref.ref(rows)
        sums = spread(torch.sum, [rows, rows])
        del rows
        return sums, alive()

    assert _Crew(1).submit(work).result() == ([3, 3], None)
