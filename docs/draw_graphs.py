"""Rewrites graphs.md from the designs themselves: python docs/draw_graphs.py"""

from pathlib import Path

from workup.agents.models.providers import load_model
from workup.graphs import DESIGNS

PAGE = Path(__file__).with_name("graphs.md")


def page() -> str:
    parts = ["# Graphs", "Drawn from the code by `python docs/draw_graphs.py`. A dotted edge is conditional."]
    for name, design in DESIGNS.items():
        graph = design().build(load_model("vllm/unused")).get_graph()
        diagram = graph.draw_mermaid(with_styles=False).replace("graph TD", "graph LR").expandtabs(4).strip()
        parts += [f"## `{name}`", design.__doc__ or "", f"```mermaid\n{diagram}\n```"]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
