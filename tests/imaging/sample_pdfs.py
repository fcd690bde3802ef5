"""Small PDFs with pages of 288 × 144 points."""

import io

import pikepdf
from pikepdf import Dictionary, Name

HELVETICA = {"/Type": Name.Font, "/Subtype": Name.Type1, "/BaseFont": Name.Helvetica}


def build_pdf(*contents):
    """Return a document with a page for each content stream, in which /F is Helvetica."""
    document = pikepdf.new()
    for content in contents:
        page = document.add_blank_page(page_size=(288, 144))
        page.Contents = document.make_stream(content)
        page.Resources = Dictionary(Font=Dictionary(F=Dictionary(HELVETICA)))
    return document


def encode_pdf(document, **options):
    document.save(file := io.BytesIO(), **options)
    return file.getvalue()


def encode_exponential_pdf():
    """The first of two pages nests eight forms, each of which draws the next ten times."""
    document = build_pdf(b"/X Do", b"0 0 288 144 re f")
    form = document.make_stream(b"0 0 1 1 re f", Subtype=Name.Form, BBox=[0, 0, 9, 9])
    for _ in range(8):
        resources = Dictionary(XObject=Dictionary(X=form))
        form = document.make_stream(b"/X Do " * 10, Subtype=Name.Form, BBox=[0, 0, 9, 9], Resources=resources)
    document.pages[0].Resources = Dictionary(XObject=Dictionary(X=form))
    return encode_pdf(document)


def add_text_field(document):
    """Add a filled field, without an appearance stream, to the top left quarter of the first page."""
    field = document.make_indirect(
        Dictionary(
            Subtype=Name.Widget, FT=Name.Tx, T="id", V="20481", DA="/F 30 Tf 0 g", Rect=[0, 72, 144, 144], F=4
        )
    )
    document.pages[0].Annots = [field]
    document.Root.AcroForm = Dictionary(Fields=[field], DR=document.pages[0].Resources, NeedAppearances=True)
