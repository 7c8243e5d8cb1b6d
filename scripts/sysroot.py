"""sysroot.py FOLDER PACKAGE: installs a conda-forge package where there is no conda program."""

import asyncio
import sys

import rattler  # type: ignore[import-not-found]


async def install(folder: str, package: str) -> None:
    records = await rattler.solve(
        ["conda-forge"], [package], virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, target_prefix=folder, show_progress=False)


asyncio.run(install(*sys.argv[1:]))
