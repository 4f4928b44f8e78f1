// Command bench times Thimble and its peers in one run, and prints the tables of docs/speed.md.
// Run it from the module's folder, on a machine that is doing nothing else.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
)

func main() {
	log.SetFlags(0)
	shared := flag.String("shared", "../shared", "the `folder` with peers/, reference/ and data/")
	rounds := flag.Int("rounds", 2, "times to alternate between the engines; the best of each counts")
	chart := flag.String("chart", "", "also draw the rates into this SVG `file`")
	flag.Parse()
	if err := compare(*shared, max(*rounds, 1), *chart); err != nil {
		log.Fatal(err)
	}
}

// contest is one model on every engine.
type contest struct {
	title   string
	entries []*entry // the first is the peer that ratios refer to
}

type entry struct {
	title   string
	ours    bool
	command []string
	best    rates
}

func contests(shared, thimble string) []contest {
	peer := func(title string, args ...string) *entry {
		return &entry{title: title, command: append([]string{filepath.Join(shared, "peers", "time")}, args...)}
	}
	ours := func(title, model, threads, kernel string) *entry {
		return &entry{title: title, ours: true, command: []string{
			"env", "THIMBLE_KERNEL=" + kernel, thimble, "bench", "--json", "--model", model, "--threads", threads,
		}}
	}
	all := []contest{{"smol", []*entry{
		peer("llama.cpp Q8_0", "llama.cpp", "Q8_0", "1"), peer("llama.cpp Q4_0", "llama.cpp", "Q4_0", "1"),
		ours("Thimble", "smol", "1", ""), ours("Thimble, 2 threads", "smol", "2", ""),
	}}}
	for _, generation := range []string{"2", "3"} {
		file := filepath.Join(shared, "reference", "needle"+generation+"-fullsize.cact")
		all = append(all, contest{"Needle " + generation + ", random weights", []*entry{
			peer("needle-rs", "needle-rs", file, "1"), ours("Thimble, plain Go", file, "1", "go"),
			ours("Thimble", file, "1", ""), ours("Thimble, 2 threads", file, "2", ""),
		}})
	}
	return all
}

func compare(shared string, rounds int, chart string) error {
	scratch, err := os.MkdirTemp("", "thimble-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	thimble := filepath.Join(scratch, "thimble")
	if _, err := output("go", "build", "-o", thimble, "./cmd/thimble"); err != nil {
		return err
	}
	all := contests(shared, thimble)
	fmt.Println("| model | engine | prefill | decode | against the peer | open, ms | peak MiB |\n| --- | --- | --: | --: | --- | --: | --: |")
	for _, c := range all {
		if err := c.run(rounds); err != nil {
			return err
		}
		c.print()
	}
	fmt.Println("\n| cases | prompt tokens | answer tokens | ms a request | llama.cpp's rates allow | ratio |\n| --- | --: | --: | --: | --: | --: |")
	for _, name := range []string{"suites", "bfcl"} {
		r, err := timeRequests(thimble, filepath.Join(shared, "data", "eval", name+".jsonl"), filepath.Join(scratch, "answers"))
		if err != nil {
			return err
		}
		peer := all[0].entries[0].best
		allowed := 1000 * (r.Prompt/peer.Prefill + r.Answer/peer.Decode)
		fmt.Printf("| %s | %.1f | %.1f | %.1f | %.1f | %.1fx |\n", name, r.Prompt, r.Answer, r.MS, allowed, allowed/r.MS)
	}
	if chart == "" {
		return nil
	}
	return os.WriteFile(chart, []byte(draw(all)), 0o644)
}

func (c contest) print() {
	peer := c.entries[0].best
	for _, e := range c.entries {
		r := e.best
		fmt.Printf("| %s | %s | %.0f | %.0f |", c.title, e.title, r.Prefill, r.Decode)
		if e.ours {
			fmt.Printf(" %.1fx, %.1fx | %.0f | %.1f |\n", r.Prefill/peer.Prefill, r.Decode/peer.Decode, r.LoadMS, r.PeakMB)
		} else {
			fmt.Println(" | | |")
		}
	}
}
