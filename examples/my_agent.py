"""An agent of your own: workup run medcalc --design examples/my_agent.py:design ..."""

from langchain_core.tools import tool
from langgraph.graph import MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

from workup.agents.tooling import langchain_tools


@tool
def normal_range(test: str) -> str:
    """Give the normal adult range of a blood test."""
    return {"sodium": "135 to 145 mEq/L", "albumin": "3.5 to 5 g/dL"}.get(test.lower(), "not known")


def design(model):
    tools = [*langchain_tools("search_formulas", "calculate"), normal_range]
    with_tools = model.bind_tools(tools)

    async def think(state: MessagesState):
        return {"messages": [await with_tools.ainvoke(state["messages"])]}

    graph = StateGraph(MessagesState)
    graph.add_node(think)
    graph.add_node("tools", ToolNode(tools))
    graph.set_entry_point("think")
    graph.add_conditional_edges("think", tools_condition)
    graph.add_edge("tools", "think")
    return graph.compile()
