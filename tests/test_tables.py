"""Reading labelled rows, however they were saved."""

import gzip
import json
import zipfile

import pytest
import tiny
import xlsxwriter
from conftest import cli, pairs, read
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from glotfit import GlotfitError
from glotfit.data import files

ROWS = [("Phở ngon, nước dùng đậm", "pos"), ("Quán quá ồn ào và chật", "neg")] * 3
CLEAN = "text,label\n" + "".join(f'"{text}",{label}\n' for text, label in ROWS)
reuses_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n,\n"),
        CLEAN.replace("text,label", " Text , LABEL "),
        CLEAN.replace("text,label", "arvustus,hinnang"),
        CLEAN.replace("text,label\n", ""),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace('",', '";').replace("text,", "text;"),
        CLEAN.replace('",', '"\t').replace("text,", "text\t"),
        "sep=;\n" + CLEAN.replace('",', '";').replace("text,", "text;"),
        "Reviews of March\n\n" + CLEAN,
        "Reviews of March,\nExported on Monday,\n" + CLEAN,
        CLEAN.rstrip(),
    ],
)
def test_a_csv_as_people_save_it(write, content):
    assert pairs(write("a.csv", content)) == ROWS


def test_gzip_and_a_named_encoding(write):
    assert pairs(write("a.csv.gz", gzip.compress(CLEAN.encode()))) == ROWS
    assert pairs(write("b.csv", CLEAN.encode("utf-16")), encoding="utf-16") == ROWS


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.conllu", "a.txt"])
def test_other_bytes_name_the_line_and_the_option(write, name):
    result = cli("inspect", write(name, b"\n\n" + "õun".encode("cp1257")))
    assert result.status == 2
    assert "line 3" in result.err and "--encoding" in result.err


def test_values_stay_as_written(write):
    rows = [("null", "NA"), ("nan", "None"), ("a b", "01"), ("c d", "1"), ("e f", "1.10")]
    assert pairs(tiny.write_csv(write("a.csv", ""), rows)) == rows
    assert pairs(write("a.jsonl", '{"text": "a", "label": 1.10}\n{"text": "b", "label": 1}')) == [
        ("a", "1.10"),
        ("b", "1"),
    ]


def test_a_stray_quote_swallows_no_rows(write):
    path = write("a.tsv", '"ngon quá\tpos\ndở\tneg\ntạm"\tneu')
    assert pairs(path) == [('"ngon quá', "pos"), ("dở", "neg"), ('tạm"', "neu")]
    with pytest.raises(GlotfitError, match="line 2"):
        read(write("a.csv", 'text,label\n"ngon quá,pos\ndở,neg\n'))


def test_telling_a_header_from_data(write):
    assert pairs(write("a.csv", "text,spam\na,spam\nb,spam\nc,ham\nd,ham\n"))[0] == ("a", "spam")
    assert (
        len(
            pairs(
                write("b.csv", "Good food.,a\ncomment,b\nBad food.,a\nFine.,b\nSo so.,a\nOk.,b\n")
            )
        )
        == 6
    )
    with pytest.raises(GlotfitError, match="line 2"):
        read(write("c.csv", "text,label\na, b,pos\nc, d,neg\ne, f,neg\n"))
    assert read(write("d.csv", "text,label\na,pos\nb,pos \nc,neg\n")).findings.counts == {
        "label_spelling": 1
    }


def test_an_unquoted_separator_names_its_line(write):
    with pytest.raises(GlotfitError, match="line 3"):
        read(write("a.csv", "text,label\na,pos\nb, and c,neg\nd,neg\n"))


@reuses_folder
@given(
    st.lists(
        st.text(st.characters(exclude_categories=["Cs", "Cc"], include_characters='\n",;')).filter(
            str.strip
        ),
        min_size=1,
        max_size=6,
    ),
    st.sampled_from(",;\t"),
)
def test_any_text_survives_a_delimited_file(tmp_path, texts, delimiter):
    rows = [(text, "ab"[number % 2]) for number, text in enumerate(texts)]
    assert pairs(tiny.write_csv(tmp_path / "a.csv", rows, delimiter=delimiter)) == rows


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "text,labels\nmột,a|b\nhai,a\nba,\nbốn,b\n"),
        ("a.csv", 'text,labels\nmột,"a, b"\nhai,a\nba,\nbốn,b\n'),
        ("a.csv", "text,labels\nmột,\"['a', 'b']\"\nhai,['a']\nba,[]\nbốn,['b']\n"),
        ("a.csv", "id,text,a,b\n1,một,1,1\n2,hai,1,0\n3,ba,0,0\n4,bốn,0,1\n"),
        ("a.csv", "text,label\nmột,{a#Positive};{b};\nhai,{a#Negative};\nba,\nbốn,{b};\n"),
        ("a.txt", "__label__a __label__b một\n__label__a hai\nba\n__label__b bốn\n"),
        (
            "a.txt",
            "#1\nmột\n{a, positive},{b,neutral},\n\n#2\nhai\n{a, positive}, {a, negative}\n\n#3\nba\n\n\n#4\nbốn\n{b, neutral}",
        ),
        (
            "a.json",
            json.dumps(
                [
                    {"text": t, "labels": list(x)}
                    for t, x in [("một", "ab"), ("hai", "a"), ("ba", ""), ("bốn", "b")]
                ],
                indent=1,
            ),
        ),
    ],
)
def test_several_labels_in_every_form(write, name, content):
    assert read(write(name, content)).task == "multilabel"
    assert pairs(write(name, content)) == [("một", "a", "b"), ("hai", "a"), ("ba",), ("bốn", "b")]


def test_a_comma_inside_one_label_is_not_split_and_is_reported(write):
    corpus = read(write("a.csv", 'text,label\na,"Food, drink"\nb,Travel\nc,"Food, drink"\n'))
    assert corpus.train[0].labels == ("Food, drink",)
    assert corpus.findings.counts == {"whole_cells": 2}
    path = write("b.csv", 'text,label\na,"Food, drink|Travel"\nb,Travel\nc,"Food, drink"\n')
    assert pairs(path)[0] == ("a", "Food, drink", "Travel")


def test_spellings_are_merged_and_unlabelled_rows_counted(write):
    corpus = read(write("a.csv", "text,label\na,pos\nb,pos\nc, Pos \nd,neg\ne,\n"))
    assert corpus.label_counts("train") == {"pos": 3, "neg": 1}
    assert corpus.findings.counts == {"label_spelling": 1, "no_label": 1}


def test_two_possible_labels_are_named(write):
    path = write(
        "a.csv",
        "id,text,topic,mood\n" + "".join(f"{n},text {n},t{n % 2},m{n % 3}\n" for n in range(12)),
    )
    with pytest.raises(GlotfitError, match=r"'topic', 'mood'.*--label"):
        read(path)
    assert pairs(path, label="MOOD")[1] == ("text 1", "m1")


@reuses_folder
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["#65k ngon", "#2", "a {b} c", " x "]),
            st.sets(st.sampled_from(["A#B", "C#D&E"])),
        ),
        min_size=1,
    ),
    st.sampled_from(["\n", "\r\n"]),
)
def test_review_records_round_trip(write, records, newline):
    blocks = [
        f"#{n}\n{text}\n" + ", ".join(f"{{{x}, neutral}}" for x in sorted(labels))
        for n, (text, labels) in enumerate(records)
    ]
    path = write("a.txt", "\n\n".join(blocks).replace("\n", newline))
    assert pairs(path) == [(text, *sorted(labels)) for text, labels in records]


def test_semeval_2014_and_2016_with_polarity(write):
    old = '<sentences><sentence><text>a &amp; b</text><aspectCategories><aspectCategory category="food" polarity="positive"/></aspectCategories></sentence></sentences>'
    new = '<Reviews><Review><sentences><sentence><text>c</text><Opinions><Opinion category="FOOD#QUALITY" polarity="negative"/></Opinions></sentence><sentence><text>d</text></sentence></sentences></Review></Reviews>'
    assert pairs(write("a.xml", old)) == [("a & b", "food")]
    assert pairs(write("b.xml", new), polarity=True) == [("c", "FOOD#QUALITY:negative"), ("d",)]


def test_xml_entities_are_refused(write):
    with pytest.raises(GlotfitError, match="entities"):
        read(
            write(
                "a.xml",
                '<!DOCTYPE s [<!ENTITY a "aa">]><s><sentence><text>&a;</text></sentence></s>',
            )
        )


def test_workbook_sheets_titles_and_numbers(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        for name in ("March", "April"):
            sheet = book.add_worksheet(name)
            for number, row in enumerate(
                [["Our reviews"], [], ["Text", "Label"], [name, 1], ["b", 2.5]]
            ):
                sheet.write_row(number, 1, row)
    with pytest.raises(GlotfitError, match="--sheet: March, April"):
        read(tmp_path / "a.xlsx")
    assert pairs(tmp_path / "a.xlsx", sheet="april") == [("April", "1"), ("b", "2.5")]


def test_a_label_merged_down_rows_belongs_to_each(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["text", "a", "b", "c"])
        sheet.merge_range("B2:B3", "pos")
        sheet.write("B1", "label")
        sheet.write("B4", "neg")
    assert pairs(tmp_path / "a.xlsx") == [("a", "pos"), ("b", "pos"), ("c", "neg")]


def test_frames_datasets_and_parquet(tmp_path):
    import datasets
    import pandas
    import polars

    columns = {"text": [text for text, _ in ROWS], "label": [label for _, label in ROWS]}
    dataset = datasets.Dataset.from_dict(columns).class_encode_column("label")
    dataset.to_parquet(tmp_path / "a.parquet")
    for source in (
        ROWS,
        columns,
        pandas.DataFrame(columns),
        polars.DataFrame(columns),
        dataset,
        tmp_path / "a.parquet",
    ):
        assert pairs(source) == ROWS
    assert pairs(pandas.DataFrame({"text": ["a", "b", "c"], "label": [1, None, 2]})) == [
        ("a", "1"),
        ("c", "2"),
    ]


def test_a_million_characters_are_read_and_limits_refuse(write, monkeypatch):
    assert (
        len(read(write("a.csv", f"text,label\n{'ab ' * 400_000},x\nb,y\n")).train[0].text)
        == 1_200_000
    )
    with pytest.raises(GlotfitError, match="10,000,000"):
        read(write("b.csv", f"text,label\n{'a' * 10_000_001},x\n"))
    with pytest.raises(GlotfitError, match="limit of 10,000"):
        read([(f"text {n}", f"label{n}") for n in range(10_001)])
    monkeypatch.setattr(files, "MAX_UNPACKED_BYTES", 1000)
    with zipfile.ZipFile(book := write("c.xlsx", ""), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", " " * 5000)
    for path in (book, write("c.csv.gz", gzip.compress(b"a" * 5000))):
        with pytest.raises(GlotfitError, match="unpacks"):
            read(path)


@reuses_folder
@given(
    st.text('ab1_#{}[]",;:\t\n -B', max_size=60),
    st.sampled_from(["csv", "tsv", "txt", "jsonl", "conll", "conllu", "xml", "xlsx", "parquet"]),
)
def test_any_bytes_give_a_result_or_a_message(write, content, ending):
    assert cli("inspect", write(f"a.{ending}", content)).status in (0, 2)
