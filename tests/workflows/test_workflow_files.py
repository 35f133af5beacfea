"""Reading, checking and writing workflow files."""

import pytest

from c2f.workflows.errors import WorkflowError
from c2f.workflows.loading.document import BUILT_IN
from c2f.workflows.workflow import Workflow


@pytest.fixture
def load(tmp_path):
    def from_text(text, encoding="utf-8"):
        (tmp_path / "mine.toml").write_bytes(text.encode(encoding))
        return Workflow.load(tmp_path / "mine.toml")

    return from_text


@pytest.mark.parametrize(
    "text",
    [
        "[grabcut]\nsmoothness = 80",
        "\ufeff# café\r\n[grabcut]\r\nsmoothness = 80.0\r\n",
        'extends = "default"\ngrabcut.smoothness = 8e1',
        '"grabcut.smoothness" = 80',
        "grabcut = { smoothness = 80 }\n[graph]",
    ],
)
def test_variants_of_one_file(load, text):
    assert load(text).to_toml() == Workflow.load().set({"grabcut.smoothness": 80}).to_toml()


def test_an_empty_file_is_the_default(load):
    assert load("").to_toml() == Workflow.load().to_toml()


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_written_workflow_reads_back(load, name):
    workflow = Workflow.load(name).with_stage("flow", margin=3).set({"grabcut.smoothness": "7"})
    again = load(workflow.to_toml())
    assert again == workflow
    for stage, other in zip(again.stages.values(), workflow.stages.values(), strict=True):
        assert repr(stage.fingerprint(str)) == repr(other.fingerprint(str))
    assert list(again.stages) == list(workflow.stages)
    assert Workflow.load(name).stages["flow"].margin != 3


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[grabcut]\nsmothness = 1", "Did you mean 'grabcut.smoothness'"),
        ("[grabcat]\nsmoothness = 1", "Did you mean 'grabcut'"),
        ("[grabcut]\nsmoothness = 'high'", "cannot be 'high'"),
        ("[grabcut]\nsmoothness = inf", "cannot be inf"),
        ("[grabcut]\nsmoothness = true", "cannot be True"),
        ("[grabcut", "Not TOML"),
        ("extend = 'paper'", "Did you mean 'extends'"),
        ("extends = 'papr'", "Did you mean 'paper'"),
        ("extends = 3", "extends cannot be 3"),
        ("smoothness = 3", "Did you mean 'grabcut.smoothness'"),
        ("[grph.flow]\nmargin = 1", "Did you mean 'graph'"),
        ("[graph.flow]\nmargn = 1", "Did you mean 'graph.flow.margin'"),
        ("[graph.flow]\ninputs.frames = 'frams'", "Did you mean 'frames'"),
        ("[graph.flow]\ninputs.frams = 'frames'", "Did you mean 'frames'"),
        ("[graph.flow]\ninputs.frames = 'frames.tims'", "Did you mean 'times'"),
        ("[graph.flow]\ninputs.frames = 'masks'", "read each other"),
        ("[graph.flow]\nproduct = 'flwo'", "Did you mean 'flow'"),
        ("[graph.masks]\nproduct = 'array'", "must be 'masks'"),
        ("[graph.extra]\nmargin = 1", "graph.extra.function has no value"),
        ("[graph.extra]\nfunction = 'extra.py'", "module:function"),
        ("[graph.extra]\nfunction = 'nowhere:extra'", "Cannot import"),
        ("[graph.extra]\nfunction = 'random:random'", "Rename"),
        ("[graph.extra]\nfunction = 'c2f.stages.flow:flwo'", "Did you mean 'flow'"),
        ("[graph.'../up']\nfunction = 'c2f.stages.flow:flow'", "Cannot name"),
    ],
)
def test_a_mistake_is_named_with_its_file(load, text, expected):
    with pytest.raises(WorkflowError, match=r"mine\.toml: ") as raised:
        load(text)
    assert expected in str(raised.value)


def test_utf16_is_refused(load):
    with pytest.raises(WorkflowError, match="UTF-8"):
        load("[grabcut]", "utf-16")
