import unicodedata

from pypdf import PdfReader


def text_of(folder):
    pages = (page.extract_text() for page in PdfReader(folder / "report.pdf").pages)
    return " ".join(unicodedata.normalize("NFKC", " ".join(pages)).split())
