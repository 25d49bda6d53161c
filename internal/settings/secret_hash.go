package settings

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"sync"

	"golang.org/x/crypto/argon2"
)

// The Argon2id parameters are part of the format of stored hashes.
const (
	argonIterations = 2
	argonMemoryKiB  = 19 << 10
	argonKeyLength  = 32
)

// SecretHash identifies the applied value of a secret without revealing it.
type SecretHash struct {
	// Salt is shared by the secrets of one apply, so that a password used by a whole fleet costs one Argon2id computation.
	Salt string `json:"salt,omitzero"`
	// Nonce is unique, so that equal secrets have different digests.
	Nonce  string `json:"nonce,omitzero"`
	Digest []byte `json:"digest,omitzero"`
	// IsFromRefresh is true if the value was read from the target, because no apply had recorded a hash.
	IsFromRefresh bool `json:"is_from_refresh,omitzero"`
	// IsMasked is true, with no Digest, if the target returned another text than it was sent, in a form that IsMask does not detect.
	IsMasked bool `json:"is_masked,omitzero"`
	// IsReturnedEmpty is true if that text was empty or null.
	IsReturnedEmpty bool `json:"is_returned_empty,omitzero"`
}

var (
	getProcessSalt = sync.OnceValue(rand.Text)
	// derivedKeys maps a salt and a value to a func() []byte that returns their Argon2id key.
	derivedKeys sync.Map
)

func hashSecret(value string) SecretHash {
	hash := SecretHash{Salt: getProcessSalt(), Nonce: rand.Text()}
	hash.Digest = hash.computeDigest(value)
	return hash
}

func (h SecretHash) matchesValue(value string) bool {
	return hmac.Equal(h.Digest, h.computeDigest(value))
}

func (h SecretHash) computeDigest(value string) []byte {
	deriveKey, _ := derivedKeys.LoadOrStore([2]string{h.Salt, value}, sync.OnceValue(func() []byte {
		return argon2.IDKey([]byte(value), []byte(h.Salt), argonIterations, argonMemoryKiB, 1, argonKeyLength)
	}))
	mac := hmac.New(sha256.New, deriveKey.(func() []byte)())
	mac.Write([]byte(h.Nonce))
	return mac.Sum(nil)
}

// hashAppliedSecret returns what to store for a secret that was just saved, and false if no drift check is possible.
func hashAppliedSecret(key, sent string, after Map) (SecretHash, bool) {
	returned, isPresent := after[key]
	switch {
	case !isPresent, IsMask(key, returned):
		return SecretHash{}, false
	case EqualValues(key, sent, returned):
		return hashSecret(returned), true
	default:
		return SecretHash{IsMasked: true, IsReturnedEmpty: returned == ""}, true
	}
}

func (r *Record) setSecretHash(key string, hash SecretHash) {
	if r.SecretHashes == nil {
		r.SecretHashes = map[string]SecretHash{}
	}
	r.SecretHashes[key] = hash
}

// ListUnverifiedSecretKeys returns, sorted, the secrets whose live value differs from config and was never recorded by an apply.
// Such a difference is either drift or a new value whose version was not raised.
func (r Record) ListUnverifiedSecretKeys(config Config) []string {
	var keys []string
	for key, value := range config.Secrets {
		hash := r.SecretHashes[key]
		isUnverified := hash.IsFromRefresh && r.isAppliedSecret(key) && !config.RotateSecrets
		if isUnverified && !hash.matchesValue(value) {
			keys = append(keys, key)
		}
	}
	return sortUnique(keys)
}
