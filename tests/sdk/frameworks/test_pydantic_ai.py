from pydantic import BaseModel
from pydantic_ai import ApprovalRequired, BinaryContent, DeferredToolRequests, ModelRetry, RunContext

from tests.support.desks import PydanticAI

ORDER = {"order_id": "A-1042"}
LOOK, REFUND = ("get_order", ORDER), ("refund", ORDER)


def test_a_call_that_waits_for_approval_runs_once_approved(shop):
    def refund(ctx: RunContext, order_id: str) -> str:
        if not ctx.tool_call_approved:
            raise ApprovalRequired
        return shop.refund(order_id)

    agent = PydanticAI(shop.client, [shop.get_order, refund], [LOOK, REFUND, "Done."]).agent
    paused = agent.run_sync("Refund A-1042.", output_type=[str, DeferredToolRequests])
    assert not shop.done("message")
    approvals = paused.output.build_results(approve_all=True)
    agent.run_sync(message_history=paused.all_messages(), deferred_tool_results=approvals)
    assert (shop.refunded, len(shop.done("user_message"))) == (["A-1042"], 1)
    assert len({action.session_id for action in shop.done()}) == 1


def test_a_tool_that_asks_for_a_retry_has_failed(shop):
    def get_order(order_id: str) -> str:
        raise ModelRetry("No such order.")

    PydanticAI(shop.client, [get_order], [LOOK, "Sorry."]).ask("Find A-1042.")
    assert "No such order." in shop.done("tool_call")[0].error


def test_a_typed_answer_is_its_json_and_an_image_is_only_named(shop):
    class Verdict(BaseModel):
        refund: bool

    agent = PydanticAI(shop.client, [], [("final_result", {"refund": True})]).agent
    agent.run_sync(["It came broken.", BinaryContent(b"pixels", media_type="image/png")], output_type=Verdict)
    assert [action.input["text"] for action in shop.done() if action.action_type != "llm_call"] == [
        "It came broken.\n[image/png]",
        '{"refund":true}',
    ]
