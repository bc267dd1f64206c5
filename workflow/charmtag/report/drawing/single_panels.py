"""One cell of a figure drawn again by itself, as wide as one or two columns of a journal."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from charmtag.report.drawing.canvas import FONT_SIZE, Canvas
from charmtag.report.drawing.legends import Key, Legend, add_legend_above
from charmtag.report.drawing.panel_numbers import label_of, write_numbers
from charmtag.report.drawing.panels import Box, Panel
from charmtag.report.drawing.style import save, styled_canvas
from charmtag.report.style_settings import PlotStyle

# The width in inches, as in the Physical Review, and the size of the labels in points.
_SIZES = {"one_column": (3.375, 9.0), "two_columns": (7.0, 11.0)}
_DOTS_PER_INCH = 300
_TITLE = 10  # points
_INSET = 0.13  # inches from the frame to a legend
_MOST_HEADROOM = 1.5  # the factor by which a scale may grow to make room for a legend


def _boxes(
    canvas: Canvas, panels: Sequence[Panel], cell: Box, is_rigid: bool, excess: float
) -> list[Box]:
    """Stretch the frames to the canvas's width, keep their margins, and set its height.

    The cell is wider by `excess` than its frames were meant to be, to fill the page.
    """
    boxes = np.array([panel.box for panel in panels]) - [*cell[:2], 0, 0]
    corner = boxes[:, :2].min(axis=0)
    span = (boxes[:, :2] + boxes[:, 2:]).max(axis=0) - corner
    across = 1 if is_rigid else 1 + (canvas.size[0] - cell[2]) / span[0]
    is_a_map = any("z" in series.numbers for panel in panels for series in panel.series)
    widening = 1 if is_rigid else across * span[0] / (span[0] - excess)
    stretch = np.array([across, widening if is_a_map else widening**0.5])
    canvas.grow(cell[3] + (stretch[1] - 1) * span[1] - canvas.size[1])
    moved = np.hstack([corner + (boxes[:, :2] - corner) * stretch, boxes[:, 2:] * stretch])
    return [(left, bottom, width, height) for left, bottom, width, height in moved.tolist()]


def _place_legend(canvas: Canvas, keys: Mapping[str, Key], panel: Panel, box: Box) -> float | None:
    """Put it into the upper right corner, and return by what factor the scale must grow for that.

    Return None if it has no room there.
    """
    legend, (left, bottom, room, tall) = Legend(canvas, keys), box
    width, height = legend.width, legend.height
    start, free = 1 - (width + 1.5 * _INSET) / room, 1 - (height + 1.5 * _INSET) / tall
    if free <= 0 or start * room < panel.note_width + _INSET:
        return None
    if (growth := panel.growth_to_clear(start, free)) > _MOST_HEADROOM:
        return None
    legend.draw(left + room - width - _INSET, bottom + tall - _INSET)
    return growth


def _add_heading(canvas: Canvas, panel: Panel, box: Box, stamp: str) -> None:
    """The stamp stands above the frame on the left, and the panel's title on the right."""
    left, top, taken = box[0], box[1] + box[3] + 0.07, 0.0
    if panel.heading:
        words, look = panel.heading
        look = {"size": _TITLE} | look
        canvas.write(left + box[2], top, words, ha="right", room=box[2], **look)
        taken = canvas.width_of(words, **look) + 0.1
    if stamp and taken and canvas.width_of(stamp, weight="bold") + taken > box[2]:
        top += 0.22
        canvas.grow(0.22)
    canvas.write(left, top, stamp, weight="bold")


def save_alone(
    path: Path,
    panels: Sequence[Panel],
    cell: Box,
    meant_width: float,
    keys: Mapping[str, Key],
    style: PlotStyle,
    stamp: str,
) -> None:
    """Save the `panels` of one `cell` as pictures, and their numbers as CSV.

    A narrow page stretches its cells beyond their `meant_width`.
    """
    write_numbers(path.with_name(f"{path.name}.csv"), panels, keys, stamp)
    used = {label_of(series, keys) for panel in panels for series in panel.series}
    keys = {label: key for label, key in keys.items() if label in used}
    width, font_size = _SIZES[style.width]
    # Names and numbers in rows would overlap if only the frame shrank.
    is_rigid = any(panel.has_rows_of_text for panel in panels)
    needed = max(meant_width, *(panel.box[0] + panel.box[2] - cell[0] + 0.1 for panel in panels))
    fitting = FONT_SIZE * width / needed if is_rigid else None
    with styled_canvas(style, font_size, fitting) as canvas:
        canvas.set_figwidth(min(width, canvas.scale * needed) if is_rigid else width)
        boxes = _boxes(canvas, panels, cell, is_rigid, cell[2] - meant_width)
        main = max(range(len(panels)), key=lambda k: boxes[k][2] * boxes[k][3])
        fits_inside = keys and not is_rigid
        growth = _place_legend(canvas, keys, panels[main], boxes[main]) if fits_inside else None
        for number, (panel, box) in enumerate(zip(panels, boxes, strict=True)):
            panel.draw_again(canvas, box, growth if growth and number == main else 1)
        _add_heading(canvas, panels[main], boxes[main], stamp)
        if growth is None:
            add_legend_above(canvas, keys, 0.12)
        save(canvas, path, _DOTS_PER_INCH)
