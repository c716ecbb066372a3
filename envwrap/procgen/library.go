package procgen

// #cgo linux LDFLAGS: -ldl
// #include <stdlib.h>
// #include "libenv.h"
import "C"

import (
	"encoding/binary"
	"fmt"
	"unsafe"
)

// library is one loaded copy of Procgen's library.
type library struct{ c *C.library }

func openLibrary(path string) (*library, error) {
	name := C.CString(path)
	defer C.free(unsafe.Pointer(name))
	result := C.library_load(name)
	if result.library == nil {
		return nil, fmt.Errorf("cannot load Procgen, which needs the system's GLib and zlib (Debian: libglib2.0-0): %s", C.GoString(result.reason))
	}
	return &library{result.library}, nil
}

// option is one setting of a game, as the library's C interface takes it.
type option struct {
	name         string
	dtype, count int
	data         []byte
}

func textOption(name, value string) option {
	return option{name, C.OPTION_BYTES, len(value), []byte(value)}
}

func intOption(name string, value int32) option {
	return option{name, C.OPTION_INT32, 1, binary.NativeEndian.AppendUint32(nil, uint32(value))}
}

func boolOption(name string, value bool) option {
	if value {
		return textOption(name, "\x01")
	}
	return textOption(name, "\x00")
}

// instance is one game, in C memory.
type instance struct{ c *C.instance }

// newInstance makes a game. The first call loads the images under the option resource_root, and later ones ignore that.
func (l *library) newInstance(options []option) *instance {
	items := make([]C.libenv_option, len(options))
	for i, o := range options {
		for j := range len(o.name) {
			items[i].name[j] = C.char(o.name[j])
		}
		items[i].dtype, items[i].count, items[i].data = C.int(o.dtype), C.int(o.count), C.CBytes(o.data)
		defer C.free(items[i].data)
	}
	return &instance{C.instance_make(l.c, &items[0], C.int(len(items)))}
}

func (g *instance) level() int { return int(g.c.level) }

func (g *instance) frame() []byte { return unsafe.Slice((*byte)(&g.c.frame[0]), len(g.c.frame)) }

// step takes an action. The library starts the next episode by itself, so it reports an episode's end
// by marking the new frame as a first one.
func (g *instance) step(action int) (reward float64, ended, solved bool) {
	C.instance_step(g.c, C.int(action))
	return float64(g.c.reward), g.c.first != 0, g.c.solved != 0
}

func (g *instance) close() { C.instance_close(g.c) }
