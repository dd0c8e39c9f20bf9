package datasets

import (
	"fmt"
	"os"
	"slices"
)

// A set is a named table and the catalogue files it is made from.
type set struct {
	files []string
}

var sets = namedSets()

func namedSets() map[string]set {
	named := map[string]set{
		"decaf6/amazon":  {[]string{"office-decaf6/amazon_DeCAF_dslr_SURF.mat"}},
		"decaf6/dslr":    {[]string{"office-decaf6/dslr_decaf.mat"}},
		"decaf6/webcam":  {[]string{"office-decaf6/webcam_decaf.mat"}},
		"mnist":          {[]string{"mnist/t10k-images-idx3-ubyte.gz", "mnist/t10k-labels-idx1-ubyte.gz"}},
		"usps":           {[]string{"usps/zip.train.RData"}},
		"movielens":      {[]string{"movielens/u.data", "movielens/u.item"}},
		"faces":          {[]string{"olivetti/olivettifaces.mat"}},
		"cstr":           {[]string{"text/cstr.mat"}},
		"classic3":       {[]string{"text/classic3.mat"}},
		"snare-seq/atac": {[]string{"snare-seq/SNAREseq_atac_feat.npy", "snare-seq/SNAREseq_rna_types.txt"}},
		"snare-seq/rna":  {[]string{"snare-seq/SNAREseq_rna_feat.npy", "snare-seq/SNAREseq_rna_types.txt"}},
	}
	for _, features := range []string{"caffenet", "googlenet", "surf"} {
		for _, domain := range []string{"amazon", "caltech10", "dslr", "webcam"} {
			named[features+"/"+domain] = set{[]string{"office-" + features + "/" + domain + ".mat"}}
		}
	}
	for _, n := range []string{"2", "3", "4"} {
		named["breakfast/"+n] = set{[]string{"breakfast/00035-0000000" + n + ".soc"}}
	}
	return named
}

// Files returns the catalogue files behind the names, sorted and without
// repeats. A name is a table ("decaf6/amazon") or a catalogue file
// ("office-surf/dslr.mat"); any other name needs no catalogue file.
func (s *Store) Files(names ...string) []File {
	var wanted []string
	for _, name := range names {
		wanted = append(append(wanted, name), sets[name].files...)
	}
	slices.Sort(wanted)
	var files []File
	for _, name := range slices.Compact(wanted) {
		if f, ok := s.files[name]; ok {
			files = append(files, f)
		}
	}
	return files
}

// Digests returns the digest of every file behind the names, by file name.
// Catalogue files are neither read nor fetched; any other name is a user's own
// file, whose content is hashed.
func (s *Store) Digests(names ...string) (map[string]string, error) {
	digests := map[string]string{}
	for _, name := range names {
		files := s.Files(name)
		for _, f := range files {
			digests[f.Name] = f.Digest
		}
		if files == nil {
			content, err := os.ReadFile(name)
			if err != nil {
				return nil, fmt.Errorf("data set %q: %w", name, err)
			}
			digests[name] = sha256Digest(content)
		}
	}
	return digests, nil
}
