import os
import re

import pytest

from hermes_hookspecs import HermesError
from hermes_hookspecs.support.paging import LINE_CHARACTERS, PAGE_CHARACTERS, page, page_of_file


@pytest.fixture
def file(tmp_path):
    return tmp_path / "file"


def test_a_page_that_just_fits_promises_no_more():
    assert page("abc", count=3) == "a\nb\nc"


def test_a_full_page_says_where_to_go_on_and_reads_one_line_ahead():
    lines = iter("abcde")
    assert page(lines, start=2, count=2) == "b\nc\n[more follows: call again with start=4]"
    assert list(lines) == ["e"]


def test_pages_of_long_lines_are_bounded_and_lose_nothing():
    lines = [f"{n:1000}" for n in range(100)]
    read = []
    text = page(lines)
    while more := re.search(r"\n\[more follows: .*=(\d+)]$", text):
        assert more.start() <= PAGE_CHARACTERS + LINE_CHARACTERS
        read += text[: more.start()].split("\n")
        text = page(lines, int(more[1]))
    assert read
    assert read + text.split("\n") == lines


@pytest.mark.parametrize("start", [2, 10**30])
def test_a_start_past_the_end_is_an_error(start):
    with pytest.raises(HermesError, match="past the end"):
        page(["a"], start)


def test_lines_are_numbered_as_grep_numbers_them(file):
    file.write_bytes(b"\xef\xbb\xbfone\r\ntwo\rstill two\ncaf\xe9")
    assert page_of_file(file) == "1\tone\n2\ttwo\rstill two\n3\tcaf\ufffd"


def test_a_huge_line_is_cut_and_counts_once(file):
    file.write_text("a" * 100_000 + "\nb\n")
    assert page_of_file(file) == f"1\t{'a' * (LINE_CHARACTERS - 2)} [line cut]\n2\tb"


def test_an_empty_file_says_so(file):
    file.touch()
    assert page_of_file(file) == "[empty file]"


@pytest.mark.parametrize("length", [0, 100_000])
def test_a_binary_file_is_refused(file, length):
    file.write_bytes(b"a" * length + b"\0")
    with pytest.raises(HermesError, match="binary"):
        page_of_file(file)


def test_only_a_regular_file_is_opened(file):
    with pytest.raises(HermesError, match="no such file"):
        page_of_file(file)
    os.mkfifo(file)
    with pytest.raises(HermesError, match="not a file"):
        page_of_file(file)
