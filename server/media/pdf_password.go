package media

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/md5"
	"crypto/rc4"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/binary"
	"io"
	"slices"
	"strconv"
)

// NeedsPassword reports whether a PDF is certain to open only with a password.
// One that only restricts printing or copying opens with the empty password,
// which is what this tries (ISO 32000-2, 7.6.4).
func NeedsPassword(data *io.SectionReader) bool {
	trailer := lastDictionary(data, "/Encrypt", func(d dictionary) bool { return d["Encrypt"] != nil && d["Root"] != nil })
	if trailer == nil {
		return false
	}
	lock := lastDictionary(data, "/Standard", func(d dictionary) bool { return d["U"] != nil && d["O"] != nil })
	user := lock["U"]
	switch revision := lock.number("R"); {
	case revision >= 2 && revision <= 4 && len(user) >= 32 && len(lock["O"]) >= 32:
		return !bytes.HasPrefix(user, emptyPasswordRC4(lock, trailer["ID"]))
	case revision == 5 && len(user) >= 48:
		sum := sha256.Sum256(user[32:40])
		return !bytes.HasPrefix(user, sum[:])
	case revision == 6 && len(user) >= 48:
		return !bytes.HasPrefix(user, emptyPasswordAES(user[32:40]))
	}
	return false
}

// emptyPasswordRC4 returns how U begins if the user's password is empty, in revisions 2 to 4.
func emptyPasswordRC4(lock dictionary, id []byte) []byte {
	const padding = "\x28\xbf\x4e\x5e\x4e\x75\x8a\x41\x64\x00\x4e\x56\xff\xfa\x01\x08\x2e\x2e\x00\xb6\xd0\x68\x3e\x80\x2f\x0c\xa9\xfe\x64\x53\x69\x7a"
	revision := lock.number("R")
	seed := slices.Concat([]byte(padding), lock["O"][:32], binary.LittleEndian.AppendUint32(nil, uint32(lock.number("P"))), id)
	if revision == 4 && string(lock["EncryptMetadata"]) == "false" {
		seed = append(seed, 0xff, 0xff, 0xff, 0xff)
	}
	key, keyBytes, rounds, proof := md5.Sum(seed), int64(5), 1, []byte(padding)
	if revision > 2 {
		if keyBytes = min(max(lock.number("Length")/8, 5), 16); revision == 4 {
			keyBytes = 16
		}
		for range 50 {
			key = md5.Sum(key[:keyBytes])
		}
		sum := md5.Sum(append(proof, id...))
		rounds, proof = 20, sum[:]
	}
	for round := range rounds {
		varied := slices.Clone(key[:keyBytes])
		for i := range varied {
			varied[i] ^= byte(round)
		}
		stream, _ := rc4.NewCipher(varied) // the length is in range
		stream.XORKeyStream(proof, proof)
	}
	return proof
}

// emptyPasswordAES is the same for revision 6.
func emptyPasswordAES(salt []byte) []byte {
	first := sha256.Sum256(salt)
	key := first[:]
	for round := 1; ; round++ {
		block, _ := aes.NewCipher(key[:16]) // the length is right
		mixed := bytes.Repeat(key, 64)
		cipher.NewCBCEncrypter(block, key[16:32]).CryptBlocks(mixed, mixed)
		choice := 0
		for _, b := range mixed[:16] {
			choice += int(b)
		}
		hash := sha256.New()
		switch choice % 3 {
		case 1:
			hash = sha512.New384()
		case 2:
			hash = sha512.New()
		}
		hash.Write(mixed)
		if key = hash.Sum(nil); round >= 64 && int(mixed[len(mixed)-1]) <= round-32 {
			return key[:32]
		}
	}
}

// dictionary holds, for each key of a PDF dictionary, the first word or string of its value.
type dictionary map[string][]byte

func (d dictionary) number(key string) int64 {
	n, _ := strconv.ParseInt(string(d[key]), 10, 64)
	return n
}

// lastDictionary returns the last wanted dictionary among those that hold a
// name. It finds them by that name, as the ones about encryption are never compressed.
func lastDictionary(data *io.SectionReader, name string, wanted func(dictionary) bool) (found dictionary) {
	const block, reach, maxTries = 1 << 20, 2048, 10_000
	tries := 0
	for offset := int64(0); offset < data.Size(); offset += block {
		from := max(0, offset-reach)
		text := bytesAt(data, from, int(min(block+2*reach, data.Size()-from)))
		for at := 0; tries < maxTries; at++ {
			next := bytes.Index(text[at:], []byte(name))
			if next < 0 {
				break
			}
			at += next
			for open := at; open >= max(0, at-reach); open-- {
				if !bytes.HasPrefix(text[open:], []byte("<<")) {
					continue
				}
				tries++
				if d := parseDictionary(text[open:min(len(text), at+reach)]); wanted(d) {
					found = d
					break
				}
			}
		}
	}
	return found
}
