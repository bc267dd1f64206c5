"""A figure in the note. One that is higher than a page continues on the next, and never shrinks."""

import math

from charmtag.exports.latex_text import typeset
from charmtag.report.drawing.figure_index import Caption

_WIDTH, _HEIGHT = 6.69, 9.2  # inches of a page that a figure may take, without its caption
_LARGEST_SCALE = 0.75  # at which a figure's letters match those of the tables


def _parts(figure: Caption, scale: float) -> list[range]:
    """Return the rows of panels that each page shows."""
    heading = figure.size[1] - figure.rows * figure.row_height
    most = max(int((_HEIGHT / scale - heading) / (figure.row_height or math.inf)), 1)
    each = math.ceil(figure.rows / math.ceil(figure.rows / most))
    return [range(k, min(k + each, figure.rows)) for k in range(0, figure.rows, each)]


def latex_figure(figure: Caption, suffix: str = "") -> str:
    """Return the commands that show a figure, whose caption ends with the `suffix`."""
    width, height = figure.size
    one_row = height - (figure.rows - 1) * figure.row_height
    scale = min(_LARGEST_SCALE, _WIDTH / width, _HEIGHT / one_row)

    def graphic(below: float = 0, above: float = 0) -> str:
        """Return the figure with so many inches cut off."""
        cut = f",trim=0 {below:.3f}in 0 {above:.3f}in,clip" if below or above else ""
        return rf"\includegraphics[width={scale * width:.2f}in{cut}]{{\exports/{figure.name}.pdf}}"

    panels, lines = figure.rows * figure.row_height, []
    for rows in _parts(figure, scale):
        below = (figure.rows - rows.stop) * figure.row_height
        if rows.start:  # The title and the legend are repeated.
            rest = graphic(below, height - panels + rows.start * figure.row_height)
            shown = rf"{graphic(panels)}\par\nointerlineskip{rest}"
            caption = r"\addtocounter{figure}{-1}\caption[]{Continued.}"
        else:
            shown, label = graphic(below), figure.name.partition("/")[2]
            caption = rf"\caption{{{typeset(figure.text + suffix)}}}\label{{fig:{label}}}"
        lines.append(rf"\notefigure{{{shown}}}{{{caption}}}")
    return "\n".join(lines)
