"""Builders of documents and archives, as bytes."""

import io
import tarfile
import zipfile

import docx
from matplotlib import rc_context
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

PAGE_SIZE_POINTS = 800


def serialize_docx(document):
    document.save(buffer := io.BytesIO())
    return buffer.getvalue()


def create_docx(*paragraphs):
    document = docx.Document()
    for paragraph in paragraphs:
        document.add_paragraph(paragraph)
    return serialize_docx(document)


def lay_out_lines(lines, left=50, top=700, font_size=10):
    """Return (text, left, baseline, font_size) for each line. An empty line leaves a gap."""
    return [
        (line, left, top - 1.3 * font_size * index, font_size) for index, line in enumerate(lines) if line
    ]


def create_pdf(*pages, metadata=None, is_rotated=False):
    """Each page is a list of results of `lay_out_lines`, or None for an image."""
    buffer = io.BytesIO()
    with rc_context({"pdf.fonttype": 42}), PdfPages(buffer, metadata=metadata) as pdf:
        for page in pages:
            figure = Figure((PAGE_SIZE_POINTS / 72, PAGE_SIZE_POINTS / 72))
            if page is None:
                figure.figimage([[0, 1], [1, 0]])
            for text, left, baseline, font_size in page or ():
                x, y = (PAGE_SIZE_POINTS - baseline, left) if is_rotated else (left, baseline)
                options = {"rotation": 90 * is_rotated, "rotation_mode": "anchor", "fontsize": font_size}
                figure.text(x / PAGE_SIZE_POINTS, y / PAGE_SIZE_POINTS, text, **options)
            pdf.savefig(figure)
    return buffer.getvalue()


def encode_content(content):
    return content.encode() if isinstance(content, str) else content


def create_zip(members, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def create_tar(members, compression=""):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode=f"w:{compression}") as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(data := encode_content(content))
            archive.addfile(entry, io.BytesIO(data))
    return buffer.getvalue()
