"""The engine on toy graphs: what it computes, in which order, and what it does about damage."""

import os
import shutil
from collections import Counter
from dataclasses import replace

import dask.threaded
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from toys import CHAIN, Toy, any_toys, changed, expected, graph_of, run, stored

from c2f.pipeline.errors import DamagedClip
from c2f.pipeline.execution import execute as execution
from c2f.pipeline.execution.execute import execute, forecast, threads
from c2f.pipeline.execution.tasks import dask_graph
from c2f.pipeline.graph import Graph
from c2f.pipeline.plan import entry_of, make_plan
from c2f.pipeline.storage import recent
from c2f.pipeline.storage.store import Entry

seeded = settings(max_examples=25, deadline=None, derandomize=True, database=None)


def chunk_of(toys, frames, root, name, clip):
    return entry_of(graph_of(toys, frames), name, root).path / "data" / "c" / str(clip) / "0"


def flip_a_bit_unseen(chunk):
    """As a failing disk does: the file's time stays."""
    before, content = chunk.stat(), bytearray(chunk.read_bytes())
    content[len(content) // 2] ^= 1
    chunk.write_bytes(content)
    os.utime(chunk, ns=(before.st_atime_ns, before.st_mtime_ns))


@seeded
@given(any_toys(), st.integers(1, 130), st.data())
def test_any_series_of_edits_gives_what_no_cache_would(tmp_path_factory, toys, frames, data):
    root = tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(execution, "TASKS_AT_ONCE", data.draw(st.sampled_from([2, 5, 1000])))
        for _ in range(3):
            predicted = forecast(make_plan(graph_of(toys, frames), root))
            outcome, calls = run(toys, frames, root, workers=data.draw(st.integers(1, 3)))
            assert outcome.error is None
            assert stored(toys, frames, root) == expected(toys, frames)
            assert Counter(name for name, _ in calls) == Counter(
                {name: stage.computed for name, stage in predicted.items()}
            )
            assert run(toys, frames, root)[1] == []
            edit = data.draw(st.sampled_from([{"salt": 1}, {"strokes": (0,)}, {"strokes": (2,)}]))
            toys = changed(toys, data.draw(st.sampled_from(toys)).name, **edit)


@seeded
@given(any_toys(), st.integers(1, 300))
def test_the_walk_lists_every_clip_after_its_inputs(toys, frames):
    graph, seen = graph_of(toys, frames), set()
    for name, clip in graph.walk(graph.digests):
        assert set(graph.needs(name, clip)) <= seen
        seen.add((name, clip))
    assert len(seen) == sum(map(len, graph.digests.values()))


def test_an_edit_to_one_clip_computes_only_what_it_reaches(tmp_path):
    run(CHAIN, 180, tmp_path)
    outcome, calls = run(changed(CHAIN, "a", strokes=(2,)), 180, tmp_path)
    assert set(calls) == {("a", 2), *((name, clip) for name in "bc" for clip in (1, 2, 3))}
    assert (outcome.stages["c"].computed, outcome.stages["c"].cached) == (3, 3)


@seeded
@given(any_toys(), st.lists(st.integers(1, 160), min_size=2, max_size=4))
def test_any_series_of_lengths_gives_what_no_cache_would(tmp_path_factory, toys, lengths):
    root = tmp_path_factory.mktemp("cache")
    for frames in lengths:
        assert run(toys, frames, root)[0].error is None
        assert stored(toys, frames, root) == expected(toys, frames)


def test_a_node_that_skips_clips_gets_an_array_of_each_length(tmp_path):
    calls = []
    for frames in 60, 90:
        graph = Graph([replace(Toy("a").node(frames, calls), only={0})], frames)
        execute([make_plan(graph, tmp_path)], threads(1))
        assert entry_of(graph, "a", tmp_path).open("data").shape == (frames, 1)
    assert calls == [("a", 0)]


def test_a_wanted_clip_computes_only_its_inputs(tmp_path):
    _, calls = run(CHAIN, 180, tmp_path, wanted=[("c", 0)])
    assert set(calls) == {("a", 0), ("a", 1), ("b", 0), ("c", 0)}


def test_clips_that_another_run_has_made_since_planning_are_not_made_again(tmp_path):
    calls = []
    plan = make_plan(graph_of(CHAIN, 60, calls), tmp_path)
    run(CHAIN, 60, tmp_path)
    [outcome] = execute([plan], threads(1))
    assert (outcome.error, calls) == (None, [])


def test_lost_inputs_are_restored_and_their_outputs_kept(tmp_path):
    run(CHAIN, 60, tmp_path)
    shutil.rmtree(tmp_path / "a")
    assert sorted(run(CHAIN, 60, tmp_path)[1]) == [("a", 0), ("a", 1)]


def test_planning_writes_nothing(tmp_path):
    assert make_plan(graph_of(CHAIN, 60), tmp_path / "cache").steps["c"].missing == {0, 1}
    assert not any(tmp_path.iterdir())


def test_damage_that_the_plan_cannot_see_is_mended_on_reading(tmp_path, caplog):
    run(CHAIN, 120, tmp_path)
    for name, clip in ("a", 1), ("b", 1), ("b", 3):
        flip_a_bit_unseen(chunk_of(CHAIN, 120, tmp_path, name, clip))
    toys = changed(CHAIN, "c", salt=1)
    outcome, _ = run(toys, 120, tmp_path)
    assert outcome.error is None
    assert stored(toys, 120, tmp_path) == expected(toys, 120)
    assert [stage.computed for stage in outcome.stages.values()] == [1, 2, 4]
    assert caplog.text.count("restoring") == 3


def test_a_clip_that_is_damaged_again_is_an_error_and_no_endless_loop(tmp_path, monkeypatch):
    def read(entry, array, clip):
        raise DamagedClip(entry.stage, entry.key, clip)

    monkeypatch.setattr(recent, "RECENT_BYTES", 0)
    monkeypatch.setattr(Entry, "read", read)
    outcome, calls = run(CHAIN, 30, tmp_path)
    assert str(outcome.error) == "clip 0 of a is missing or damaged in the cache"
    assert calls.count(("a", 0)) == 2


def test_a_damaged_sibling_is_not_copied(tmp_path):
    run(CHAIN, 90, tmp_path)
    flip_a_bit_unseen(chunk_of(CHAIN, 90, tmp_path, "c", 2))
    toys = changed(CHAIN, "c", strokes=(0,))
    assert sorted(run(toys, 90, tmp_path)[1]) == [("c", 0), ("c", 2)]
    assert stored(toys, 90, tmp_path) == expected(toys, 90)


@pytest.mark.parametrize("at_once", [3, 1000])
@pytest.mark.parametrize("order", [1, -1])
def test_a_failing_plan_stops_early_and_stops_no_other(tmp_path, monkeypatch, at_once, order):
    monkeypatch.setattr(execution, "TASKS_AT_ONCE", at_once)
    calls, broken = [], changed(CHAIN, "c", salt=1, fails_at=1)
    graphs = [graph_of(broken, 600, calls), graph_of(CHAIN, 600)][::order]
    bad, good = execute([make_plan(graph, tmp_path) for graph in graphs], threads(1))[::order]
    assert (str(bad.error), good.error) == ("c failed", None)
    assert [call for call in calls if call[0] == "c"][-1] == ("c", 1)
    assert stored(CHAIN, 600, tmp_path) == expected(CHAIN, 600)


def test_plans_share_tasks_only_within_a_cache(tmp_path):
    calls = []
    roots = [tmp_path / "one", tmp_path / "one", tmp_path / "two"]
    execute([make_plan(graph_of(CHAIN, 30, calls), root) for root in roots], threads(2))
    assert set(Counter(calls).values()) == {2}
    assert all(stored(CHAIN, 30, root) == expected(CHAIN, 30) for root in roots)


def test_the_graph_runs_on_plain_dask(tmp_path):
    tasks = dask_graph([make_plan(graph_of(CHAIN, 70), tmp_path)])
    dask.threaded.get(tasks, list(tasks))
    assert stored(CHAIN, 70, tmp_path) == expected(CHAIN, 70)


@pytest.mark.parametrize("scan", [0, 1, -1])
def test_a_run_walks_along_the_video_so_that_few_chunks_are_read_back(tmp_path, monkeypatch, scan):
    toys = [
        Toy("frames"),
        Toy("flow", ("frames",), margin=1),
        Toy("tracks", ("frames", "flow"), margin=30),
        Toy("volume", ("frames", "flow")),
        Toy("summary", ("tracks", "volume"), scan=scan),
        Toy("cut", ("summary", "frames"), margin=2),
    ]
    clips, reads, read = 60, [], Entry.read
    monkeypatch.setattr(recent, "RECENT_BYTES", 24 * 30 * 8)
    monkeypatch.setattr(Entry, "read", lambda *where: reads.append(where) or read(*where))
    run(toys, clips * 30, tmp_path)
    # Without the recent chunks, each clip would read 19. A backward scan takes two more passes.
    assert len(reads) <= clips * (4 if scan < 0 else 0.2)
