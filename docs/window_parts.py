"""Numbers the parts of images/window.png, for the tables in how-to/viewing.md. Run it when that changes.

python3 docs/window_parts.py
"""

from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

IMAGES = Path(__file__).resolve().parent / "images"
FONT = ImageFont.truetype("DejaVuSans-Bold.ttf", 15)
RADIUS = 12
PARTS = [
    (110, 40),
    (182, 78),
    (392, 13),
    (385, 70),
    (420, 168),
    (470, 701),
    (975, 440),
    (1045, 496),
    (1030, 648),
    (250, 650),
    (460, 746),
]
TOOL_BUTTONS = {letter: (770 + 27 * place, 13) for place, letter in enumerate("ABCDEFG")}


def main() -> None:
    window = Image.open(IMAGES / "window.png").convert("RGB")
    pen = ImageDraw.Draw(window)
    for name, (x, y) in [*enumerate(PARTS, 1), *TOOL_BUTTONS.items()]:
        pen.ellipse((x - RADIUS, y - RADIUS, x + RADIUS, y + RADIUS), "#c2185b", "white")
        pen.text((x, y), str(name), "white", FONT, anchor="mm")
    window.save(IMAGES / "window-parts.png", optimize=True)


if __name__ == "__main__":
    main()
