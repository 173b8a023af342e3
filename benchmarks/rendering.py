"""Compare cleaning with what Chromium paints: `python -m benchmarks.rendering`."""

import shutil
from itertools import batched

from playwright.sync_api import sync_playwright

from fraudlang.language.cleaning import read
from tests.language.styled_pages import WORDS, painted_words, styled_page

SEEDS = range(1000, 1300)  # cleaning was designed on lower ones


def main() -> None:
    pages = list(map(styled_page, SEEDS))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        painted = [
            seen
            for some in batched(pages, 25, strict=False)
            for seen in painted_words(browser, some)
        ]
    whole = first = exact = 0
    for page, seen in zip(pages, painted, strict=True):
        readings = [{word for word in WORDS if word in text} for text in read(page)[0]]
        whole += any(seen <= own for own in readings)
        exact += seen in readings
        first += seen == readings[0]
    print(f"Of {len(pages)} pages, a reading has every painted word in {whole},")
    print(f"and no other word in {exact}. The first reading is exact in {first}.")


if __name__ == "__main__":
    main()
