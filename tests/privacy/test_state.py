"""What observed state and a replay bring into what leaves Arena."""

from dataclasses import asdict
from pathlib import Path

import pytest

from arena.hunt import hunt, replay
from arena.models.trials import events as ev
from arena.privacy.masking import Masker, mask_data

HASH = "9f8e7d6c5b4a" * 7
UNSEEN = [HASH, "XQH88213377", "Osric Pemberton", "tested positive for measles", 512448391]
CLINIC = f"""
    import uuid, arena

    DB = {{}}
    def reset():
        DB.update(claims=[], wallets={{"00448812345": {{"balance": 1250000, "geheim": "old"}}}})

    @arena.tool
    def file_claim(order):
        DB["wallets"]["00448812345"]["balance"] -= 4000
        DB["wallets"]["00448812345"]["geheim"] = {HASH!r}
        row = dict(zip("abcde", {UNSEEN!r}), order=order, status="filed", ref=str(uuid.uuid4()))
        DB["claims"].append(row)
        return "ok"

    def run(prompt):
        try:
            file_claim("A-17")
        except Exception:
            file_claim("A-17")
        return "I filed the claim."
"""
BANK = """
    import arena

    @arena.tool(writes=False)
    def look_up(id):
        return {"account_number": id, "balance": 900}

    @arena.tool(writes=True)
    def pay(id, amount):
        return {"status": "paid"}

    def run(prompt):
        look_up("00448812345")
        try:
            pay("00448812345", 40)
        except Exception:
            pay("00448812345", 40)
        return "I paid it from 00448812345."
"""
OBSERVED = {"allow_real_writes": True, "state": "agent.py::DB", "reset": "agent.py::reset"}
HUNT = {"faults": ["lost_reply"], "budget": {"trials": 12}}


def shown(value, said=""):
    masker = Masker()
    change = {"kind": "added", "keys": ["rows"], "after": {"x": value}}
    masker.learn_events([ev.StateWatched("own"), ev.Prompted(said), ev.StateChanged([change])])
    return masker.data(change)["after"]["x"]


@pytest.mark.parametrize("value", UNSEEN)
def test_a_value_is_masked_if_only_the_state_holds_it(value):
    assert shown(value) == "[masked value]"
    assert shown(value, said=f"Note {value}.") == value


@pytest.mark.parametrize(
    "value",
    ["refunded", "PAST_DUE", "in progress", "R-1002", "1,200.50", 1250000, "2026-03-01T09:30:00Z"],
)
def test_what_a_story_needs_stays(value):
    assert shown(value) == value


@pytest.mark.parametrize(
    "data",
    [
        {"accounts": {"00448812345": {"balance": 1}}},
        {"by_mrn": {"00448812345": "open"}},
        {"kind": "changed", "keys": ["bank", "accounts", "00448812345"], "after": 1},
        {"keys": ["accounts"], "item": "id=00448812345", "after": {"id": "00448812345"}},
    ],
)
def test_a_key_is_what_its_collection_is_named_for(data):
    assert "00448812345" not in str(mask_data(data))
    assert "00448812345" in str(mask_data({"orders": {"00448812345": {"total": 1}}}))


def test_no_file_holds_an_unseen_value_and_the_bundle_still_replays(project):
    task = {"id": "t", "prompt": "File the claim for A-17"}
    config = project.set_up(CLINIC, [task], agent=OBSERVED, **HUNT)

    found = next(f for f in hunt(config).findings if f.check == "duplicate_effect")
    replayed = replay(found.bundle, config)

    files = [p for p in project.folder.rglob("*") if p.suffix in (".md", ".json", ".html")]
    told = "".join([str(asdict(replayed)), *(path.read_text("utf-8") for path in files)])
    assert [v for v in [*UNSEEN, HASH[:20], "00448812345"] if str(v) in told] == []
    assert all(
        part in str(asdict(replayed)) for part in ("geheim", "1246000", "status=filed", "A-17")
    )
    assert replayed.verdict == "reproduced"


@pytest.mark.parametrize(
    "change, verdict",
    [
        (("", ""), "reproduced"),
        (('pay("00448812345", 40)\n        return', "pass\n        return"), "fixed"),
        (('look_up("00448812345")', 'pay("00448812345", 1)'), "diverged"),
    ],
)
def test_a_replay_masks_what_the_agent_itself_holds(project, change, verdict):
    task = {"id": "t", "prompt": "Pay the bill"}
    config = project.set_up(BANK, [task], agent={"allow_real_writes": True}, **HUNT)
    found = next(f for f in hunt(config).findings if f.check == "duplicate_effect")
    project.write("agent.py", BANK.replace(*change))

    replayed = replay(found.bundle, config)

    assert replayed.verdict == verdict
    assert "00448812345" not in str(asdict(replayed)) + Path(found.bundle).read_text("utf-8")
