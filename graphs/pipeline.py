"""`pipeline`: the model reads the note, and tools do the rest."""

import json
from typing import Any, NotRequired

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langgraph.constants import END

from ..agents import extraction, retrieval, verification
from ..agents.prompts import ABSTAIN, json_in
from ..agents.recorder import finish_of, record_claim
from ..agents.tooling import use_tool
from ..agents.trajectory import Claim
from ..calculators import Calculator
from ..tools.toolbox import Toolbox
from .design import Design, Graph, State, Update, ending_of, new_graph


class PipelineState(State):
    candidates: NotRequired[list[Calculator]]
    calculator: Calculator
    claims: dict[str, Claim]
    repaired: NotRequired[bool]


class Pipeline(Design):
    """Retrieve the formula, extract its inputs with quotations, verify, repair, compute and cite."""

    name = "pipeline"

    def build(self, model: BaseChatModel) -> Graph:
        nodes = _Nodes(model, Toolbox())
        graph = new_graph(PipelineState).set_entry_point("retrieve")
        for node in (nodes.retrieve, nodes.choose, nodes.extract, nodes.verify, nodes.repair, nodes.compute):
            graph.add_node(node)
        graph.add_conditional_edges("retrieve", _after_retrieve, ["choose", "extract"])
        graph.add_conditional_edges("choose", _unless_over("extract"), ["extract", END])
        graph.add_conditional_edges("extract", _unless_over("verify"), ["verify", END])
        graph.add_conditional_edges("verify", _after_verify, ["repair", "compute"])
        graph.add_edge("repair", "verify")
        return graph.compile()


async def _after_retrieve(state: PipelineState) -> str:
    return "choose" if "candidates" in state else "extract"


def _unless_over(node: str) -> Any:
    async def route(state: PipelineState) -> str:
        return END if "reply" in state else node

    return route


async def _after_verify(state: PipelineState) -> str:
    return "repair" if _problems(state) and "repaired" not in state else "compute"


def _problems(state: PipelineState) -> dict[str, str]:
    return {name: claim.problem for name, claim in state["claims"].items() if claim.problem}


def _abstain(reason: str) -> Update:
    return {"reply": json.dumps({"reason": reason, "answer": ABSTAIN}, ensure_ascii=False)}


def _unusable(reply: AIMessage) -> Update:
    """The reply is dropped, so that no number in it is taken for the answer."""
    return {"reply": "", "ending": ending_of(finish_of(reply))}


class _Nodes:
    def __init__(self, model: BaseChatModel, toolbox: Toolbox) -> None:
        self.model, self.toolbox = model, toolbox

    async def retrieve(self, state: PipelineState) -> Update:
        candidates, named = await retrieval.retrieve(self.toolbox, state["turn"])
        return {"calculator": candidates[0]} if named else {"candidates": candidates}

    async def choose(self, state: PipelineState) -> Update:
        reply = await retrieval.choose(self.model, state["turn"], state.get("candidates", []))
        name = str((json_in(reply.text) or {}).get("calculator"))
        if name in self.toolbox.calculators:
            return {"calculator": self.toolbox.calculators[name]}
        return _abstain("No calculator fits the question.") if name == "none" else _unusable(reply)

    async def extract(self, state: PipelineState) -> Update:
        calculator = state["calculator"]
        reply = await extraction.extract(self.model, state["turn"], calculator.inputs)
        claims = extraction.claims_in(reply.text, calculator.inputs)
        return {"claims": claims} if claims else _unusable(reply)

    async def verify(self, state: PipelineState) -> Update:
        claims = dict(state["claims"])
        for name, claim in claims.items():
            if claim.node:
                continue
            item = state["calculator"].fields[name]
            claims[name] = claim = record_claim(verification.verify(claim, item, state["turn"]))
            if claim.problem and (mended := verification.mend(claim, item, state["turn"])):
                claims[name] = record_claim(mended)
        return {"claims": claims}

    async def repair(self, state: PipelineState) -> Update:
        calculator, problems = state["calculator"], _problems(state)
        inputs = [calculator.fields[name] for name in problems]
        reply = await extraction.extract(self.model, state["turn"], inputs, problems)
        return {
            "claims": state["claims"] | (extraction.claims_in(reply.text, inputs) or {}),
            "repaired": True,
        }

    async def compute(self, state: PipelineState) -> Update:
        """A claim that is still unverified counts as not given, and a missing input means abstaining."""
        calculator = state["calculator"]
        claims = [c for c in state["claims"].values() if c.value is not None and c.problem is None]
        inputs: Update = {claim.field: verification.given(claim) for claim in claims}
        call = await use_tool(
            self.toolbox.tools["calculate"], {"calculator": calculator.name, "inputs": inputs}
        )
        if call.error:
            return _abstain(call.error)
        result: Any = call.result
        texts = verification.sources(state["turn"])
        cited = {
            c.field: texts[at.source][at.start : at.end] for c in claims if (at := c.evidence) and c.value
        }
        reply = {"calculator": calculator.title, "evidence": cited, "answer": result["answer"]}
        return {"reply": json.dumps(reply, ensure_ascii=False)}
