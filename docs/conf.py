"""Sphinx's settings for the manual. The pages are plain Markdown, so that they also read well unbuilt."""

import re
import shutil
from pathlib import Path

from sphinx.application import Sphinx

project = "Voxkiln"
copyright = "The Voxkiln authors"
extensions = ["myst_parser"]
myst_heading_anchors = 4
highlight_language = "none"
html_theme = "furo"
html_title = "Voxkiln"
html_logo = html_favicon = "../resources/icons/voxkiln.png"
html_copy_source = html_use_index = html_show_sphinx = False

DOCS = Path(__file__).parent


def contents(pages: list[str], caption: str = "") -> str:
    return "\n".join(
        ["", "```{toctree}", ":hidden:", f":caption: {caption}" * bool(caption), *pages, "```", ""]
    )


def front_page() -> str:
    """Its lists are also the site's menu, so that a page is entered once."""
    text = (DOCS / "index.md").read_text("utf-8").replace("../CHANGELOG", "CHANGELOG")
    opening, *parts = re.split(r"^(?=## )", text, flags=re.MULTILINE)
    for part in parts:
        pages = re.findall(r"^- \[.*?\]\((.*?)\.md\)", part, re.MULTILINE)
        opening += contents(pages, part.splitlines()[0].removeprefix("## "))
    return opening + "".join(parts)


def rows_of(file: str, separator: str = " | ") -> list[list[str]]:
    lines = (DOCS / file).read_text("utf-8").splitlines()
    return [line.split(separator) for line in lines if not line.startswith("#")]


def example_commands() -> dict[str, str]:
    captions = {}
    for source, *steps in rows_of("step_examples.txt"):
        written = ", then ".join(f"`{step}`" for step in steps)
        start = "The result of" if source == "-" else "A synthetic specimen, before and after"
        captions[steps[-1].split()[0]] = f"{start} {written}. A stack is shown by its middle plane."
    return captions


def step_pages() -> dict[str, str]:
    """Cuts the page of all operations into a list of them and a page for each, to which the app links."""
    whole = (DOCS / "reference/operations.md").read_text("utf-8")
    listing, *sections = re.split(r"^## ", whole, flags=re.MULTILINE)
    listing += "| Step | What it does |\n| --- | --- |\n"
    examples = example_commands()
    guides = {name: guide for guide, *names in rows_of("step_guides.txt", " ") for name in names}
    pages = {}
    for section in sections:
        name, label, summary, settings = section.split("\n\n", 3)
        title = f"{label.strip('*')} ({name})"
        listing += f"| [{title}](../steps/{name}.md) | {summary} |\n"
        # Sphinx fills an empty link with the heading that it leads to.
        guide = f"\n\nTo learn more, see [](../{guides[name]})." if name in guides else ""
        picture = f"![Before and after {name}](../images/steps/{name}.png)\n\n{examples[name]}"
        pages[f"steps/{name}.md"] = f"# {title}\n\n{summary}{guide}\n\n{picture}\n\n## Settings\n\n{settings}"
    return {**pages, "reference/operations.md": listing + contents([f"/{page}" for page in pages])}


def gather_pages(app: Sphinx) -> None:
    """Fills the empty source folder that Sphinx was given."""
    pages = {str(page.relative_to(DOCS)): page.read_text("utf-8") for page in DOCS.rglob("*.md")}
    pages |= {"index.md": front_page(), **step_pages()}
    pages["CHANGELOG.md"] = (DOCS.parent / "CHANGELOG.md").read_text("utf-8").replace("](docs/", "](")
    shutil.copytree(DOCS / "images", Path(app.srcdir, "images"), dirs_exist_ok=True)
    for name, text in pages.items():
        text = re.sub(r"\]\([^)]*operations\.md#(\w+)\)", r"](../steps/\1.md)", text)
        page = Path(app.srcdir, name)
        page.parent.mkdir(exist_ok=True)
        page.write_text(text.replace("../CHANGELOG", "CHANGELOG"), "utf-8")


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", gather_pages)
