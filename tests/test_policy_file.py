import json
import os
import zipfile

import numpy as np
import pytest
from helpers import play

import lindley
from lindley import limits


@pytest.fixture
def saved(tmp_path):
    lindley.load("death-process").save(path := tmp_path / "policy.lindley")
    return path


def rewrite(path, header=lambda header: None, **replaced):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    header(content := json.loads(members["header.json"]))
    members |= {"header.json": json.dumps(content), **replaced}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)


@pytest.mark.parametrize(
    ("name", "least", "estimator"),
    [
        ("location-finding", 18.6, "annealed"),
        ("discounting", 5.1, "contrastive"),
        ("discounting-survey", 3.9, "contrastive"),
        ("death-process", 2.0, "contrastive"),
    ],
)
def test_a_bundled_policy_belongs_to_its_model_and_keeps_its_score(name, least, estimator):
    policy, model = lindley.load(name), getattr(lindley.models, name.replace("-", "_"))()
    assert policy.space == model.space
    score = lindley.evaluate(policy, model, estimator=estimator, samples=4096, rollouts=256)
    assert score.lower + 2 * score.error > least
    assert abs(score.lower - policy.score.lower) < 4 * score.error + score.upper - score.lower


def test_the_record_survives(saved):
    record = lindley.load(saved).record
    assert record == lindley.load("death-process").record
    assert {"method", "seed", "steps", "versions", "model", "score"} <= set(record)


def test_damage_anywhere_is_reported_or_harmless(saved):
    whole, generator = saved.read_bytes(), np.random.default_rng(0)
    designs, refused = play(lindley.load(saved), [20] * 4), 0
    for place in [*generator.integers(len(whole), size=100), *range(len(whole) - 300, len(whole))]:
        saved.write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        try:
            assert play(lindley.load(saved), [20] * 4) == designs
        except lindley.PolicyFileError:
            refused += 1
    assert refused > 150
    for length in (0, 10, len(whole) // 2, len(whole) - 1):
        saved.write_bytes(whole[:length])
        with pytest.raises(lindley.PolicyFileError, match="damaged"):
            lindley.load(saved)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda header: header.update(format=2), "newer lindley"),
        (lambda header: header.pop("scales"), "lacks 'scales'"),
        (lambda header: header["network"].update(kind="os.system"), "unknown kind"),
        (lambda header: header["network"].update(width=10**9), "width must be"),
        (lambda header: header["network"].update(width=7), "has shape"),
        (lambda header: header["estimator"]["quantiles"].pop(), "quantiles has shape"),
        (lambda header: header.update(trials=-1), "trials must be"),
    ],
)
def test_a_bad_header_is_named(saved, edit, message):
    rewrite(saved, edit)
    with pytest.raises(lindley.PolicyFileError, match=message):
        lindley.load(saved)


def test_nan_weights_are_named(saved):
    rewrite(saved, **{"weights/anchors": np.full(6, np.nan, "<f4").tobytes()})
    with pytest.raises(lindley.PolicyFileError, match="anchors holds NaN"):
        lindley.load(saved)


def test_an_oversized_file_is_refused_even_if_it_packs_small(saved):
    rewrite(saved, padding=bytes(limits.POLICY_BYTES))
    assert saved.stat().st_size < 2**20
    with pytest.raises(lindley.PolicyFileError, match="too large"):
        lindley.load(saved)


def test_a_missing_file_lists_the_bundled_policies():
    with pytest.raises(
        lindley.PolicyFileError, match="death-process, discounting, discounting-survey"
    ):
        lindley.load("discountng")


@pytest.mark.parametrize("failure", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_save_leaves_the_old_file_whole(saved, monkeypatch, failure):
    def fail(descriptor):
        raise failure

    before = saved.read_bytes()
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises((lindley.PolicyFileError, KeyboardInterrupt)):
        lindley.load("discounting").save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]
