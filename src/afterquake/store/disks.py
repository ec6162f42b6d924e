"""Where a store may lie, and how SQLite is told of the place."""

import os
from functools import lru_cache
from pathlib import Path, PurePath
from urllib.parse import quote

import psutil

from afterquake.errors import InputError

NETWORK_FILE_SYSTEMS = {
    "afpfs", "afs", "ceph", "cifs", "davfs", "fuse.glusterfs", "fuse.rclone", "fuse.s3fs", "fuse.sshfs", "lustre",
    "nfs", "nfs4", "smb3", "smbfs", "webdav",
}  # fmt: skip


def read_only_uri(path: PurePath) -> str:
    """For an absolute path. SQLite refuses a host in a URI, which is where `as_uri` puts a share's server."""
    text = path.as_posix()
    return f"file://{'' if text.startswith('/') else '/'}{quote(os.fsencode(text), safe='/:')}?mode=ro"


def check_local(path: Path) -> None:
    """A write-ahead log needs shared memory and true locks (https://www.sqlite.org/wal.html)."""
    if is_on_network(path.resolve().parent):
        raise InputError(f"{path}: is on a network drive, where a store can be corrupted. Keep it on a local disk.")


@lru_cache(maxsize=16)
def is_on_network(folder: PurePath) -> bool:
    drive = folder.drive.upper()
    if drive.startswith("\\\\") and not drive.endswith(":"):  # \\server\share, but not \\?\C:
        return True
    mounts = [one for one in psutil.disk_partitions(all=True) if folder.is_relative_to(one.mountpoint)]
    # Of mounts at one place, the last hides the others.
    mount = max(reversed(mounts), key=lambda one: len(one.mountpoint), default=None)
    return mount is not None and (mount.fstype in NETWORK_FILE_SYSTEMS or "remote" in mount.opts.split(","))
