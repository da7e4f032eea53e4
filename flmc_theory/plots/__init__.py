"""Figures and the report, drawn from saved tables alone."""

from flmc_theory import lazy

# Loaded on first use: the terminal's summary needs no Matplotlib.
_MODULES = ("style", "summary")
_NAMES = {
    "style": (
        *("theme", "subplots", "figure_bytes", "save", "PAGE_WIDTH", "COLUMN_WIDTH"),
        *("COLORS", "MARKERS", "LINESTYLES", "SYMBOLS", "PALETTE"),
    ),
    "on_axes": ("plot_terms", "plot_distances", "plot_gibbs", "plot_ratios"),
    "figures": ("terms_figure", "distances_figure", "gibbs_figure", "caption"),
    "laws": ("plot_law", "marginals_figure"),
    "latex": ("verdict_table",),
    "report": ("render",),
}
_HOMES = {name: module for module, names in _NAMES.items() for name in names}
__all__ = [*_MODULES, *_HOMES]
__getattr__ = lazy.loader(__name__, _MODULES, _HOMES)


def __dir__() -> list[str]:
    return __all__
