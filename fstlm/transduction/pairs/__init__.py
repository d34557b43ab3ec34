"""Joint n-gram transducers: pronunciation, OCR, transliteration, or any channel in order."""
