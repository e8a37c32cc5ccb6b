#!/bin/sh
# Set-up for the Makefile, from the project's root.
#   venv   make .venv with Python 3.11 or later
#   run    see to the system libraries that Qt needs
#   test   see to those, and to the programs that the tests drive
#   package   see to all those, and to what PyInstaller needs
# As root it installs what is missing; otherwise it prints the command that would. Messages go to standard error.
# Standard output gets one line, and only where Qt's libraries are still missing.
set -u

say() { printf '%s\n' "$*" >&2; }

# Each line: what to look for, then its package with apt, dnf, pacman and zypper.
QT_LIBRARIES='
libEGL.so.1 libegl1 mesa-libEGL libglvnd libglvnd
libGL.so.1 libgl1 mesa-libGL libglvnd libglvnd
libglib-2.0.so.0 libglib2.0-0 glib2 glib2 libglib-2_0-0
libdbus-1.so.3 libdbus-1-3 dbus-libs dbus libdbus-1-3
libfontconfig.so.1 libfontconfig1 fontconfig fontconfig fontconfig
libX11-xcb.so.1 libx11-xcb1 libX11-xcb libx11 libX11-xcb1
libxkbcommon-x11.so.0 libxkbcommon-x11-0 libxkbcommon-x11 libxkbcommon-x11 libxkbcommon-x11-0
libxcb-cursor.so.0 libxcb-cursor0 xcb-util-cursor xcb-util-cursor libxcb-cursor0
libxcb-icccm.so.4 libxcb-icccm4 xcb-util-wm xcb-util-wm libxcb-icccm4
libxcb-image.so.0 libxcb-image0 xcb-util-image xcb-util-image libxcb-image0
libxcb-keysyms.so.1 libxcb-keysyms1 xcb-util-keysyms xcb-util-keysyms libxcb-keysyms1
libxcb-randr.so.0 libxcb-randr0 libxcb libxcb libxcb-randr0
libxcb-render-util.so.0 libxcb-render-util0 xcb-util-renderutil xcb-util-renderutil libxcb-render-util0
libxcb-shape.so.0 libxcb-shape0 libxcb libxcb libxcb-shape0
libxcb-sync.so.1 libxcb-sync1 libxcb libxcb libxcb-sync1
libxcb-xfixes.so.0 libxcb-xfixes0 libxcb libxcb libxcb-xfixes0
'
FONT='a-font fonts-dejavu-core dejavu-sans-fonts ttf-dejavu dejavu-fonts'
TEST_PROGRAMS='
Xvfb xvfb xorg-x11-server-Xvfb xorg-server-xvfb xorg-x11-server-Xvfb
xdotool xdotool xdotool xdotool xdotool
soffice libreoffice-calc libreoffice-calc libreoffice-still libreoffice-calc
pdftotext poppler-utils poppler-utils poppler poppler-tools
objdump binutils binutils binutils binutils
git git git git git
'

if command -v apt-get >/dev/null; then
    FIELD=2 INSTALL='apt-get install -y --no-install-recommends'
elif command -v dnf >/dev/null; then
    FIELD=3 INSTALL='dnf install -y'
elif command -v pacman >/dev/null; then
    FIELD=4 INSTALL='pacman -S --needed --noconfirm'
elif command -v zypper >/dev/null; then
    FIELD=5 INSTALL='zypper install -y'
else
    FIELD=1 INSTALL=''
fi

# Prints the packages of the lines in $2 whose first word fails the test $1.
missing() {
    printf '%s\n' "$2" | while read -r line; do
        [ -z "$line" ] || "$1" "${line%% *}" || printf '%s\n' "$line" | cut -d' ' -f"$FIELD"
    done | sort -u | tr '\n' ' '
}

has_library() { PATH="$PATH:/sbin:/usr/sbin" ldconfig -p 2>/dev/null | grep -qF "$1"; }
has_font() { [ -n "$(find /usr/share/fonts /usr/local/share/fonts -name '*.[ot]t[fc]' 2>/dev/null | head -n 1)" ]; }
has_program() { command -v "$1" >/dev/null; }

install() {
    [ -n "$1" ] || return 0
    if [ -z "$INSTALL" ]; then
        say "Missing, and to be installed with your system's package manager: $1"
    elif [ "$(id -u)" = 0 ]; then
        say "Installing system packages: $1"
        [ "$FIELD" != 2 ] || apt-get update -qq >&2
        # shellcheck disable=SC2086
        DEBIAN_FRONTEND=noninteractive $INSTALL $1 >&2
    else
        say "System packages are missing. Install them with:"
        say "    sudo $INSTALL $1"
    fi
}

make_venv() {
    for python in "${PYTHON:-python3}" python3.13 python3.12 python3.11; do
        "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || continue
        if ! "$python" -c 'import ensurepip' 2>/dev/null; then
            install "$("$python" -c 'import sys; print("python%d.%d-venv" % sys.version_info[:2])')"
        fi
        say "Setting up .venv"
        exec "$python" -m venv .venv
    done
    say "Roofline needs Python 3.11 or later. Name one with: make PYTHON=/path/to/python"
    exit 1
}

[ "$1" != venv ] || make_venv

if [ "$(uname)" = Darwin ]; then
    if [ "$1" = test ] && ! has_program soffice && [ ! -d /Applications/LibreOffice.app ]; then
        say "LibreOffice is missing, so the tests that need it are skipped. Install it with:"
        say "    brew install --cask libreoffice"
    fi
    exit 0
fi

wanted=$(missing has_library "$QT_LIBRARIES")$(missing has_font "$FONT")
[ "$1" = run ] || wanted="$wanted$(missing has_program "$TEST_PROGRAMS")"
# Debian's own Python keeps its shared library, which PyInstaller needs, in a separate package.
if [ "$1" = package ] && [ "$FIELD" = 2 ] && [ "$(.venv/bin/python -c 'import sys; print(sys.base_prefix)')" = /usr ]; then
    library=$(.venv/bin/python -c 'import sys; print("libpython%d.%d" % sys.version_info[:2])')
    has_library "$library.so" || wanted="$wanted$library"
fi
install "$wanted"
# Where there is no ldconfig to ask, Qt is left to speak for itself.
! has_library libc.so || [ -z "$(missing has_library "$QT_LIBRARIES")" ] || echo "Qt's system libraries are missing"
