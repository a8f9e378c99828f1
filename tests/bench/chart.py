"""Draws the ratios as SVG. It is plain text, because a machine with a GPU may have no plotting library."""

import math
from html import escape

from results import Results

WIDTH, LEFT, RIGHT, TOP = 760, 140, 50, 78
BAR, GAP = 12, 10
COLOURS = ("#0072b2", "#e69f00")
TICKS = (0.01, 0.1, 0.5, 1, 2, 5, 10, 20, 50, 100, 200, 1000)


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {attributes}>{escape(words)}</text>'


def svg(results: Results) -> str:
    if results.is_cpu:
        title, ways = "SciPy and scikit-image", {"host": "in memory", "file": "file to file"}
    else:
        title = "the faster of CuPy and gputools"
        ways = {"resident": "on the device", "host": "from RAM and back"}
    ratios = {
        row["name"]: pair
        for row in results.measured_rows(varied=False)
        if any(pair := [results.ratio(row["name"], way, results.rivals) for way in ways])
    }
    values = [value for pair in ratios.values() for value in pair if value]
    low, high = min([1, *values]) / 1.25, max([2, *values])
    bottom = TOP + len(ratios) * (2 * BAR + GAP)

    def place(ratio: float) -> float:
        return LEFT + (WIDTH - LEFT - RIGHT) * math.log(ratio / low) / math.log(high / low)

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 28}" '
        f'viewBox="0 0 {WIDTH} {bottom + 28}" font-family="sans-serif" font-size="12" fill="#222">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        text(12, 24, f"Times as fast as {title}", 'font-size="16" font-weight="bold"'),
        text(12, 43, results.device["name"]),
    ]
    for i, label in enumerate(ways.values()):
        parts.append(f'<rect x="{LEFT + 150 * i}" y="54" width="{BAR}" height="{BAR}" fill="{COLOURS[i]}"/>')
        parts.append(text(LEFT + 150 * i + 17, 64, label))
    for tick in (tick for tick in TICKS if low <= tick <= high):
        colour = "#222" if tick == 1 else "#ddd"
        parts.append(f'<path d="M{place(tick):.1f} {TOP - 4}V{bottom}" stroke="{colour}"/>')
        parts.append(text(place(tick), bottom + 16, f"{tick}x", 'text-anchor="middle"'))
    for line, (name, pair) in enumerate(ratios.items()):
        top = TOP + line * (2 * BAR + GAP)
        parts.append(text(LEFT - 6, top + BAR + 4, name, 'text-anchor="end"'))
        for i, ratio in enumerate(pair):
            if ratio:
                # The scale is logarithmic, so a bar starts at 1x.
                begin, end = sorted((place(1), place(ratio)))
                size = f'width="{end - begin:.1f}" height="{BAR - 1}"'
                parts.append(f'<rect x="{begin:.1f}" y="{top + i * BAR}" {size} fill="{COLOURS[i]}"/>')
                parts.append(text(end + 4, top + i * BAR + 10, f"{ratio:.1f}x", 'font-size="11"'))
    return "\n".join([*parts, "</svg>\n"])
