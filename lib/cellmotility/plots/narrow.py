"""A figure for a phone: its panels are cut out of the picture, and set one below another.

Shrinking a row of panels to the width of a phone would leave their text too small to read.
"""

from io import BytesIO

from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.transforms import Bbox
from PIL import Image

WIDEST = 4.7
"""In inches. On a screen of 390 px, the labels of such a figure are about 9 px high."""
MARGIN = 3
"""In pixels, around each part that is cut out."""
COLOURS = 256
"""A palette of so many makes the second picture far smaller than the first."""
WHITE = 255
NEARLY_WHITE = 252
"""The palette averages the background with the palest marks, so it is made white again."""


def for_phone(figure: Figure, png: bytes) -> bytes | None:
    """Rearrange the PNG of a figure whose layout is fixed. None means that it stays as it is."""
    if figure.get_figwidth() <= WIDEST:
        return None
    renderer = FigureCanvasAgg(figure).get_renderer()
    panels = _panels(figure, renderer)
    if len(panels) < 2:
        return None
    picture = Image.open(BytesIO(png)).convert("RGB")
    scale = picture.width / figure.bbox.width

    def cut(box: Bbox) -> Image.Image:
        left, bottom, right, top = (round(edge * scale) for edge in box.extents)
        return picture.crop(
            (
                max(left - MARGIN, 0),
                max(picture.height - top - MARGIN, 0),
                min(right + MARGIN, picture.width),
                min(picture.height - bottom + MARGIN, picture.height),
            )
        )

    tiles = [cut(box) for box in panels]
    width = max(tile.width for tile in tiles)
    keys = [cut(box) for legend in figure.legends for box in _entries(legend, renderer)]
    rows = _in_rows(keys, width) + [[tile] for tile in tiles]
    for text in figure.texts:  # the line that names the data
        footer = cut(text.get_window_extent(renderer))
        footer.thumbnail((width, footer.height))
        rows.append([footer])
    return _pasted(rows)


def _panels(figure: Figure, renderer: RendererBase) -> list[Bbox]:
    """The box around each lettered panel, with the colour bars and strips that belong to it."""
    boxes = {ax: box for ax in figure.axes if (box := ax.get_tightbbox(renderer)) is not None}
    lettered = {ax: box for ax, box in boxes.items() if ax.get_title(loc="left")}
    if not lettered or any(map(_borrows_labels, lettered)):
        return []
    for ax in boxes.keys() - lettered.keys():
        owner = min(lettered, key=lambda panel, ax=ax: _distance(panel, ax))  # type: ignore[misc]
        lettered[owner] = Bbox.union([lettered[owner], boxes[ax]])
    return list(lettered.values())


def _borrows_labels(ax: Axes) -> bool:
    """Whether a panel's y axis is labelled only on its neighbour, so that the two cannot part."""
    labelled = any(label.get_text() for label in ax.get_yticklabels())
    return ax.axison and len(ax.get_yticks()) > 0 and not labelled


def _distance(panel: Axes, other: Axes) -> tuple[bool, float]:
    """A part with no letter belongs to the nearest panel that is above it or to its left."""
    across = other.bbox.x0 - panel.bbox.x0
    down = panel.bbox.y1 - other.bbox.y1
    return min(across, down) < -MARGIN, abs(across) + abs(down)


def _entries(legend: Legend, renderer: RendererBase) -> list[Bbox]:
    """The box around a legend's title, and around each of its marks with its text."""
    legend.draw(renderer)  # its entries still stand where the PDF had them
    title = legend.get_title()
    boxes = [title.get_window_extent(renderer)] if title.get_text() else []
    for text in legend.get_texts():
        box = text.get_window_extent(renderer)
        font = float(text.get_fontsize()) * legend.figure.dpi / 72
        mark = (legend.handlelength + legend.handletextpad) * font
        boxes.append(Bbox.from_extents(box.x0 - mark, box.y0, box.x1 + font, box.y1))
    return boxes


def _in_rows(tiles: list[Image.Image], width: int) -> list[list[Image.Image]]:
    rows: list[list[Image.Image]] = []
    for tile in tiles:
        if not rows or sum(each.width for each in rows[-1]) + tile.width > width:
            rows.append([])
        rows[-1].append(tile)
    return rows


def _pasted(rows: list[list[Image.Image]]) -> bytes:
    widths = [sum(tile.width for tile in row) for row in rows]
    heights = [max(tile.height for tile in row) + MARGIN for row in rows]
    sheet = Image.new("RGB", (max(widths), sum(heights)), "white")
    top = 0
    for row, width, height in zip(rows, widths, heights, strict=True):
        left = (sheet.width - width) // 2
        for tile in row:
            sheet.paste(tile, (left, top))
            left += tile.width
        top += height
    png = BytesIO()
    reduced = sheet.quantize(COLOURS, Image.Quantize.FASTOCTREE)
    levels = reduced.getpalette() or []
    reduced.putpalette([WHITE if level >= NEARLY_WHITE else level for level in levels])
    reduced.save(png, "png")
    return png.getvalue()
