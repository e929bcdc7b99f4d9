"""The plot in docs/performance.md: each kernel's instructions and VGPRs, ours against LLVM's."""

import io
from typing import Any

import matplotlib
from matplotlib.figure import Figure


def plot(corpora: dict[str, dict[str, Any]]) -> str:
    """SVG text, from the `kernels` of compare.py's reports."""
    figure = Figure(figsize=(9, 4.2), layout="constrained")
    for place, (key, title) in enumerate([("instructions", "Instructions"), ("vgprs", "VGPRs")], start=1):
        axes = figure.add_subplot(1, 2, place, xscale="log", yscale="log", xlabel="LLVM 22", ylabel="wavesmith")
        for name, kernels in corpora.items():
            theirs, ours = ([kernel[side][key] for kernel in kernels.values()] for side in ("llvm", "wavesmith"))
            axes.scatter(theirs, ours, s=12, alpha=0.6, linewidths=0, label=name)
        low, high = axes.get_xlim()
        axes.plot([low, high], [low, high], color="grey", linewidth=0.8)
        axes.set_title(f"{title} in each kernel; below the line is better")
        axes.legend()
    text = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "wavesmith"}):
        figure.savefig(text, format="svg", metadata={"Date": None, "Creator": None})
    return text.getvalue()
