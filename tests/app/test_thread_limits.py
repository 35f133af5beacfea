"""A run limits the libraries' threads, and gives the host process its own limits back."""

import json
import os
import subprocess
import sys

HOST = """
import json, os, threading
import cv2, numpy, threadpoolctl
import c2f, probe

def run(out):
    workflow = c2f.Workflow.load().with_stage("most", probe.most)
    return c2f.run("disc.mp4", workflow, out=out, until="most", workers=2)

cv2.setNumThreads(3)
before, results = probe.limits(), [run("first")]
after_one = probe.limits()
others = [threading.Thread(target=lambda o=out: results.append(run(o))) for out in "ab"]
[thread.start() for thread in others], [thread.join() for thread in others]
during = [int(result.array("most")[:].max()) for result in results]
print(json.dumps([before, during, after_one, probe.limits()]))
"""
PROBE = """
import os
import cv2, numpy, threadpoolctl

def limits():
    libraries = {each["filepath"]: each["num_threads"] for each in threadpoolctl.threadpool_info()}
    variables = {name: value for name, value in os.environ.items() if name.endswith("_THREADS")}
    return {"opencv": cv2.getNumThreads(), "libraries": libraries, "variables": variables}

def most(frames):
    import sklearn.cluster  # This loads OpenMP and another BLAS, in the middle of the run.

    now = limits()
    return numpy.full(len(frames), max(now["opencv"], *now["libraries"].values()))
"""


def test_a_run_uses_one_thread_a_task_and_puts_the_limits_back(video, tmp_path):
    (tmp_path / "probe.py").write_text(PROBE, encoding="utf-8")
    env = {name: value for name, value in os.environ.items() if not name.endswith("_THREADS")}
    env |= {"OMP_NUM_THREADS": "2", "PYTHONPATH": str(tmp_path)}
    command = [sys.executable, "-c", HOST]
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, check=True)
    before, during, *after = json.loads(done.stdout)
    assert during == [1, 1, 1]
    for limits in after:
        assert (limits["opencv"], limits["variables"]) == (3, {"OMP_NUM_THREADS": "2"})
        assert limits["libraries"].keys() > before["libraries"].keys()
        assert limits["libraries"] == dict.fromkeys(limits["libraries"], 2) | before["libraries"]
