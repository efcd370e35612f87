#!/bin/sh
# Photographs `gemdeck demo` in a real terminal, as docs/dashboard.png.
# On Debian it needs: kitty xvfb xauth libgl1-mesa-dri fonts-jetbrains-mono imagemagick pngquant
set -eu
cd "$(dirname "$0")/.."
[ "${1:-}" = inside ] || exec xvfb-run --auto-servernum --server-args='-screen 0 2400x1600x24' docs/screenshot.sh inside

kitty --config NONE -o background='#16161e' -o foreground='#d5d9ea' -o window_padding_width=14 \
  -o font_family='JetBrains Mono' -o font_size=14 \
  -o remember_window_size=no -o initial_window_width=140c -o initial_window_height=38c \
  bin/gemdeck demo 2>/dev/null &
terminal=$!
trap 'kill $terminal' EXIT
sleep 14 # until the agents have filled the screen
import -window root -trim +repage png:- | pngquant --nofs --strip - >docs/dashboard.png
