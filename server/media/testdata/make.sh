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

# Those that only ffmpeg reads.
encode -t 1 -c:a pcm_mulaw -f aiff tone.aifc
encode -t 1 -c:a pcm_mulaw tone.caf
encode -t 1 -c:a pcm_u8 -rf64 always -f wav tone.rf64
encode -b:a 24k tone.wma
encode -b:a 8k -c:a libopus tone.mka
film -c:v libx264 -c:a aac card.ts
film -c:v libtheora -c:a libopus card.ogv

# A location as Android, Apple and 3GP phones write it, and a route in a track as drones log it.
here=+12.3456+065.4321/
film -metadata location=$here located.mov
film -metadata location=$here -movflags use_metadata_tags+faststart located.mp4
film -metadata location=$here -c:v h263 -c:a aac located.3gp
encode -metadata location=$here -b:a 8k located.m4a
printf '1\n00:00:00,000 --> 00:00:01,000\nGPS %s\n' $here > route.srt
route() { encode -f lavfi -i smptebars=d=2:s=128x96:r=2 -i route.srt -c:s mov_text -pix_fmt yuv420p -b:a 8k "$@"; }
route route.mp4
route -movflags frag_keyframe+empty_moov route-fragmented.mp4
rm route.srt

# A PDF under each kind of encryption, with a password to open it and with only an owner's.
lock() {
  name=$1; shift
  qpdf --empty --allow-weak-crypto --object-streams=generate --encrypt secret owner "$@" -- "locked-$name.pdf"
  qpdf --empty --allow-weak-crypto --encrypt '' owner "$@" -- "restricted-$name.pdf"
}
lock r2 40
lock r3 128 --use-aes=n
lock r4 128 --use-aes=y --cleartext-metadata
lock r5 256 --force-R5
lock r6 256
