import mmap
import multiprocessing
import os
import pickle
import threading
import time
from concurrent.futures import ProcessPoolExecutor

import pytest

import fstlm
from fstlm import workspace
from fstlm.text.tokenizers import Tokenizer


def saved(model, path):
    model.save(path)
    return path.read_bytes()


@pytest.mark.parametrize("smoothing", ["kneser-ney", "katz"])
def test_spilling_to_disk_gives_the_same_model(treebank, tmp_path, monkeypatch, smoothing):
    in_memory = fstlm.train(treebank["train"], 4, smoothing)
    monkeypatch.setattr(workspace, "_SHARE", 0)
    spilled = fstlm.train(treebank["train"], 4, smoothing, memory="500M")
    array = spilled.columns.logp[4]
    while not isinstance(array, memoryview):
        array = array.base
    assert isinstance(array.obj, mmap.mmap)
    assert saved(spilled, tmp_path / "a") == saved(in_memory, tmp_path / "b")


@pytest.mark.parametrize(("text", "size"), [("2G", 2 << 30), ("1.5 gb", 3 << 29), (10**9, 10**9)])
def test_sizes(text, size):
    assert workspace.parse_size(text) == size


@pytest.mark.parametrize("text", ["2", "lots", "-1G"])
def test_an_impossible_budget_is_refused(text):
    with pytest.raises(fstlm.FstlmError, match="such as 2G"):
        fstlm.train(["a"], memory=text)


def test_loaded_models_and_correctors_travel_by_path(treebank, tmp_path):
    built = fstlm.train(treebank["valid"])
    built.save(tmp_path / "m.fstlm")
    lm, corrector = fstlm.load(tmp_path / "m.fstlm"), fstlm.Corrector.english()
    corrector.add_words(["zorblat"])
    # The network is the corrector's own, and travels whole.
    assert len(pickle.dumps((lm, corrector))) - len(pickle.dumps(corrector.network)) < 2000
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        scores = [pool.submit(model.score, "the company") for model in (lm, built)]
        assert pool.submit(corrector.correct, "teh zorbalt").result() == "the zorblat"
        assert [score.result() for score in scores] == [built.score("the company")] * 2


def test_a_model_whose_file_was_replaced_does_not_travel(tmp_path):
    fstlm.train(["a b"]).save(tmp_path / "m.fstlm")
    parcel = pickle.dumps(fstlm.load(tmp_path / "m.fstlm"))
    fstlm.train(["c d"]).save(tmp_path / "m.fstlm")
    with pytest.raises(fstlm.FstlmError, match="has changed"):
        pickle.loads(parcel)


def test_an_unsaved_corrector_travels_whole():
    assert pickle.loads(pickle.dumps(fstlm.build(["red fox"]))).correct("rde fox") == "red fox"


@pytest.fixture(scope="module")
def client():
    distributed = pytest.importorskip("distributed")
    settings = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        distributed.LocalCluster(n_workers=2, **settings) as cluster,
        cluster.get_client() as client,
    ):
        yield client


@pytest.fixture
def files(treebank, tmp_path):
    paths = [tmp_path / f"part{i}.txt" for i in range(7)]
    for i, path in enumerate(paths):
        path.write_text("\n".join(treebank["train"][i * 2000 : (i + 1) * 2000] if i != 3 else []))
    return paths


def test_a_cluster_trains_scores_and_corrects_as_one_machine_does(client, files, tmp_path, cli):
    address = client.scheduler.address
    cli("train", *files, "--min-count", 2, "--scheduler", address, "-o", "cluster.fstlm")
    alone = fstlm.train(files, min_count=2)
    assert (tmp_path / "cluster.fstlm").read_bytes() == saved(alone, tmp_path / "alone.fstlm")
    assert fstlm.load(tmp_path / "alone.fstlm").perplexity(
        files, client=client
    ) == alone.perplexity(files)

    for path in files[:2]:
        path.write_text(f"Teh end of {path.name}\n")
    cli("correct", "--in-place", "--scheduler", address, *files[:2])
    assert [path.read_text() for path in files[:2]] == [f"The end of part{i}.txt\n" for i in (0, 1)]


def stalling(folder):
    """The class is local so that it travels by value: workers cannot import this file."""

    class Stalling(Tokenizer):
        """The ninth block that any worker reads, which is while counting, waits for its end."""

        def __init__(self, folder):
            self.folder = folder

        def spaced(self, text):
            with (self.folder / "calls").open("a") as calls:
                calls.write(f"{os.getpid()}\n")
            seen = (self.folder / "calls").read_text().split()
            if len(seen) > 8 and seen[8] == str(os.getpid()):
                time.sleep(60)
            return text

    return Stalling(folder)


def test_a_worker_that_is_ended_midway_changes_nothing(client, files, tmp_path):
    workers, ended = set(client.run(os.getpid).values()), []

    def end_the_stalled_worker():
        for _ in range(600):
            seen = (tmp_path / "calls").read_text().split() if (tmp_path / "calls").exists() else []
            if len(seen) > 8 and int(seen[8]) in workers:
                os.kill(int(seen[8]), 9)
                ended.append(seen[8])
                return
            time.sleep(0.1)

    watcher = threading.Thread(target=end_the_stalled_worker)
    watcher.start()
    model = fstlm.train(files, tokens=stalling(tmp_path), client=client)
    watcher.join()
    assert ended and saved(model, tmp_path / "a") == saved(fstlm.train(files), tmp_path / "b")


def test_a_budget_above_the_default_holds_in_nested_calls():
    with workspace.limited("900T"), workspace.limited(None):
        assert workspace.budget() == 900 << 40
