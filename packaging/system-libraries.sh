#!/bin/sh
# Installs whichever of Qt's and OpenCV's system libraries are missing, plus any packages named as arguments.
# Debian and Ubuntu only. Without root it prints the command to run, and never asks for a password.
command -v dpkg-query >/dev/null || exit 0
missing=
for package in libegl1 libgl1 libfontconfig1 libdbus-1-3 libxkbcommon-x11-0 libx11-xcb1 libxcb-cursor0 \
    libxcb-icccm4 libxcb-image0 libxcb-keysyms1 libxcb-randr0 libxcb-render-util0 libxcb-shape0 \
    libxcb-xkb1 libsm6 fonts-dejavu-core "$@"; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing="$missing $package"
done
[ -n "$missing" ] || exit 0
if [ "$(id -u)" = 0 ]; then
    apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends $missing
else
    echo "Seamlight needs system packages. Run: sudo apt-get install$missing" >&2
fi
