package migrate

import _ "embed" // for the defaults

// FirstDefaults is the file of defaults that a sweep would hold if the releases before there was such a file had
// written one. Those releases had equal defaults.
//
//go:embed defaults.json
var FirstDefaults []byte
