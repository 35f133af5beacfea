import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import maximum_flow

from c2f.stages.kernels.maxflow import DIRECTIONS, minimum_cut


def arcs(pull, links):
    """(from, to, capacity) of every arc. The source and the sink come after the pixels."""
    height, width = pull.shape
    source, sink = pull.size, pull.size + 1
    for (y, x), value in np.ndenumerate(pull):
        p = y * width + x
        yield (source, p, value) if value > 0 else (p, sink, -value)
        for d, (dx, dy) in enumerate(DIRECTIONS):
            if 0 <= x + dx < width and y + dy < height:
                yield p, p + dy * width + dx, links[d, y, x]
                yield p + dy * width + dx, p, links[d, y, x]


@pytest.mark.parametrize("seed", range(60))
def test_the_cut_is_worth_scipys_maximum_flow(seed):
    random = np.random.default_rng(seed)
    shape = (1, 1) if seed == 0 else random.integers(1, 28, 2)
    strength = random.choice([3, 30, 300])
    pull = random.integers(-strength, strength + 1, shape, np.int32)
    pull[random.random(shape) < 0.3] = 0
    links = random.integers(0, 20, (4, *shape), np.int32)
    links[random.random(links.shape) < random.random()] = 0
    tail, head, capacity = np.array(list(arcs(pull, links)), np.int32).T
    graph = coo_array((capacity, (tail, head)), shape=(pull.size + 2,) * 2).tocsr()

    side = np.append(minimum_cut(pull, links), [True, False])

    expected = maximum_flow(graph, pull.size, pull.size + 1).flow_value
    assert capacity[side[tail] & ~side[head]].sum() == expected


def test_the_cut_follows_the_weak_link():
    links = np.zeros((4, 1, 4), np.int32)
    links[0, 0] = 5, 5, 1, 0
    cut = minimum_cut(np.array([[9, 0, 0, -9]], np.int32), links)
    assert cut.tolist() == [[True, True, True, False]]
