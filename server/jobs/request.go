package jobs

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"hash"
	"io"
	"os"
	"reflect"
	"strings"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/files"
)

// request is what makes two paid calls the same, apart from the content of their inputs.
type request struct {
	digest string
	// secret encrypts the list of inputs, whose addresses may hold tokens. Only the same request derives it again.
	secret []byte
	// namesFile is set when the result goes to one path, where a second could only replace the first.
	namesFile bool
	// keepsFiles is set when the call may not overwrite.
	keepsFiles bool
	dryRun     bool
}

// identify digests a call's arguments, which are a struct with JSON names.
func (r *Runner) identify(c *call.Call, scope files.Scope, arguments any) (*request, error) {
	key, err := r.requestKey(c.Settings)
	if err != nil {
		return nil, err
	}
	d := digester{Hash: hmac.New(sha256.New, key), scope: scope}
	d.text(c.Tool)
	d.text(c.Caller.Project)
	d.fields(reflect.ValueOf(arguments))
	d.secret = d.Sum(nil)
	public := sha256.Sum256(d.secret)
	d.digest = hex.EncodeToString(public[:16])
	return &d.request, nil
}

func (r *Runner) requestKey(settings call.Settings) (key []byte, err error) {
	if settings.NoUsageLog {
		return r.unloggedKey, nil
	}
	r.mu.Lock()
	key = r.key
	r.mu.Unlock()
	if key == nil {
		if key, err = r.files.RequestKey(); err == nil {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.key = key
		}
	}
	return key, err
}

// A digester walks arguments instead of encoding them, since one may be a picture of 100 MB.
type digester struct {
	hash.Hash
	request
	scope files.Scope
}

func (d *digester) fields(arguments reflect.Value) {
	for i := range arguments.NumField() {
		field, value := arguments.Type().Field(i), arguments.Field(i)
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case value.IsZero(), name == "confirm_paid": // which changes nothing in the result
		case field.Anonymous && value.Kind() == reflect.Struct:
			d.fields(value)
		case !field.IsExported():
		case name == "dry_run":
			d.dryRun = true
		case name == "output_path" || name == "output_dir":
			path, _ := d.scope.Resolve(value.String()) // the call refuses one that does not resolve
			d.namesFile = d.namesFile || name == "output_path" && !namesFolder(value.String(), path)
			d.text(name + "=" + path)
		default:
			if overwrite, ok := value.Interface().(*bool); ok && name == "overwrite" {
				d.keepsFiles = !*overwrite
			}
			d.text(field.Name)
			d.value(value.Interface())
		}
	}
}

func (d *digester) value(value any) {
	switch value := value.(type) {
	case string:
		d.text(value)
	case []string:
		fmt.Fprint(d, len(value), "×")
		for _, item := range value {
			d.text(item)
		}
	default:
		_ = json.NewEncoder(d).Encode(value) // it was decoded from JSON
	}
}

func (d *digester) text(text string) {
	fmt.Fprint(d, len(text), ":")
	for len(text) > 0 {
		n := min(len(text), 32<<10)
		_, _ = io.WriteString(d, text[:n])
		text = text[n:]
	}
}

func namesFolder(typed, path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir() || os.IsPathSeparator(typed[len(typed)-1])
}

func (req *request) cipher() cipher.AEAD {
	block, _ := aes.NewCipher(req.secret) // the key has a right size
	sealer, _ := cipher.NewGCMWithRandomNonce(block)
	return sealer
}

func (req *request) seal(inputs files.Inputs) []byte {
	plain, _ := json.Marshal(inputs) // strings always encode
	return req.cipher().Seal(nil, nil, plain, nil)
}

func (req *request) unseal(sealed []byte) (inputs files.Inputs, err error) {
	plain, err := req.cipher().Open(nil, nil, sealed, nil)
	if err != nil {
		return inputs, err
	}
	err = json.Unmarshal(plain, &inputs)
	return inputs, err
}
