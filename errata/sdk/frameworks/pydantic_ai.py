"""Pydantic AI, through a capability."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from pydantic_ai import BinaryContent, DeferredToolRequests, RunContext, ToolReturn
from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering
from pydantic_ai.exceptions import ApprovalRequired, CallDeferred, ToolFailed
from pydantic_ai.messages import ModelMessage

from errata.schemas.usage import usage
from errata.sdk.frameworks.run import Message, Run, ToolCall, followed_by, refusal
from errata.sdk.frameworks.spans import mark_current
from errata.sdk.running import Blocked
from errata.sdk.values import as_text

if TYPE_CHECKING:
    from errata.sdk.client import Errata

_ROLES = {"system-prompt": "system", "user-prompt": "user", "text": "assistant", "tool-call": "assistant"}


@dataclass
class ErrataCapability(AbstractCapability[Any]):
    client: "Errata"
    _run: Run = field(init=False, repr=False, compare=False)

    @classmethod
    def get_serialization_name(cls) -> None:
        """A client can't be written into an agent's spec."""

    def get_ordering(self) -> CapabilityOrdering:
        return CapabilityOrdering(position="innermost")

    async def for_run(self, ctx: RunContext[Any]) -> "ErrataCapability":
        own = ErrataCapability(self.client)
        own._run = Run(self.client, ctx.conversation_id, user_id=ctx.user_id)
        return own

    async def wrap_run(self, ctx: RunContext[Any], *, handler: Any) -> Any:
        mark_current("agent_run")
        asked = [] if ctx.prompt is None else [Message("user", _words(ctx.prompt))]
        self._run.opens_with(asked or list(_messages(ctx.messages)))
        answer = None
        try:
            result = await handler()
            answer = None if isinstance(result.output, DeferredToolRequests) else result.output
            return result
        finally:
            self._run.ends(answer)

    async def wrap_model_request(self, ctx: RunContext[Any], *, request_context: Any, handler: Any) -> Any:
        sent = request_context.messages
        instructions = [
            Message("system", m.instructions) for m in sent[-1:] if getattr(m, "instructions", "")
        ]
        call = self._run.asks_model([*instructions, *_messages(sent)], request_context.model.model_name)
        try:
            reply = await handler(request_context)
        except Exception as error:
            call.failed(error)
            raise
        used = usage(reply.usage.input_tokens, reply.usage.cache_read_tokens, reply.usage.output_tokens)
        call.replied(reply.text or "", used, reply.model_name)
        return reply

    async def wrap_tool_execute(
        self, ctx: RunContext[Any], *, call: Any, tool_def: Any, args: Any, handler: Any
    ) -> Any:
        gated = ToolCall(
            self._run,
            call.tool_name,
            call.args_as_dict(),
            pauses=(ApprovalRequired,),
            hand_overs=(CallDeferred,),
        )
        try:
            async with gated:
                result = await handler(args)
                whole = result if isinstance(result, ToolReturn) else ToolReturn(result)
                warning = gated.returned(whole.return_value)
        except Blocked as blocked:  # unlike ModelRetry, this never uses up the tool's retries
            raise ToolFailed(refusal(blocked)) from blocked
        return replace(whole, return_value=followed_by(whole.return_value, warning)) if warning else result


def _messages(history: Sequence[ModelMessage]) -> Iterator[Message]:
    for message in history:
        for part in message.parts:
            role = _ROLES.get(part.part_kind, "tool" if message.kind == "request" else "assistant")
            yield Message(role, _words(getattr(part, "content", "")))


def _words(content: Any) -> str:
    """Media are named, never kept."""
    if isinstance(content, list | tuple):
        return "\n".join(map(_words, content))
    return f"[{content.media_type}]" if isinstance(content, BinaryContent) else as_text(content)
