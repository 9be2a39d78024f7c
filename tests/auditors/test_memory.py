"""The memory judge, with the real embedding model."""

import shutil
import subprocess
import sys
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import hf_hub_download

from errata.auditors import reviews
from errata.auditors.memory.casebook import PastCase
from errata.auditors.memory.embedder import Embedder, NoEmbedder
from errata.auditors.memory.regression import Regression
from errata.operations.pruning import prune
from errata.schemas.events.actions import Action
from errata.schemas.events.audit import JudgeRecord, Verdict
from errata.schemas.settings.audit import MemorySettings
from tests.support.audit_world import Scripted


@pytest.fixture
def embedded(embedder, monkeypatch):
    """The texts embedded so far, by the one model that all tests share."""
    texts = []

    class Shared:
        def embed(self, some):
            texts.extend(some)
            return embedder.embed(some)

    monkeypatch.setattr("errata.auditors.memory.embedder.Embedder", lambda settings: Shared())
    return texts


@pytest.fixture
def world(make_world, embedded):
    return make_world(memory=True)


def test_it_mends_the_first_night_and_embeds_each_text_once(world, embedded):
    world.add_day()
    world.audit()
    assert world.mistakes() == []
    assert "nearest settled cases" in world.automatic()[0].reason
    world.add_day(1)
    world.audit()
    tickets = [text for text in embedded if "#" in text]
    assert len(tickets) == len(set(tickets)) == 160


def test_each_of_many_interleaved_agents_is_fitted_once_for_its_verdicts(make_world, embedded, monkeypatch):
    world, fitted, fit = make_world(memory={"revisit_days": 0}), [], Regression.__init__
    monkeypatch.setattr(Regression, "__init__", lambda *given: fitted.append(fit(*given)))
    world.add(
        *(
            world.ticket(f"{agent}-{n}", f"text {n}", "ab"[n % 2], 0.9, day=n % 3 - 2)
            | {"agent": f"desk-{agent}"}
            for n in range(6)
            for agent in range(40)
        )
    )
    assert world.audit().verdicts == 240
    assert len(fitted) == 40
    assert sorted(embedded) == ["a", "b", *(f"text {n}" for n in range(6))]


def test_a_classifier_with_over_500_labels_is_judged(world):
    world.add(*(world.ticket(f"t{n}", f"part {n % 510}", f"bin-{n % 510}", 0.9) for n in range(700)))
    world.audit()
    assert len([verdict for verdict in world.events(Verdict) if verdict.judge == "memory"]) == 700


def test_texts_embedded_in_batches_come_back_in_order_and_nearly_as_alone(embedder):
    texts = [
        f"{'very ' * (n % 5)}{word} number {n}" for n, word in enumerate(["late", "broken", "refund"] * 90)
    ]
    together, alone = embedder.embed(texts)[::27], embedder.embed(texts[::27])
    assert (together @ alone.T).argmax(axis=1).tolist() == list(range(10))
    assert (together * alone).sum(axis=1).min() > 0.97


def test_it_earns_no_say_where_the_text_does_not_tell_the_label(world):
    codes = ["order " + "".join(letters) for letters in permutations("kqxzw", 4)][:90]
    world.add(*(world.ticket(f"t{n}", x, "abc"[n % 3], 0.95 if n % 4 else 0.3) for n, x in enumerate(codes)))
    world.audit()
    assert world.automatic() == []
    assert not world.events(JudgeRecord)[0].has_say


def test_leaving_a_case_out_equals_fitting_without_it():
    dice = np.random.default_rng(0)
    vectors = (dice.normal(size=(900, 16)) + 3).astype(np.float32)  # alike enough to strain float32
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    cases = [PastCase(f"text {n}", "abc"[n % 3], 0.9, False, f"a{n}", n) for n in range(897)]
    whole = Regression(cases, vectors[:897], "abc", vectors[897:])
    without = Regression(cases[1:], vectors[1:897], "abc", vectors[897:])
    left_out, fresh = (
        fitted.chances("a0", "text 0", fitted.similarities(vectors[0])) for fitted in (whole, without)
    )
    assert left_out == pytest.approx(fresh, abs=1e-3)


def test_models_get_a_similar_case_for_each_choice(world):
    world.add_day()
    judge = world.judge()
    world.audit(judge)
    case = next(case for case in judge.asked if case.id == "wrong-0-0")
    assert {example.answer for example in case.similar} == set(case.choices)
    assert case.similar[0].answer == world.truth[case.id]
    assert all(example.action_id.startswith("sure") for example in case.similar)


def test_a_bad_model_costs_none_of_the_memorys_fixes(world):
    world.add_day()
    world.audit(world.judge(0.5))
    assert world.mistakes() == []


def odd_ticket(world, action_id, day):
    return world.ticket(
        action_id, f"the {action_id} toaster caught fire", "billing", 0.3, truth="returns", day=day
    )


def test_a_decision_mends_similar_actions_of_earlier_days(world):
    world.add_day()
    world.add(odd_ticket(world, "red", 0), odd_ticket(world, "blue", 0))
    world.audit()
    world.answer("red")
    world.audit()
    assert world.mistakes() == []
    before = world.home.store.last_seq()
    world.audit()
    assert world.home.store.last_seq() == before


def test_feedback_that_came_before_its_action_is_learned_from(world):
    world.add({"feedback_on": "red", "agent": "desk", "expected": {"queue": "returns"}})
    world.audit()
    world.add_day()
    world.add(odd_ticket(world, "red", 0), odd_ticket(world, "blue", 0))
    world.audit()
    assert world.dossier("blue").verdict(0).evidence[0] == "red"


def test_an_undone_decision_is_forgotten(world):
    world.add_day()
    world.add(odd_ticket(world, "red", 0))
    world.answer("red")
    world.audit()
    reviews.undo(world.home, "red", "ada")
    world.add(odd_ticket(world, "blue", 1))
    world.audit()
    assert "red" not in world.dossier("blue").verdict(0).evidence


def test_what_people_taught_and_judges_earned_outlives_the_actions(world):
    world.add_day()
    world.add(odd_ticket(world, "red", 0))
    world.answer("red")
    world.audit(world.judge())
    for review in world.queue():
        world.answer(review.action_id)
    world.audit(world.judge())
    world.clock.advance(days=45)
    prune(world.home)
    assert world.events(Action) == []
    shutil.rmtree(world.home.path("audit"))
    world.add(odd_ticket(world, "blue", 45), world.ticket("other", "my parcel", "delivery", 0.99, day=45))
    world.audit(world.judge())
    assert world.dossier("blue").verdict(0).evidence[0] == "red"
    assert world.label("blue") == "returns"


def test_the_working_set_is_bounded_and_keeps_rare_labels(make_world, embedded):
    world = make_world(memory={"max_cases": 20})
    world.add(world.ticket("rare", "please delete all my data", "privacy", 0.99, day=-1))
    world.add_day()
    world.audit()
    embedded.clear()
    world.add(world.ticket("new", "erase my personal data", "login", 0.4, day=1))
    world.audit()
    assert world.dossier("new").verdict(0).evidence == ["rare"]
    assert not [text for text in embedded if "#" in text]


def test_other_actions_get_peoples_decisions_as_similar_cases(world):
    def command(action_id, text):
        return {"action_id": action_id, "action_type": "shell", "input": {"command": text}}

    world.add(command("first", "npm install left-pad"))
    reviews.resolve(world.home, "first", "ada", correct=False, comment="We use pnpm.")
    world.add(command("second", "npm install lodash"))
    judge = Scripted(lambda case: {"stance": "right"})
    world.audit(judge)
    similar = {case.id: [example.answer for example in case.similar] for case in judge.asked}
    assert similar == {"first": [], "second": ["wrong: We use pnpm."]}


def test_without_the_model_nothing_is_evaluated_until_a_folder_has_it(make_world, embedder, tmp_path):
    world = make_world(memory={"folder": tmp_path / "model"})
    world.add_day(sure=12, wrong=0, unsure=0)
    (problem,) = world.audit(world.judge()).problems
    assert "must hold tokenizer.json and model.onnx" in problem
    assert {verdict.outcome for verdict in world.events(Verdict) if verdict.tier == 0} == {"not_evaluated"}
    (tmp_path / "model").mkdir()
    for name in ("tokenizer.json", "onnx/model_quantized.onnx"):
        cached = hf_hub_download(MemorySettings().model, name, local_files_only=True)
        shutil.copy(cached, tmp_path / "model" / Path(name).name)
    assert world.audit(world.judge()).verdicts == 12


def test_a_broken_model_names_the_cure(tmp_path):
    for name in ("tokenizer.json", "model.onnx"):
        (tmp_path / name).write_text("cut short")
    with pytest.raises(NoEmbedder, match=r"Can't load.*audit\.memory\.folder"):
        Embedder(MemorySettings(folder=tmp_path))


def test_the_models_runtime_leaves_no_id_of_this_machine_to_report(tmp_path):
    for name in ("tokenizer.json", "model.onnx"):
        (tmp_path / name).touch()
    program = """from errata.auditors.memory.embedder import Embedder, MemorySettings
Embedder(MemorySettings(folder="."))"""
    user = tmp_path / "user"
    user.mkdir()
    ended = subprocess.run(
        [sys.executable, "-c", program], env={"HOME": user}, capture_output=True, text=True
    )
    assert "Can't load the embedder" in ended.stderr
    assert not list(user.iterdir())


def test_a_failed_download_names_the_cure(monkeypatch):
    def offline(*_, **__):
        raise ConnectionError

    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    with pytest.raises(NoEmbedder, match=r"Can't download.*audit\.memory\.folder"):
        Embedder(MemorySettings())


def test_near_identical_texts_with_no_majority_correct_nothing(world):
    world.add_day(wrong=0)
    labels = ["billing", "delivery", "login", "returns"] * 3
    world.add(*(world.ticket(f"o{n}", f"Online order {4400 + n * 37}", x, 0.5) for n, x in enumerate(labels)))
    world.answer("o0")
    world.audit()
    assert world.automatic() == []


@pytest.mark.parametrize("text", ["see attachment", "", "order 44{}1"])
@pytest.mark.parametrize("confidences", [[0.5] * 8, [0.95] * 4 + [0.45] * 4])
def test_words_that_have_had_every_label_correct_nothing(world, text, confidences):
    world.add_day()
    answers = zip(["billing", "delivery", "login", "returns"] * 2, confidences, strict=True)
    world.add(*(world.ticket(f"o{n}", text.format(n), *answer) for n, answer in enumerate(answers)))
    world.audit()
    assert world.mistakes() == []
    assert world.dossier("o5").verdict(0).outcome == "unsure"


def test_one_odd_answer_does_not_outvote_the_others_to_the_same_text(world):
    world.add_day()
    text = "my toaster caught fire"
    world.add(*(world.ticket(f"o{n}", text, "returns", 0.8) for n in range(9)))
    world.add(world.ticket("odd", text, "login", 0.85))
    world.audit()
    assert world.dossier("o0").verdict(0).label == "returns"


def test_an_action_is_not_judged_again_once_it_is_two_weeks_old(world):
    world.add_day(wrong=0)
    world.add(odd_ticket(world, "red", 0), odd_ticket(world, "blue", 0))
    world.audit()
    world.clock.advance(days=20)
    world.add_day(20, wrong=0)
    world.answer("red")
    world.audit()
    assert world.mistakes() == ["blue"]
