"""An entailment model reads each claim of an answer beside its evidence. It needs the `nli` extra."""

import threading
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from typing import Any

from errata.auditors.judge import Case, Opinion
from errata.processors.verification.grounding import Support, verify_answer
from errata.schemas.errors import ErrataError
from errata.schemas.settings.verification import EntailmentSettings
from errata.streams.home import Home

MAX_TOKENS = 512
TEMPERATURE = 3
"""Such models are nearly always 99% sure, which would drown out every other sign."""

_CURE = "Name a folder that holds it in verification.entailment.folder, or set enabled to false there"


def load_entailment(settings: EntailmentSettings) -> "EntailmentModel | None":
    """None without the extra. The model itself is loaded when the first answer needs it."""
    is_installed = find_spec("torch") and find_spec("transformers")
    return EntailmentModel(settings) if settings.enabled and is_installed else None


class EntailmentModel:
    def __init__(self, settings: EntailmentSettings) -> None:
        self.name = str(settings.folder or settings.model)
        self._loaded: tuple[Any, Any] | None = None
        self._lock = threading.Lock()

    def __call__(self, evidence: str, claim: str) -> Support:
        """Raises `ErrataError` if the model can't be had."""
        import torch

        with self._lock, torch.inference_mode():
            tokenizer, model = self._loaded = self._loaded or self._load()
            pair = tokenizer(evidence, claim, truncation=True, max_length=MAX_TOKENS, return_tensors="pt")
            chances = (model(**pair).logits[0].float() / TEMPERATURE).softmax(0).tolist()
        by_label = {label.lower(): chances[index] for index, label in model.config.id2label.items()}
        return Support(by_label["entailment"], by_label["contradiction"])

    def _load(self) -> tuple[Any, Any]:
        from transformers import AutoModelForSequenceClassification, AutoTokenizer, logging

        logging.disable_progress_bar()
        problem: Exception | None = None
        for cached in (True, False):  # once it is here, the network is never asked again
            try:
                tokenizer = AutoTokenizer.from_pretrained(self.name, local_files_only=cached)
                model = AutoModelForSequenceClassification.from_pretrained(
                    self.name, local_files_only=cached, use_safetensors=True
                )
            except Exception as error:  # the hub's own errors, the HTTP client's and the disk's
                problem = error
                continue
            if {"entailment", "contradiction"} <= {label.lower() for label in model.config.id2label.values()}:
                return tokenizer, model.eval()
            raise ErrataError(f"{self.name} is no entailment model: it lacks those labels.")
        cause = type(problem).__name__
        raise ErrataError(f"Can't load the entailment model {self.name} ({cause}). {_CURE}.") from problem


class EntailmentJudge:
    version = "entailment/1"

    def __init__(self, home: Home, entailment: EntailmentModel) -> None:
        self._home, self._entailment = home, entailment
        self.name = entailment.name

    def judge(self, cases: Sequence[Case]) -> Iterator[Opinion]:
        problem = None
        for case in cases:
            try:
                opinion = None if problem else self._opinion(case)
            except ErrataError as error:
                opinion, problem = None, str(error)
            yield opinion or Opinion(case.id, "not_evaluated", reason=problem or "The action is gone.")

    def _opinion(self, case: Case) -> Opinion | None:
        if not (action := self._home.store.action(case.action.action_id)):
            return None
        result = verify_answer(action, self._home.settings.verification, self._entailment)
        if result.findings:
            return Opinion(case.id, "wrong", result.hallucination_score, reason=result.findings[0].message)
        if not result.evaluated:
            return Opinion(case.id, "not_evaluated", reason=result.not_evaluated["unsupported_claim"])
        return Opinion(case.id, "right", 1 - result.hallucination_score)
