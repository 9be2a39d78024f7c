"""Checks of the embedder and of the judges' servers."""

import shutil
from collections.abc import Iterator
from contextlib import closing

from errata.auditors.judge import Case, Step
from errata.auditors.llm import ModelClient
from errata.auditors.llm.judge import LlmJudge
from errata.auditors.llm.tiers import installed_judge
from errata.auditors.memory.embedder import Embedder
from errata.operations.doctor.diagnosis import Diagnosis, fail, ok, skipped, warn
from errata.schemas.errors import ErrataError
from errata.schemas.settings.judges import ModelSettings, PanelSettings, TierSettings
from errata.streams.home import Home

JUDGE_TIMEOUT_S = 5
QUESTION_TIMEOUT_S = 60  # A local server may have to load its model first.
QUESTION = Case(
    "doctor",
    "classification",
    "doctor",
    Step("doctor", "routing"),
    text="I was charged twice for one order.",
    choices=("delivery", "billing"),
)


def check_embedder(home: Home) -> Iterator[Diagnosis]:
    from huggingface_hub import try_to_load_from_cache

    memory = home.settings.audit.memory

    def is_here(file: str) -> bool:
        return isinstance(try_to_load_from_cache(memory.model, file), str)

    if not memory.enabled:
        yield skipped("The memory judge is off.")
    elif memory.folder:
        Embedder(memory).embed(["a trial"])
        yield ok(f"The embedder in {memory.folder} works.")
    elif is_here("tokenizer.json") and any(map(is_here, ("onnx/model_quantized.onnx", "onnx/model.onnx"))):
        Embedder(memory).embed(["a trial"])
        yield ok(f"{memory.model} is downloaded, and works.")
    else:
        yield warn(
            f"{memory.model} is not downloaded yet.",
            "The first audit downloads it. With no network, copy it here and set audit.memory.folder.",
        )


def check_judges(home: Home) -> Iterator[Diagnosis]:
    judges = home.settings.judges
    tiers = {"tier1": judges.tier1, "tier2": judges.tier2, "gate": judges.gate}
    if not any(tiers.values()):
        yield skipped("No language model is set. ERRATA_JUDGE=http://host:8000/v1 adds one.")
    for name, tier in tiers.items():
        for diagnosis in _check_tier(tier) if tier else []:
            yield diagnosis._replace(found=f"{name}: {diagnosis.found}")
    for agent, settings in home.settings.audit.agents.items():
        if settings.policy and not settings.policy.is_file():
            yield fail(f"{settings.policy} is not a file.", f"Mend audit.agents.{agent}.policy.")


def _check_tier(tier: PanelSettings) -> Iterator[Diagnosis]:
    yield from map(_check_model, tier.members())
    if isinstance(tier, TierSettings) and tier.plugin:
        try:
            yield ok(f"{installed_judge(tier.plugin).name} is installed.")
        except ErrataError as error:
            yield fail(str(error))


def _check_model(model: ModelSettings) -> Diagnosis:
    if model.start:
        program = model.start.command[0]
        if shutil.which(program, path=model.start.env.get("PATH")):
            return ok(f"{program} will be started for {model.model} when there is work.")
        return fail(f"{program} is not installed.", "Install it, or give its path in start.command.")
    try:
        with _impatient(model, JUDGE_TIMEOUT_S) as client:
            served = client.served()
        with _impatient(model, QUESTION_TIMEOUT_S) as client:
            opinion = LlmJudge(client).opinion(QUESTION)
    except ErrataError as error:
        return fail(str(error))
    if opinion.stance == "not_evaluated":
        return fail(f"{served.model} gave no verdict on a trial question. {opinion.reason}")
    answered = f"{served.model} answered a trial question"
    answered += ", without token probabilities" * (opinion.confidence is None)
    if served.is_window_assumed:
        return warn(
            f"{answered}. The server states no window, so {served.window_tokens:,} tokens are assumed.",
            "Set window_tokens to what the model holds: a longer case is judged only in part.",
        )
    return ok(f"{answered}, and has a window of {served.window_tokens:,} tokens.")


def _impatient(model: ModelSettings, timeout_s: float) -> closing[ModelClient]:
    limits = {"timeout_s": min(model.timeout_s, timeout_s), "retries": 0}
    return closing(ModelClient(str(model.url), model.model_copy(update=limits)))
