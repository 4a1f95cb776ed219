import os

import pytest

from tfidf_cli.runtime import limits
from tfidf_cli.runtime.workers import Workers


@pytest.mark.parametrize(
    ("own_group", "files", "cores"),
    [
        ("0::/", {"cpu.max": "250000 100000"}, 3),
        ("0::/", {"cpu.max": "max 100000"}, 64),
        ("0::/pod/app", {"pod/cpu.max": "50000 100000", "pod/app/cpu.max": "max 100000"}, 1),
        ("4:cpu,cpuacct:/docker/1", {"cpu/cpu.cfs_quota_us": "400000", "cpu/cpu.cfs_period_us": "100000"}, 4),
        ("4:cpu,cpuacct:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 64),
    ],
)
def test_a_containers_quota_limits_the_cores(save, monkeypatch, tmp_path, own_group, files, cores):
    for name, content in files.items():
        save(content + "\n", f"groups/{name}")
    monkeypatch.setattr(limits, "OWN_GROUPS", str(save(own_group + "\n", "own")))
    monkeypatch.setattr(limits, "GROUPS_FOLDER", str(tmp_path / "groups"))
    monkeypatch.setattr(limits, "_container_quotas", limits._container_quotas.__wrapped__)
    monkeypatch.setattr(os, "sched_getaffinity", lambda process: range(64), raising=False)
    assert limits.available_cores() == cores


def test_the_memory_limit_bounds_the_threads():
    assert [Workers(64, limit).jobs for limit in (10**6, 500 * 10**6, 10**11)] == [1, 4, 64]
