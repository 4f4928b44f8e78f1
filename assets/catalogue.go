// Package assets knows the named models, downloads their files, and embeds what Thimble adds to smol.
package assets

import (
	"crypto/sha256"
	"encoding/hex"
)

// release is a model's files at one revision of a repository on the hub.
type release struct {
	name, repository, revision string
	files                      []file
	embedded                   string // hashes of what is added to the files
}

type file struct {
	name   string
	size   int64
	sha256 string
}

var catalogue = []release{
	{
		name: "smol", repository: "HuggingFaceTB/SmolLM2-135M-Instruct", revision: "12fd25f77366fa6b3b4b768ec3050bf629380bac",
		files: []file{
			{"config.json", 861, "8eb740e8bbe4cff95ea7b4588d17a2432deb16e8075bc5828ff7ba9be94d982a"},
			{"tokenizer.json", 2_104_556, "9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c"},
			{"model.safetensors", 269_060_552, "5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c"},
		},
		embedded: adapterHash + calibrationHash + HeadHash,
	},
	{
		name: "needle2", repository: "Cactus-Compute/needle2", revision: "32e9e3a93b205f786929697446ae669cf0a84579",
		files: []file{{"needle2.cact", 13_737_807, "b43aabfcaf1a6db6acf488076eab71d823c08697c7af4521fc1d174b60ede5ba"}},
	},
	{
		name: "needle3", repository: "Cactus-Compute/needle3", revision: "b274efcb211a9eef48c9a88da4b43bd569696a39",
		files: []file{{"needle3.cact", 35_335_380, "c9d915eca282ed42d1a09b143b592adb4cc6744ffe2d294adf5cfc5548170c38"}},
	},
}

func find(name string) *release {
	for i := range catalogue {
		if catalogue[i].name == name {
			return &catalogue[i]
		}
	}
	return nil
}

// Names returns the names of the models that can be fetched.
func Names() []string {
	names := make([]string, len(catalogue))
	for i, r := range catalogue {
		names[i] = r.name
	}
	return names
}

// Known reports whether name is one of [Names].
func Known(name string) bool { return find(name) != nil }

// Fingerprint returns 16 hex digits that change with any file of the named model, downloaded or embedded,
// or "" for an unknown name. It reads none of those files.
func Fingerprint(name string) string {
	r := find(name)
	if r == nil {
		return ""
	}
	hashes := r.embedded
	for _, f := range r.files {
		hashes += f.sha256
	}
	sum := sha256.Sum256([]byte(hashes))
	return hex.EncodeToString(sum[:8])
}
