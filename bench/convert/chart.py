"""The chart of docs/performance.md."""

from pathlib import Path

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure


def draw(path: Path, bars: dict[str, tuple[float, float, str]], machine: str) -> None:
    """For each path, draw our rate and that of the fastest peer, which is named."""
    ours, theirs, peers = zip(*bars.values(), strict=True)
    places = np.arange(len(bars))
    figure = Figure(figsize=(8, 1.2 + 0.34 * len(bars)), layout="constrained")
    axes = figure.add_subplot(xlabel="Gelem/s", title=f"In cache, on one thread\n{machine}")
    our_bars = axes.barh(places - 0.2, ours, 0.4, label="narrowfp", color="#1f6fb2")
    their_bars = axes.barh(places + 0.2, theirs, 0.4, label="fastest peer", color="#b9bec4")
    ratios = [f"{a / b:.1f}x" for a, b in zip(ours, theirs, strict=True)]
    axes.bar_label(our_bars, ratios, padding=3, fontsize=8)
    axes.bar_label(their_bars, peers, padding=3, fontsize=7, color="#555555")
    axes.set_yticks(places, list(bars))
    axes.set_ylim(len(bars) - 0.4, -0.6)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower right", frameon=False)
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "narrowfp"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
