#!/bin/sh
# Makes the files beside it: two seconds of a tone, and of a test card, in each format that the models read.
set -e
encode() { ffmpeg -v error -y -f lavfi -i sine=d=2:r=8000 "$@"; }
for format in mp3 ogg flac aac m4a; do encode "tone.$format"; done
encode -b:a 8k -write_id3v2 1 -metadata title=Tone tagged.aac
encode -c:a pcm_u8 tone.wav
encode -ar 4000 -c:a pcm_s8 tone.aiff
encode -b:a 8k tone.opus
encode -b:a 8k tone.webm
encode -b:a 8k tone.mp4
film() { encode -f lavfi -i smptebars=d=2:s=128x96:r=2 -pix_fmt yuv420p -b:a 8k "$@"; }
for format in mp4 mov webm avi; do film "card.$format"; done
film -c:v h263 -c:a aac card.3gp
film -c:a aac card.flv
film -an card.wmv
film -an -r 24 -g 48 card.mpeg
film -movflags frag_keyframe+empty_moov fragmented.mp4
film card.mkv
