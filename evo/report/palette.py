"""The colours and dashes of plots and pages: colour-blind safe, and told apart in print."""

COLOURS = {  # Okabe and Ito's palette, and three greys
    "blue": "#0072B2",
    "orange": "#E69F00",
    "green": "#009E73",
    "red": "#D55E00",
    "purple": "#CC79A7",
    "sky": "#56B4E9",
    "black": "#222222",
    "grey": "#888888",
    "light": "#D9DCE0",
}
PALE = "#F7E9DE"  # a shape at level 0
SHADE = "#F1F2F4"
HEAT = ("#00224E", "#7C7B78", "#FEE838")  # a heat map's least, middle and most
DASHES = ((), (4, 2), (6, 2, 1, 2), (1, 2))  # strokes and gaps, in line widths


def line(index: int) -> tuple[str, tuple[int, ...]]:
    """The colour's name and the dashes of a chart's nth curve."""
    names = list(COLOURS)[:-1]
    return names[index % len(names)], DASHES[(index + index // len(names)) % len(DASHES)]
