"""OCR results that need no recognizer."""

from paarvai.core.ocr_result import Letter, Line, OcrResult, Word

PAGE_SIZE = (1200, 600)


def make_line(text, left=100, top=100, right=700, bottom=160, block=None):
    """Return a level line whose words share its width equally."""
    step = (right - left) / len(text.split())
    words = tuple(
        Word((Letter(word, (left + index * step, top, left + (index + 1) * step - 20, bottom)),))
        for index, word in enumerate(text.split())
    )
    return Line(((left, top), (right, top), (right, bottom), (left, bottom)), words, block)


def make_result(*lines, size=PAGE_SIZE):
    return OcrResult(size, lines)
