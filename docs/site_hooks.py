"""MkDocs hooks that bring files from outside docs/ into the site.

The pages link to those files by their paths, so that the links also work in a checkout.
"""

import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files, InclusionLevel

ROOT = Path(__file__).parents[1]
_YAML_LINK = re.compile(r"\]\(\.\./([\w/]+\.yaml)\)")
_CELL = re.compile(r"<td>.*?</td>")


def on_files(files: Files, config: MkDocsConfig) -> Files:
    linked = {
        path
        for page in files.documentation_pages()
        for path in _YAML_LINK.findall(page.content_string)
    }
    for path in sorted(linked):
        text = f"# {path}\n\n```yaml\n{(ROOT / path).read_text('utf-8')}```\n"
        files.append(
            File.generated(config, f"{path}.md", content=text, inclusion=InclusionLevel.NOT_IN_NAV)
        )
    keys = (ROOT / "config/README.md").read_text("utf-8").replace("](../docs/", "](")
    files.append(File.generated(config, "configuration.md", content=keys))
    return files


def on_page_markdown(markdown: str, **_: object) -> str:
    markdown = markdown.replace("](../config/README.md", "](configuration.md")
    return _YAML_LINK.sub(r"](\1.md)", markdown)


def on_page_content(html: str, **_: object) -> str:
    """Unescape a bar in a table's code: GitHub needs its backslash, but MkDocs prints that."""
    return _CELL.sub(lambda cell: cell[0].replace(r"\|", "|"), html)
