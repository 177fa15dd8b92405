#!/bin/sh
# Adds the bundle that this script lies in to the user's application menu. Run it again if the bundle moves.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
share=${XDG_DATA_HOME:-$HOME/.local/share}
mkdir -p "$share/applications" "$share/icons/hicolor/scalable/apps"
cp "$here/icon.svg" "$share/icons/hicolor/scalable/apps/seamlight.svg"
{
    grep -v '^Exec=' "$here/seamlight.desktop"
    printf 'Exec="%s/seamlight" %%F\n' "$(printf %s "$here" | sed 's/\\/\\\\\\\\/g; s/["`$]/\\\\&/g; s/%/%%/g')"
} >"$share/applications/seamlight.desktop"
echo "Seamlight is in the application menu."
