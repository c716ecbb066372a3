package gym

import (
	"bytes"
	"testing"
)

func FuzzReply(f *testing.F) {
	f.Add([]byte("dqn1\x01\x00\x00\x00\x02\x00\x00\x00\x00\x00\x00\x00\x00\x00\xf0\x3fab"))
	f.Add([]byte("dqn1\x08\x00\x00\x00\xff\xff\xff\xff\x00\x00\x00\x00\x00\x00\x00\x00"))
	f.Add([]byte("dqn1\x10\x00\x00\x00\x02\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00ab"))
	f.Add([]byte("A.L.E: Arcade Learning Environment"))
	f.Fuzz(func(t *testing.T, data []byte) {
		var r reply
		if r.readOne(bytes.NewReader(data)) == nil && (!bytes.HasPrefix(data, []byte(magic)) || !bytes.HasPrefix(data[20:], r.step([]string{"success"}).Frame)) {
			t.Errorf("read %+v", r)
		}
	})
}
