#!/usr/bin/env bash
# Runs Windows Python under Wine, with these arguments, from the project's root. The first run sets up build/wine.
set -euo pipefail
home=$PWD/build/wine
export WINEPREFIX=$home/prefix WINEDEBUG=-all
# Microsoft's own C libraries come with Python. Nothing here needs .NET, a browser or menu entries.
export WINEDLLOVERRIDES='ucrtbase,msvcp140,msvcp140_1,msvcp140_2,vcruntime140,vcruntime140_1,mscms=n,b;mscoree,mshtml,winemenubuilder.exe='

set_up() {
    for program in wine x86_64-w64-mingw32-gcc micromamba; do
        command -v $program >/dev/null || { echo "$program is missing: see docs/packaging.md."; exit 1; }
    done
    echo "Setting up $home"
    rm -rf "$home"
    CONDA_OVERRIDE_WIN=10 micromamba create -y -q -p "$home/python" --platform win-64 -c conda-forge python=3.11
    # micromamba puts pip where Linux keeps it, and Wine would take lib for Lib.
    rm -rf "$home/python/lib" "$home/python/bin"
    .venv/bin/python -m pip install --quiet --disable-pip-version-check --no-compile --no-deps --only-binary=:all: \
        --platform win_amd64 --python-version 3.11 --target "$home/python/Lib/site-packages" -r packaging/constraints.txt pip
    x86_64-w64-mingw32-gcc -shared -o "$home/python/bcryptprimitives.dll" packaging/wine/stand_ins.c -ladvapi32
    for name in icuuc mscms; do cp "$home/python/bcryptprimitives.dll" "$home/python/$name.dll"; done
    wine winecfg -v win10
    # Liberation Sans has the widths of Arial. DejaVu has the signs that it lacks.
    find /usr/share/fonts \( -name 'LiberationSans-*.ttf' -o -name 'DejaVuSans*.ttf' \) \
        -exec cp {} "$WINEPREFIX/drive_c/windows/Fonts" \;
    touch "$home/ready"
}

[ "$home/ready" -nt packaging/constraints.txt ] || set_up >&2
# Python does not start under Wine unless its streams are pipes.
: | wine "$home/python/python.exe" "$@" 2>&1 | cat
