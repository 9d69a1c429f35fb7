import pytest

from voxkiosk.hardware import swap

STOCK_PI = "cpuset cpu io pids"


@pytest.mark.parametrize(
    ("controllers", "area", "written_to", "exposed"),
    [
        (STOCK_PI, "/var/swap", "none", ["/var/swap"]),
        (STOCK_PI, r"/my\040swap", "none", ["/my swap"]),
        (STOCK_PI, "/dev/zram0", "none", []),
        (STOCK_PI, "/dev/zram0", "/dev/loop0", ["/dev/zram0"]),
        (STOCK_PI, None, "none", []),
        ("cpu memory pids", "/var/swap", "none", []),
    ],
)
def test_swap_is_exposed_if_it_reaches_a_disk_and_no_limit_holds(
    tmp_path, controllers, area, written_to, exposed
):
    files = {
        "proc/swaps": "Filename\tType\tSize\tUsed\tPriority\n"
        + (f"{area}  file\t9\t0\t-2\n" if area else ""),
        "sys/fs/cgroup/cgroup.controllers": f"{controllers}\n",
        "sys/block/zram0/backing_dev": f"{written_to}\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert swap.exposed(tmp_path) == exposed
