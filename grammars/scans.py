"""Real OCR errors: lines are rendered, blurred, and read back by Tesseract."""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from PIL import Image, ImageDraw, ImageFilter, ImageFont

from grammars.corpora import CACHE

FONT, MARGIN = "DejaVuSerif.ttf", 8
NEEDS = "apt-get install tesseract-ocr fonts-dejavu-core"


def _picture(line: str, font: ImageFont.FreeTypeFont, blur: float) -> Image.Image:
    size = int(font.getlength(line)) + 2 * MARGIN, int(font.size) + 2 * MARGIN
    page = Image.new("L", size, "white")
    ImageDraw.Draw(page).text((MARGIN, MARGIN), line, "black", font)
    return page.filter(ImageFilter.GaussianBlur(blur))


def _read(lines: Sequence[str], pixels: int, blur: float) -> str:
    """Tesseract's text, with a form feed between lines. Each line is a page of one TIFF file."""
    if not shutil.which("tesseract"):
        sys.exit(f"this needs Tesseract and a font; get them: {NEEDS}")
    font = ImageFont.truetype(FONT, pixels)
    first, *rest = (_picture(line, font, blur) for line in lines)
    with tempfile.TemporaryDirectory() as folder:
        first.save(pages := Path(folder, "pages.tiff"), save_all=True, append_images=rest)
        command = ["tesseract", str(pages), "-", "--psm", "7"]
        settings = {**os.environ, "OMP_THREAD_LIMIT": "1"}
        return subprocess.run(
            command, env=settings, capture_output=True, check=True, encoding="utf-8"
        ).stdout


def scanned(lines: Sequence[str], pixels: int, blur: float) -> list[str]:
    """What Tesseract makes of each line, at this size and radius of blur. It is kept in build/."""
    key = hashlib.sha256(repr((FONT, pixels, blur, lines)).encode()).hexdigest()[:16]
    if not (path := CACHE / f"scan-{key}.txt").exists():
        text = _read(lines, pixels, blur)
        CACHE.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")
    return [" ".join(page.split()) for page in path.read_text("utf-8").split("\f")][: len(lines)]
