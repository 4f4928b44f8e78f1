package thimble

import (
	"os"
	"testing"

	"github.com/thimble/thimble/internal/testenv"
	"github.com/thimble/thimble/tools"
)

// The files in testdata/stored are as users have them, from `thimble fetch --out` and `thimble index --out`.
// Never write them again: a new format adds files of its own.
func TestStoredFilesStillOpen(t *testing.T) {
	m := open(t, "testdata/stored/format1.thimble", WithIndexFile("testdata/stored/format1.index"), WithCacheDir(t.TempDir()))
	agent := testenv.Must(NewAgent(m, testenv.Must(tools.ParseList(testenv.Must(os.ReadFile("testdata/stored/tools.json")))), WithoutDate()))
	reply := testenv.Must(agent.Complete(t.Context(), "please lights on in the kitchen"))
	equal(t, "calls", callsOf(reply), `[{"name":"set_lights","arguments":{"room":"kitchen","state":"on"}}]`)
	equal(t, "tool tokens read", reply.Usage.PinnedTokens, 0)
}
