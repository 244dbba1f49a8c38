"""Word, EPUB and Excel files with structure that the files in fixtures/office lack."""

import zipfile

import openpyxl
import pytest

from storyeval import InputError, load
from storyeval.labels.reader import load_labels

W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" xmlns:mc="mc"'
STYLES = f"""<w:styles {W}>
<w:style w:styleId="berschrift1"><w:name w:val="heading 1"/></w:style>
<w:style w:styleId="K"><w:name w:val="Kapitel"/><w:basedOn w:val="berschrift1"/></w:style>
<w:style w:styleId="T"><w:name w:val="Titre"/><w:pPr><w:outlineLvl w:val="0"/></w:pPr></w:style>
<w:style w:styleId="Loop"><w:name w:val="Loop"/><w:basedOn w:val="Loop"/></w:style></w:styles>"""


def zipped(path, members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, contents in members.items():
            archive.writestr(name, contents)
    return path


def word(folder, body):
    link = '<r><l Type="x/officeDocument" Target="word/document.xml"/></r>'
    document = f"<w:document {W}><w:body>{body}</w:body></w:document>"
    members = {"_rels/.rels": link, "word/document.xml": document, "word/styles.xml": STYLES}
    return load(zipped(folder / "s.docx", members))[0]


def run(text, properties=""):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"


def paragraph(*runs, properties=""):
    return f"<w:p><w:pPr>{properties}</w:pPr>{''.join(runs)}</w:p>"


def field(instruction):
    return mark("begin") + f"<w:r><w:instrText>{instruction}</w:instrText></w:r>" + mark("separate")


def mark(kind):
    return f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>'


BOX = f"<w:txbxContent>{paragraph(run('A sign.'))}</w:txbxContent>"
WORD_BODIES = {
    "drop cap": (
        paragraph(run("R"), properties='<w:framePr w:dropCap="drop" w:lines="3"/>')
        + paragraph(run("ain."), properties='<w:framePr w:dropCap="none"/>')
        + paragraph(run("Sun.")),
        "Rain.\n\nSun.",
    ),
    "contents control": (
        '<w:sdt><w:sdtPr><w:docPartObj><w:docPartGallery w:val="Table of Contents"/></w:docPartObj>'
        f"</w:sdtPr><w:sdtContent>{paragraph(run('Inhalt'))}</w:sdtContent></w:sdt>"
        f"<w:sdt><w:sdtContent>{paragraph(run('Rain.'))}</w:sdtContent></w:sdt>",
        "Rain.",
    ),
    "contents field": (
        paragraph(field(" TOC \\o"), run("One"), field("PAGEREF a"), run("1"), mark("end"))
        + paragraph(run("Two"))
        + paragraph(mark("end"), field("REF b"), run("Rain."), mark("end")),
        "Rain.",
    ),
    "move": (
        paragraph(f"<w:moveFrom>{run('B.')}</w:moveFrom>", run("A."))
        + paragraph(f"<w:moveTo>{run('B.')}</w:moveTo>"),
        "A.\n\nB.",
    ),
    "joined paragraphs": (
        paragraph(run("It "), properties="<w:rPr><w:del/></w:rPr>") + paragraph(run("rained.")),
        "It rained.",
    ),
    "hidden text": (
        paragraph(run("No. ", "<w:vanish/>"), run("Ra\xadin.", '<w:vanish w:val="0"/>')),
        "Rain.",
    ),
    "text box": (
        paragraph(
            run("It "),
            f"<w:r><mc:Choice>{BOX}</mc:Choice><mc:Fallback>{BOX}</mc:Fallback></w:r>",
            run("rained."),
        ),
        "It rained.\n\nA sign.",
    ),
}


@pytest.mark.parametrize("name", WORD_BODIES)
def test_word_structure(tmp_path, name):
    body, text = WORD_BODIES[name]
    assert word(tmp_path, body).text == text


def test_localised_and_custom_heading_styles_open_chapters(tmp_path):
    styles = ("berschrift1", "K", "T", "Loop")
    body = "".join(paragraph(run(s), properties=f'<w:pStyle w:val="{s}"/>') for s in styles)
    assert [segment.label for segment in word(tmp_path, body).segments] == list(styles[:3])


def test_chapters_are_found_below_parts_and_an_unnumbered_empty_heading_is_none(tmp_path):
    def heading(text, level):
        return paragraph(run(text), properties=f'<w:outlineLvl w:val="{level}"/>')

    lines = [("Part One", 0), ("Lamp", 1), ("", 1), ("Dusk", 2), ("Part Two", 0), ("Boat", 1)]
    story = word(tmp_path, "".join(heading(*line) for line in lines))
    assert [story.text[each.start : each.end] for each in story.segments] == [
        "Part One",
        "Lamp\n\nDusk",
        "Part Two",
        "Boat",
    ]


def epub(folder, pages, guide="", **more):
    items = "".join(f'<item id="{name}" href="{name}"/>' for name in pages)
    spine = "".join(f'<itemref idref="{name}"/>' for name in pages)
    members = {"META-INF/container.xml": '<c><rootfile full-path="p.opf"/></c>'}
    return zipped(
        folder / "s.epub", members | {"p.opf": f"<p>{items}{spine}{guide}</p>"} | pages | more
    )


def test_an_epubs_unmarked_contents_and_its_imprint_are_set_aside(tmp_path):
    pages = {
        "i": '<section epub:type="imprint"><p>A press.</p></section>',
        "t": '<p>1. <a href="a">One</a></p><p>2. <a href="a#b">Two</a></p>',
        "a": '<h2><a href="t">One</a></h2><p>Ra&shy;in, <a href="t">café</a>.</p><hr/>Sun<br/>set.',
    }
    assert load(epub(tmp_path, pages))[0].text == "One\n\nRain, café.\n\n* * *\n\nSun\nset."


def test_a_story_that_shares_a_file_with_the_title_page_is_read(tmp_path):
    guide = '<reference type="title-page" href="a"/><reference type="cover" href="c"/>'
    [story] = load(epub(tmp_path, {"c": "<p>Cover</p>", "a": "<p>Rain.</p>" * 2000}, guide))
    assert story.text.split() == ["Rain."] * 2000


def test_an_epub_is_locked_only_if_its_text_is_encrypted(tmp_path):
    def encrypting(name):
        lock = {"META-INF/encryption.xml": f'<e><CipherReference URI="{name}"/></e>'}
        return epub(tmp_path, {"a": "<p>Rain.</p>"}, **lock)

    assert load(encrypting("font.otf"))[0].text == "Rain."
    with pytest.raises(InputError, match="DRM"):
        load(encrypting("a"))


def saved(folder, rows, change=lambda book: None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    change(book)
    book.save(folder / "s.xlsx")
    return folder / "s.xlsx"


def test_a_merged_cell_belongs_to_each_of_its_rows(tmp_path):
    rows = [["prompt", "text"], ["A door", "One."], [None, "Two."], [None, "Three."]]
    corpus = load(saved(tmp_path, rows, lambda book: book.active.merge_cells("A2:A3")))
    assert [story.prompt for story in corpus] == ["A door", "A door", None]


def test_a_hidden_sheet_is_read_only_by_name(tmp_path):
    def hide(book):
        old = book.create_sheet("old")
        old.append(["id", "text"])
        old.append(["a", "Old."])
        old.sheet_state = "hidden"

    path = saved(tmp_path, [["text"], ["New."]], hide)
    assert (load(path)[0].text, load(f"{path}#old")[0].text) == ("New.", "Old.")


def test_a_formula_without_its_result_is_not_a_blank(tmp_path):
    with pytest.raises(InputError, match="cell B3: the formula has no saved result"):
        load_labels(saved(tmp_path, [["id", "score"], ["a", 1], ["b", "=1+1"]]))


def test_a_cut_cell_and_a_nameless_column_are_warned_of(tmp_path):
    notes = load(saved(tmp_path, [["text", None], ["a" * 32_767, "lost"]])).notes
    assert [note.code for note in notes[:2]] == ["unnamed_column", "truncated_cell"]
