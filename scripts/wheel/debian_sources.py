"""Debian's source packages, through an apt that checks their signatures and leaves the system's lists alone."""

import re
from pathlib import Path

from packages import DEBIAN_SUITE
from tools import run

KEYS = "/usr/share/keyrings/debian-archive-keyring.gpg"
PLACES = {"Etc::SourceList": "sources.list", "Etc::SourceParts": "none", "State::Lists": "lists", "Cache": "."}


class DebianSources:
    def __init__(self, folder: Path, mirror: str, security_mirror: str) -> None:
        (folder / "lists/partial").mkdir(parents=True, exist_ok=True)
        suites = f"{mirror} {DEBIAN_SUITE}", f"{security_mirror} {DEBIAN_SUITE}-security"
        (folder / "sources.list").write_text("".join(f"deb-src [signed-by={KEYS}] {suite} main\n" for suite in suites))
        self._apt = ["apt-get", *(f"-oDir::{key}={folder / place}" for key, place in PLACES.items())]
        run(*self._apt, "update", "--error-on=any")

    def version(self, name: str) -> str:
        """The newest."""
        files = run(*self._apt, "source", "--only-source", "--print-uris", name)
        [version] = re.findall(rf" {re.escape(name)}_(\S+)\.dsc ", files)
        return str(version)

    def fetch(self, name: str, folder: Path) -> Path:
        """Gives the unpacked tree, with Debian's patches."""
        folder.mkdir()
        run(*self._apt, "source", "--only-source", name, folder=folder)
        [changelog] = folder.glob("*/debian/changelog")
        return changelog.parent.parent
