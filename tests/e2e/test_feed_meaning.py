"""Spreadsheets, encodings and chosen rows, through the commands."""

import io
import re
import struct
import zipfile

import pytest
from rig import PROJECT

ANN, BOB, US = "ann@spam.example", "bob@spam.example", "us@example.org"
KINDS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def pack(parts):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return packed.getvalue()


def relations(*targets):
    links = "".join(
        f'<Relationship Id="r{n}" Type="{KINDS}/{kind}" Target="{to}"/>' for n, (kind, to) in enumerate(targets)
    )
    return f"<Relationships>{links}</Relationships>"


def workbook(sheets, strings="", prolog=""):
    """`sheets` maps a name to the XML of its rows. A name that starts with a dot is a hidden sheet's."""
    tags = "".join(
        f'<sheet name="{name}" state="{"hidden" if name[0] == "." else "visible"}" r:id="r{n}"/>'
        for n, name in enumerate(sheets)
    )
    targets = [("worksheet", f"/xl/{n}.xml") for n in range(len(sheets))]
    return pack(
        {
            "_rels/.rels": relations(("officeDocument", "xl/workbook.xml")),
            **{
                f"xl/{n}.xml": f"{prolog}<worksheet><sheetData>{xml}</sheetData></worksheet>"
                for n, xml in enumerate(sheets.values())
            },
            "xl/workbook.xml": f'<workbook xmlns:r="{KINDS}"><sheets>{tags}</sheets></workbook>',
            "xl/_rels/workbook.xml.rels": relations(*targets, ("sharedStrings", "texts.xml")),
            "xl/texts.xml": f"<sst>{strings}</sst>",
        }
    )


def rows(*table):
    return "".join(
        "<row>" + "".join(f'<c t="inlineStr"><is><t>{cell}</t></is></c>' for cell in row) + "</row>" for row in table
    )


def test_cells_are_read_as_they_are_shown(host):
    strings = "<si><t>E-Mail</t></si><si><r><t>ann@</t></r><r><t>spam.example_x000D_</t></r><rPh><t>an</t></rPh></si>"
    sheet = (
        '<row r="3"><c r="B3" t="str"><v>Name</v></c><c r="AA3" t="s"><v>0</v></c></row>'
        '<row r="4"><c r="A4" t="e"><v>#N/A</v></c>'
        '<c r="B4" t="str"><v>"Lee,\tA\nB</v></c><c r="AA4" t="s"><v>1</v></c></row>'
        f'<x:row r="7"><x:c r="AA7" t="str"><x:f>A1</x:f><x:v>{BOB}</x:v></x:c></x:row>'
        '<row r="9"><c r="B9"><v>5</v></c></row><row r="1048576"><c s="1"/></row>'
    )
    done = host.run("load", "spam", "-", stdin=workbook({"One": sheet}, strings))
    assert "stdin:9: skipped" in done.stderr
    assert host.actions(ANN, BOB) == ["reject", "reject"]


def test_the_sheet_is_the_first_that_has_entries_to_block(host):
    book = host.write(
        "book",
        workbook(
            {
                "Cover": rows(["See list.pdf"]),
                ".old": rows([US]),
                "Whitelist": rows([US]),
                "May": rows([ANN]),
                "June": rows(["", BOB]),
            }
        ),
    )
    host.run("load", "spam", book)
    assert host.actions(ANN, BOB, US) == ["reject", "accept", "accept"]
    host.run("load", "spam", book, "--sheet", "june")
    assert host.actions(ANN, BOB) == ["accept", "reject"]
    assert '"May", "June"' in host.error("load", "spam", book, "--sheet", "July")
    assert "--sheet" in host.error("load", "spam", "-", stdin=workbook({"Allowed": rows([US])}))
    assert [row["action"] for row in host.rows("check", stdin=workbook({"A": rows(["", BOB])}))] == ["reject"]


def test_a_spreadsheets_rows_can_be_chosen(host):
    flagged = "".join(
        f'<row><c t="str"><v>{who}</v></c><c t="b"><v>{flag}</v></c></row>' for who, flag in ((ANN, 1), (BOB, 0))
    )
    book = host.write("book", workbook({"A": rows(["email", "blocked"]) + flagged}))
    assert "--where blocked=TRUE" in host.error("load", "spam", book)
    host.configure(f"[list spam]\nsource = {book}\nsheet = A\nwhere = blocked=true")
    host.run("update")
    assert host.actions(ANN, BOB) == ["reject", "accept"]


def test_a_formula_with_no_saved_value_is_counted(host):
    unsaved, empty = "<row><c><f>LOWER(B1)</f><v/></c></row>", '<row><c t="str"><f>""</f><v></v></c></row>'
    done = host.run("load", "spam", "-", stdin=workbook({"A": unsaved + rows([ANN], [BOB]) + empty + unsaved}))
    assert "2 skipped" in done.stdout and "stdin:5: skipped" in done.stderr and "no saved value" in done.stderr


def test_a_workbook_is_never_json(host):
    assert host.load("spam", workbook({"A": rows(['["Old" senders]', "email"], ["[", ANN])}))["entries"] == 1


def test_empty_columns_far_to_the_right_take_no_room(host):
    def row(number, **cells):
        return (
            f'<row r="{number}">'
            + "".join(f'<c r="{at}{number}" t="str"><v>{cells[at]}</v></c>' for at in cells)
            + "</row>"
        )

    table = row(1, A="blocked", XFD="email") + row(2, A="1", ZZ="a note", XFD=ANN)
    table += "".join(row(number, A="1", XFD=f"u{number}@spam.example") for number in range(3, 30_000))
    book = workbook({"A": table})
    assert host.load("spam", book)["entries"] == 29_998
    assert host.actions(ANN) == ["reject"]


def test_the_manual_has_every_word_that_the_rules_know():
    source = (PROJECT / "tools/loader/content/vocabulary.c").read_text()
    tables = source[source.index("in_names[] =") : source.index("static bool is_word_byte")]
    known = set(" ".join(re.findall(r'"([^"]*)"', tables)).split())
    manual = {re.sub(r"[-_/]", "", word) for word in re.split(r"[\s,`|]+", (PROJECT / "docs/rows.md").read_text())}
    assert len(known) > 300 and known - manual == set()


def as_deflate64(packed):
    return packed[:8] + struct.pack("<H", 9) + packed[10:]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: workbook({"A": rows([BOB])})[:-30], "cut short"),
        (lambda: workbook({"A": rows([BOB]) + "<row>"}), "mismatched tag"),
        (lambda: workbook({"A": rows(["&a;"])}, prolog=f'<!DOCTYPE x [<!ENTITY a "{BOB}">]>'), "DOCTYPE"),
        (lambda: workbook({"A": '<row><c t="s"><v>7</v></c></row>'}), "a text that it does not hold"),
        (lambda: workbook({"A": '<row r="99999999999"/>'}), "past row"),
        (lambda: workbook({"A": '<row><c r="ZZZZZZZZZZZZZZZ1"/></row>'}), "out of order"),
        (lambda: workbook({"A": rows(["x" * 200_000])}), "a cell holds more"),
        (lambda: workbook({"A": f'<row a="{"x" * 2_000_000}"/>'}), "a tag is longer"),
        (lambda: workbook({"A": "<a>" * 100}), "too deep"),
        (lambda: workbook({"A": "".join(f"<a{n}/>" for n in range(20_000))}), "kinds of tag"),
        (lambda: workbook({"A": " " * 50_000_000}), "unpacks to more"),
        (
            lambda: pack({"_rels/.rels": relations(("officeDocument", "word/a.xml")), "word/a.xml": "<a/>"}),
            "not an .xlsx",
        ),
        (lambda: b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), ".xls file"),
        (lambda: as_deflate64(pack({"list": BOB})), "Deflate64"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(host, make, message):
    host.load("spam", ANN)
    assert message in host.error("load", "spam", host.write("bad", make()), "--force")
    assert host.actions(ANN, BOB) == ["reject", "accept"]


def test_a_guessed_encoding_is_told_only_if_it_touched_an_entry(host):
    many = b"".join(b"user%d@spam.example\n" % number for number in range(40_000))
    assert (
        "--encoding" not in host.run("load", "spam", "-", stdin=b"# caf\xe9\n" + "zoë@spam.example\n".encode()).stderr
    )
    assert host.run("load", "spam", "-", stdin=many + b"ren\xe9@spam.example\n").stderr.count("--encoding") == 1


def test_every_command_takes_an_encoding(host):
    ivan = "иван@spam.example"
    listed = host.write("listed", f"{ivan}\n".encode("koi8-r"))
    host.run("load", "spam", listed, "--encoding", "koi8-r")
    assert host.rows("check", "--encoding", "cp1251", stdin=ivan.encode("cp1251"))[0]["action"] == "reject"
    host.run("filter", "train", listed, "--tokens", "addresses", "--encoding", "koi8-r", "-o", host.root / "filter")
    log = host.write("log", f"to {ANN}\nto {ivan}\n".encode("cp1251"))
    with host.spawn("filter", "apply", host.root / "filter", log, "--encoding", "cp1251", stdout=-1) as applying:
        assert applying.stdout.read() == f"to {ivan}\n".encode("cp1251")


def test_a_shield_is_counted_as_skipped_only(host):
    result = host.load("spam", f"spam.example REJECT\n{ANN} HOLD\n{ANN} HOLD\nlocalhost REJECT\none.example REJECT\n")
    assert (result["entries"], result["skipped"]) == (3, 2)
    assert host.actions(ANN, BOB, "root@localhost") == ["accept", "reject", "reject"]


def test_only_an_archive_loads_its_library(host):
    def libraries(content):
        return host.run("check", stdin=content, status=(1,), env={**host.env, "LD_DEBUG": "files"}).stderr

    host.load("spam", ANN)
    assert "libarchive" in libraries(pack({"list": BOB}))
    assert not {"libarchive", "libcurl"} & set(re.findall(r"lib[a-z]+", libraries(BOB)))
