from importlib.util import find_spec

import pytest

import c2f
from c2f.workflows.loading.weights import with_weights


@pytest.fixture(scope="session")
def sam_params():
    """The parameters of the real model. Asking for them skips a test without the sam extra."""
    if not find_spec("transformers"):
        pytest.skip("needs the sam extra")
    return with_weights(c2f.Workflow.load("best").stage("embed")).params
