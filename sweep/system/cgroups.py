"""What Linux's control groups say about this process's memory. Other systems say nothing.

Like the supervisor, this module is sent to the workers by value, and imports only the standard
library.
"""

from pathlib import Path, PurePosixPath

ROOT = Path("/")


def memory_limits() -> list[int]:
    """In bytes. A group's limit binds all groups within it: Slurm sets it on the job's group."""
    texts = [_read(file).strip() for file in _files("memory.limit_in_bytes", "memory.max")]
    return [int(text) for text in texts if text.isdigit()]


class OomKills:
    """Counts the processes that the kernel has ended for lack of memory.

    It counts in this process's group, or on the whole machine if the group keeps no count.
    """

    def __init__(self) -> None:
        files = [*_files("memory.oom_control", "memory.events"), ROOT / "proc/vmstat"]
        self._file = files[0]

    def count(self) -> int:
        for line in _read(self._file).splitlines():
            if line.startswith("oom_kill "):
                return int(line.split()[1])
        return 0


def _files(name_in_v1: str, name_in_v2: str) -> list[Path]:
    """The files of that name in this process's group and those around it, innermost first.

    A container may have its own group mounted as the root, so the inner folders need not exist.
    """
    files = []
    for line in _read(ROOT / "proc/self/cgroup").splitlines():
        _, controllers, path = line.split(":", 2)
        if "memory" in controllers.split(","):
            mount, name = ROOT / "sys/fs/cgroup" / controllers, name_in_v1
        elif not controllers:
            mount, name = ROOT / "sys/fs/cgroup", name_in_v2
        else:
            continue
        group = PurePosixPath(path.lstrip("/"))
        files += [mount / folder / name for folder in (group, *group.parents)]
    return [file for file in files if _read(file)]


def _read(file: Path) -> str:
    try:
        return file.read_text(errors="surrogateescape")
    except OSError:
        return ""
