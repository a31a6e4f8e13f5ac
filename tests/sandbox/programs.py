"""Where etcd, kube-apiserver, kubectl and kustomize come from: KUBEBUILDER_ASSETS, or conda-forge, once."""

import asyncio
import fcntl
import os
import shutil
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PACKAGES = {
    "etcd": "etcd >=3.4,<4",
    "kube-apiserver": "kubernetes-server >=1.34,<1.35",
    "kubectl": "kubernetes-client >=1.34,<1.35",
    "kustomize": "kustomize >=5,<6",
}


def find_program(name):
    assets = os.environ.get("KUBEBUILDER_ASSETS")
    if assets and (Path(assets) / name).is_file():
        return Path(assets, name).resolve()
    if assets and name not in ("kubectl", "kustomize"):
        raise RuntimeError(f"KUBEBUILDER_ASSETS is {assets}, which holds no {name}. Correct it, or unset it.")
    return installed_programs() / name


def cache_folder():
    cache = Path(os.environ.get("KUEUE_TEST_CACHE") or ROOT / ".cache").resolve()
    cache.mkdir(parents=True, exist_ok=True)
    return cache


def installed_programs():
    cache = cache_folder()
    prefix, wanted = cache / "programs", "\n".join(PACKAGES.values())
    stamp = prefix / "installed.txt"
    with (cache / "programs.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not stamp.is_file() or stamp.read_text() != wanted:
            print(f"Installing {', '.join(PACKAGES)} from conda-forge into {prefix}", file=sys.stderr)
            shutil.rmtree(prefix, ignore_errors=True)
            asyncio.run(_install(prefix, cache / "downloads"))
            shutil.rmtree(cache / "downloads", ignore_errors=True)
            stamp.write_text(wanted)
    return prefix / "bin"


async def _install(prefix, downloads):
    import rattler

    records = await rattler.solve(
        ["conda-forge"],
        list(PACKAGES.values()),
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=downloads / "packages", show_progress=False)


if __name__ == "__main__":
    for program in PACKAGES:
        find_program(program)
