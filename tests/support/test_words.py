import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_hookspecs.support.words import STOP_WORDS, spaced_terms, stem, terms, words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Don’t STOP—now.", "don t stop now"),
        ("parseInvoiceTotal()", "parse invoice total parseinvoicetotal _parseinvoicetotal"),
        ("__parse_invoice__", "parse invoice parse_invoice"),
        ("HTTPServer URLs", "http server httpserver _httpserver urls"),
        ("src/auth.py", "src auth py srcauth authpy"),
        ("see #12", "see 12 #12"),
        ("3f9c2ab41d", "3f9c2ab 3f9c2ab41d"),
        ("Migração ＡＢＣ Straße", "migracao abc strasse"),
        ("数据库的API", "数 据 库 的 数据 据库 api"),
        ("배포 データ", "배 포 배포 デ ー タ デー ータ"),
        ("हिन्दी", "हिन्दी"),
        ("🙂 \ud800 --", ""),
    ],
    ids=ascii,
)
def test_text_is_cut_into_folded_words(text, expected):
    assert words(text) == expected.split()


@pytest.mark.parametrize(
    "forms",
    [
        "deploy deploys deployed Deploying",
        "choose chose chosen",
        "token tokens",
        "item items itens",
        "migração migrações migracao",
        "variável variáveis",
        "ordem ordens",
        "servidor servidores",
        "decidir decidimos decidido decidiu",
    ],
)
def test_the_forms_of_a_word_share_a_term(forms):
    assert len(set(terms(forms))) == 1


def test_different_words_keep_different_terms():
    assert len(set(terms("warm warn sum sun car cart shoe show"))) == 8


def test_stop_words_are_spelled_as_words_are():
    assert [each for each in STOP_WORDS if words(each) != [each]] == []


@given(st.text() | st.text("aAbB1_./#-é的数 "))
def test_terms_are_the_stems_of_the_words_however_the_text_is_composed(text):
    assert terms(text) == spaced_terms(text).split() == [stem(word) for word in words(text)]
    assert terms(unicodedata.normalize("NFD", text)) == terms(unicodedata.normalize("NFC", text))
